#pragma once

#include "answers/answer.h"
#include "ledger/ledger.h"
#include "model/lifecycle/lifecycle.h"
#include "model/scope.h"

namespace settle {

/// The client or the person who passes answers on.
struct Answerer {
  std::string name;
  Scope scope;
  bool is_person = false;  ///< A person with a file of answers speaks for every client.
  /// Tells this list of answers from any other, if anything does. When the same list comes again, each answer by key
  /// then means the same version as it did the first time.
  std::string mark;
};

/// Applies late answers in order, each to just the version that it is about. It does not need the reconciler's lock: a
/// run finds out from the reconciler's `revision`.
std::vector<AnswerResult> take_answers(Write& write, const Reconciler& reconciler, const Answerer& who,
                                       std::span<const Answer> answers, Time now);

}  // namespace settle
