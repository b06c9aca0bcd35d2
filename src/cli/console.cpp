#include "cli/console.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <utility>

#include "base/strings.h"

namespace settle {
namespace {

constexpr Duration before_first_progress = 300ms;
constexpr Duration between_progress = 100ms;
constexpr size_t longest_log_line = 2000;

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): never set here
  return value != nullptr ? value : "";
}

bool put(std::FILE* stream, std::string_view text) {
  return std::fwrite(text.data(), 1, text.size(), stream) == text.size();
}

size_t width_of(std::string_view text) {
  return static_cast<size_t>(std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xc0U) != 0x80U; }));
}

}  // namespace

Console::Stream::Stream(int descriptor)
    : terminal(isatty(descriptor) != 0),
      coloured(terminal && variable("NO_COLOR").empty() && variable("TERM") != "dumb") {}

std::string Console::Stream::paint(std::string_view text, Colour colour) const {
  constexpr std::array codes{0, 1, 2, 32, 33, 31};
  return coloured && colour != Colour::plain
             ? fmt::format("\033[{}m{}\033[0m", codes.at(static_cast<size_t>(colour)), text)
             : std::string(text);
}

Console::Console()
    : out_(STDOUT_FILENO), log_(STDERR_FILENO), next_progress_(system_clock().steady() + before_first_progress) {}

bool Console::print(std::string_view text) {
  const std::scoped_lock lock(mutex_);
  clear_progress();
  return put(stdout, text);
}

void Console::print_table(const std::vector<std::vector<Styled>>& rows) {
  std::vector<size_t> widths(rows.front().size());
  std::vector<bool> numeric(widths.size(), true);
  for (const auto& row : rows) {
    for (size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], width_of(row[column].text));
      if (&row != &rows.front() && !std::ranges::all_of(row[column].text, is_digit)) numeric[column] = false;
    }
  }
  for (const auto& row : rows) {
    std::string line;
    for (size_t column = 0; column < row.size(); ++column) {
      const std::string gap(widths[column] - width_of(row[column].text), ' ');
      const std::string text = paint(row[column].text, &row == &rows.front() ? Colour::bold : row[column].colour);
      line.append(column == 0 ? "" : "  ").append(numeric[column] ? gap + text : text + gap);
    }
    print(line.erase(line.find_last_not_of(' ') + 1) + "\n");
  }
}

void Console::write(Level level, std::string_view subject, std::string_view message) {
  if (level == Level::summary && table_follows_) return;
  const bool bad = level == Level::error;
  const bool notable = bad || level == Level::warning;
  const std::string text =
      excerpt(subject.empty() ? std::string(message) : fmt::format("{}: {}", subject, message), longest_log_line);
  std::string line =
      fmt::format("{} {} {}\n", format_time(system_clock().now()), bad ? "ERROR" : (notable ? "WARN " : "INFO "), text);
  if (log_.terminal)
    line = (notable ? log_.paint(bad ? "error: " : "warning: ", bad ? Colour::red : Colour::yellow) : "") + text + "\n";
  const std::scoped_lock lock(mutex_);
  clear_progress();
  if (holding_) {
    held_ += line;
  } else {
    std::fflush(stdout);
    put(stderr, line);
  }
}

void Console::progress(std::string_view subject, std::string_view message) {
  if (!log_.terminal || holding_) return;
  const std::scoped_lock lock(mutex_);
  if (system_clock().steady() < next_progress_) return;
  next_progress_ = system_clock().steady() + between_progress;
  clear_progress();
  constexpr size_t narrowest_terminal = 76;
  progress_shown_ =
      put(stderr, log_.paint(excerpt(fmt::format("{}: {}", subject, message), narrowest_terminal), Colour::dim));
}

void Console::clear_progress() {
  // Spaces need no escape sequence, which NO_COLOR and dumb terminals are better off without.
  if (std::exchange(progress_shown_, false)) put(stderr, fmt::format("\r{:79}\r", ""));
}

void Console::release(bool wanted) {
  holding_ = false;
  if (wanted) put(stderr, held_);
  held_.clear();
}

}  // namespace settle
