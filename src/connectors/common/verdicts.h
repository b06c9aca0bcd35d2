#pragma once

#include <optional>
#include <vector>

#include "model/request.h"
#include "model/value.h"

// How every kind of remote reads what it is told.
namespace settle {

/// Gives the verdict for a request that never left or whose reply was lost. None if the remote answered.
std::optional<Verdict> unanswered(const Reply& reply);

/// A remote id as a cell. Empty if there is none.
std::string remote_id_cell(const Value& value);
/// Gives text as it is, and a number as a key would spell it.
std::string text_of(const Value& value);

/// The outcome that an `otherwise` gives. None for NULL; in doubt, with the reason, for nonsense.
std::optional<Verdict> read_otherwise(const Value& value);
/// Gives the verdict that one row of results has for its record, if it has one.
std::optional<Verdict> read_result(const Value& ok, const Value& remote_id, const Value& error, const Value& otherwise);

/// The results for each member of a batch. Results that conflict say nothing.
struct Answers {
  explicit Answers(size_t members) : verdicts(members), mentioned(members) {}
  void add(size_t member, std::optional<Verdict> verdict);

  std::vector<std::optional<Verdict>> verdicts;
  std::vector<bool> mentioned;
  bool conflict = false;
};

}  // namespace settle
