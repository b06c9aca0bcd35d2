#pragma once

#include "queue/records.h"

namespace settle {

/// On a remote that ignores letter case, deleting 'ABC' also removes a live 'abc'. So this holds each open delete whose
/// key is still desired in another case, and frees each for which that has stopped being true.
class LetterCaseCheck {
 public:
  /// Finds what must change. It may read every key, and writes nothing.
  explicit LetterCaseCheck(Records& records);

  [[nodiscard]] bool found_any() const { return !deletes_.empty(); }
  void apply(Write& write, Time now);

 private:
  struct Delete {
    Digest folded_key = 0;
    ChangeId id = 0;
    bool held = false;
    bool has_twin = false;
  };

  void find_deletes();
  void find_twins();

  Records& records_;
  std::vector<Delete> deletes_;
};

}  // namespace settle
