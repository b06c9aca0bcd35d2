#include "base/error.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <numeric>
#include <system_error>
#include <utility>
#include <vector>

#include "base/strings.h"

namespace settle {
namespace {

std::string sentence(std::string_view what, std::string_view hint) {
  return hint.empty() ? std::string(what) : fmt::format("{}; {}", what, hint);
}

std::string located(const Place& place, std::string_view what) {
  return place.line > 0 ? fmt::format("{}:{}: {}", place.file, place.line, what)
                        : fmt::format("{}: {}", place.file, what);
}

/// Two letters swapped count as one slip.
size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<size_t> above = row;
  for (size_t i = 0; i < from.size(); ++i) {
    const std::vector<size_t> two_above = std::exchange(above, row);
    ++row[0];
    for (size_t j = 0; j < to.size(); ++j) {
      row[j + 1] = std::min({above[j] + (from[i] == to[j] ? 0 : 1), above[j + 1] + 1, row[j] + 1});
      if (i > 0 && j > 0 && from[i] == to[j - 1] && from[i - 1] == to[j])
        row[j + 1] = std::min(row[j + 1], two_above[j - 1] + 1);
    }
  }
  return row.back();
}

}  // namespace

Place Setting::place_of(size_t offset) const {
  const auto before = std::string_view(text).substr(0, offset);
  return {place.file, place.line + static_cast<int>(std::ranges::count(before, '\n'))};
}

Error::Error(Fault fault, std::string_view what, std::string_view hint)
    : std::runtime_error(sentence(what, hint)), fault_(fault) {}

Error::Error(const Place& place, std::string_view what, std::string_view hint, Fault fault)
    : Error(fault, located(place, what), hint) {}

std::string suggest(std::string_view unknown, std::span<const std::string> valid) {
  if (valid.empty()) return "there are none";
  constexpr size_t longest_compared = 100;
  const std::string typed = lower(unknown.substr(0, longest_compared));
  const auto distance = [&](const std::string& name) { return edit_distance(typed, lower(name)); };
  const std::string& nearest = *std::ranges::min_element(valid, {}, distance);
  constexpr size_t most_listed = 30;
  if (distance(nearest) <= std::max<size_t>(2, typed.size() / 3) || valid.size() > most_listed) {
    return fmt::format("did you mean '{}'?", nearest);
  }
  return fmt::format("use one of: {}", fmt::join(valid, ", "));
}

std::string system_message() { return std::generic_category().message(errno); }

void require(bool holds, const char* invariant) {
  if (holds) return;
  fmt::print(stderr, "settle: broken invariant: {}\n", invariant);
  std::abort();
}

}  // namespace settle
