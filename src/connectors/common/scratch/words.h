#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "connectors/common/scratch/column_uses.h"
#include "interfaces/source.h"

namespace settle {

/// The words of a query, any of which may name a table or a column. They show which tables to load, and how the query
/// spells each header.
class Words {
 public:
  /// Adds the words of a query, and the columns that its settings name.
  void add(const QuerySpec& spec);
  /// Returns whether the query's own text has this name.
  [[nodiscard]] bool has(std::string_view name) const;
  /// Returns whether the query asks for all of some table's columns.
  [[nodiscard]] bool has_star() const { return has_star_; }

  /// What the query that was added last does with each name.
  [[nodiscard]] const ColumnUses& uses() const { return uses_; }

  /// Returns whether two names are equal apart from letter case, spaces and punctuation.
  static bool are_alike(std::string_view a, std::string_view b);
  /// The query's spelling of a header that is alike. Empty if it has none.
  [[nodiscard]] std::string_view spelling(std::string_view header) const;
  /// Gives each header the query's spelling, unless another header fits that spelling as well.
  [[nodiscard]] std::vector<std::string> respell(std::vector<std::string> headers) const;

 private:
  void add(const std::string& word);

  std::set<std::string> all_;
  std::map<std::string, std::string> exact_;  ///< By its folded case.
  std::map<std::string, std::string> loose_;
  bool has_star_ = false;
  ColumnUses uses_;
};

}  // namespace settle
