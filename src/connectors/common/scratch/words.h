#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "connectors/common/scratch/column_uses.h"
#include "interfaces/source.h"

namespace settle {

/// The names that a query may be looking for, as it spells them.
class Words {
 public:
  /// Its own words, and the columns that its settings name.
  void add(const QuerySpec& spec);
  /// In the query itself.
  [[nodiscard]] bool has(std::string_view name) const;
  /// Whether it asks for all of some table's columns.
  [[nodiscard]] bool has_star() const { return has_star_; }

  /// Of the query that was added last.
  [[nodiscard]] const ColumnUses& uses() const { return uses_; }

  /// Apart from letter case, spaces and punctuation.
  static bool are_alike(std::string_view a, std::string_view b);
  /// The query's spelling of a header that is alike. Empty if it has none.
  [[nodiscard]] std::string_view spelling(std::string_view header) const;
  /// Each header in that spelling, where it has one that no other header fits as well.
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
