#pragma once

#include <map>
#include <string>
#include <string_view>

namespace settle {

/// What a query does with each name, as far as its words show.
class ColumnUses {
 public:
  /// A name that is used in several ways has the last of them in this list.
  enum class Use {
    passed_on,
    computed,  ///< In a condition or an expression.
    measured,  ///< Compared by size, or in arithmetic.
  };

  ColumnUses() = default;
  explicit ColumnUses(std::string_view sql);

  /// Gives the use of a column, under its own name or the one that AS gives it.
  [[nodiscard]] Use of(std::string_view name) const;
  /// Gives the name that AS gives a column, or nothing.
  [[nodiscard]] std::string alias_of(std::string_view name) const;

 private:
  std::map<std::string, Use> uses_;
  std::map<std::string, std::string> aliases_;
};

}  // namespace settle
