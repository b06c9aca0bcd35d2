#pragma once

#include "interfaces/source.h"

namespace settle {

/// A table whose rows settle supplies itself, such as a view of the ledger.
struct SuppliedTable {
  using Add = std::function<void(std::span<const Value>)>;
  /// Whether the query may ask for a column. Any other can be left NULL.
  using Wanted = std::function<bool(std::string_view column)>;

  std::string name;
  std::vector<std::string> columns;
  std::vector<std::string> json_columns;
  std::function<void(const QuerySpec&, const Wanted&, const Add&)> fill;
};

/// Makes a source of such tables. `settings` is whatever decides their rows, and goes into the source's address.
std::unique_ptr<Source> supplied_source(const std::string& name, std::vector<SuppliedTable> tables,
                                        const std::string& settings = {});

}  // namespace settle
