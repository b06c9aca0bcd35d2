#pragma once

#include "interfaces/source.h"

namespace settle {

/// A table whose rows the program itself has.
struct SuppliedTable {
  using Add = std::function<void(std::span<const Value>)>;
  /// Whether the query may ask for a column. Any other can be left NULL.
  using Wanted = std::function<bool(std::string_view column)>;

  std::string name;
  std::vector<std::string> columns;
  std::vector<std::string> json_columns;
  std::function<void(const QuerySpec&, const Wanted&, const Add&)> fill;
};

/// `settings` are whatever decides its rows, for its address.
std::unique_ptr<Source> supplied_source(const std::string& name, std::vector<SuppliedTable> tables,
                                        const std::string& settings = {});

}  // namespace settle
