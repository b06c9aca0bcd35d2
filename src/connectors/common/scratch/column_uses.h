#pragma once

#include <map>
#include <string>
#include <string_view>

namespace settle {

/// What a query does with each name, as far as its words show.
class ColumnUses {
 public:
  /// Each outranks those before it.
  enum class Use {
    passed_on,
    computed,  ///< In a condition or an expression.
    measured,  ///< Compared by size, or in arithmetic.
  };

  ColumnUses() = default;
  explicit ColumnUses(std::string_view sql);

  /// Under its own name, or the one that AS gives it.
  [[nodiscard]] Use of(std::string_view name) const;
  /// Empty if AS gives it none.
  [[nodiscard]] std::string alias_of(std::string_view name) const;

 private:
  std::map<std::string, Use> uses_;
  std::map<std::string, std::string> aliases_;
};

}  // namespace settle
