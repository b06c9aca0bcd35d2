#pragma once

#include <string_view>

namespace settle {

/// A summary says what a table of results would.
enum class Level { summary, info, warning, error };

/// Where a command tells what it is doing. Any thread may call it.
class Log {
 public:
  virtual ~Log() = default;
  /// `subject` is a reconciler's name, or empty.
  virtual void write(Level level, std::string_view subject, std::string_view message) = 0;
  /// How far long work has come. Shown in passing, if at all.
  virtual void progress(std::string_view subject, std::string_view message) = 0;
};

}  // namespace settle
