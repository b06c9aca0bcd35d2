#pragma once

#include "config/connection.h"
#include "model/dates.h"

namespace settle {

class TomlTable;

/// How to read a table that has no types of its own, such as a file or a list of pages.
struct TableSettings {
  std::string name;
  ColumnTypes types;
  std::optional<DateOrder> date_order;
};

/// Reads `types` and `date_order`. Throws Error.
TableSettings read_table(const std::string& name, const TomlTable& table);

}  // namespace settle
