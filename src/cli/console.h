#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "base/log.h"
#include "base/time.h"

namespace settle {

enum class Colour { plain, bold, dim, green, yellow, red };

struct Styled {
  std::string text;
  Colour colour = Colour::plain;
};

/// Standard output, for results, and standard error, for the log. On a terminal they are made for
/// reading, with colour unless NO_COLOR is set; elsewhere the log is plain lines with the time.
class Console final : public Log {
 public:
  Console();

  [[nodiscard]] bool is_terminal() const { return out_.terminal; }
  /// False once nobody is reading.
  bool print(std::string_view text);
  [[nodiscard]] std::string paint(std::string_view text, Colour colour) const { return out_.paint(text, colour); }
  /// The first row is the heading. A column of numbers is set to the right.
  void print_table(const std::vector<std::vector<Styled>>& rows);

  void write(Level level, std::string_view subject, std::string_view message) override;
  void progress(std::string_view subject, std::string_view message) override;
  /// Leaves out of a terminal's log what a table will say.
  void expect_table() { table_follows_ = log_.terminal; }
  /// Keeps the log back until `release` says whether it is wanted.
  void hold() { holding_ = true; }
  void release(bool wanted);

 private:
  struct Stream {
    explicit Stream(int descriptor);
    [[nodiscard]] std::string paint(std::string_view text, Colour colour) const;
    bool terminal;
    bool coloured;
  };
  void clear_progress();

  Stream out_;
  Stream log_;
  std::mutex mutex_;
  bool table_follows_ = false;
  bool holding_ = false;
  std::string held_;
  bool progress_shown_ = false;
  Duration next_progress_;
};

}  // namespace settle
