#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace settle {

// An enumeration is spelled in files, output and the ledger by a constexpr function `spellings(E)`
// beside it, which gives an array with a name for each value in order.

template <class Enum>
constexpr std::string_view name_of(Enum value) {
  return spellings(Enum{}).at(static_cast<size_t>(value));
}

template <class Enum>
std::optional<Enum> from_name(std::string_view name) {
  static constexpr auto names = spellings(Enum{});
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) return std::nullopt;
  return static_cast<Enum>(found - names.begin());
}

template <class Enum>
std::vector<std::string> names_of() {
  constexpr auto names = spellings(Enum{});
  return {names.begin(), names.end()};
}

}  // namespace settle
