#pragma once

#include <map>
#include <string>

#include "base/time.h"

namespace settle::test {

/// What has happened in one simulated world, a line for each event, and which invariants it has broken.
class History {
 public:
  explicit History(Clock& clock) : clock_(clock) {}

  /// Adds a line, after the time since the history began.
  void note(std::string_view event);
  /// Notes that `invariant` is broken, and how. The history goes on, so that it can show others too.
  void violate(const std::string& invariant, const std::string& how);

  struct Violation {
    std::string how;
    size_t text_size = 0;  ///< How much of `text` leads up to it.
  };

  std::string text;
  std::map<std::string, Violation> violations;  ///< The first of each invariant.

 private:
  Clock& clock_;
};

}  // namespace settle::test
