#include "connectors/common/scratch/dirty_columns.h"

#include <fmt/format.h>

#include "base/names.h"
#include "base/strings.h"
#include "model/cell.h"
#include "model/coerce.h"
#include "model/dates.h"

namespace settle {
namespace {

struct Column {
  std::string table;
  std::string name;
  std::string shown;
  bool has_lines = false;
  std::optional<ColumnType> type;
};

void check(sqlite::Database& database, const Column& column, ColumnUses::Use use) {
  const auto first = [&](std::string_view condition) {
    return database.prepare(fmt::format("SELECT * FROM (SELECT _rowid_, {} AS x FROM {}) WHERE {} LIMIT 1",
                                        sqlite::quote_name(column.name), sqlite::quote_name(column.table), condition));
  };
  const auto refuse = [&](std::string_view condition, std::string_view fault, std::string_view hint) {
    sqlite::Statement row = first(condition);
    if (!row.step()) return;
    const std::string value =
        row.value(1).type == Type::text ? fmt::format("'{}'", excerpt(row.text(1), 60)) : "a value";
    throw Error(
        {column.shown, column.has_lines ? static_cast<int>(row.integer(0)) : 0},
        fmt::format("{} in the column {} is {}, and the query computes with that column", value, column.name, fault),
        hint, Fault::unavailable);
  };
  refuse("+x = 9e999", "an error, or a formula that was never computed", "correct it");
  if (column.type) {
    database.define("settle_fits", 1, [type = *column.type](std::span<const Value> given) {
      std::string scratch;
      return Value::of_integer(coerce(given[0], type, scratch) ? 1 : 0);
    });
    refuse("NOT settle_fits(x)", "not " + expectation(*column.type), "correct it");
  } else if (use == ColumnUses::Use::measured) {
    constexpr std::string_view has_letters = "ltrim(trim(x), '-') GLOB '*[^0-9.,]*'";
    if (first(fmt::format("typeof(x) IN ('integer', 'real') OR (x GLOB '*[0-9]*' AND NOT {})", has_letters)).step()) {
      refuse(fmt::format("typeof(x) = 'text' AND {}", has_letters), "not a number as others there are",
             R"(correct it, or give the table types = { COLUMN = "text" })");
    }
  }
}

}  // namespace

void refuse_dirty_columns(sqlite::Database& database, const Words& words) {
  std::vector<Column> columns;
  for (auto row = database.prepare("SELECT t.name, i.name, shown, has_header, (SELECT type FROM settle_columns WHERE "
                                   "of = t.name AND name = i.name) "
                                   "FROM settle_tables t, pragma_table_info(t.name) i");
       row.step();) {
    columns.push_back({std::string(row.text(0)), std::string(row.text(1)), std::string(row.text(2)),
                       row.integer(3) != 0, from_name<ColumnType>(row.text(4))});
  }
  for (const Column& column : columns) {
    const ColumnUses::Use use = words.uses().of(column.name);
    if (words.has(column.table) && use != ColumnUses::Use::passed_on) check(database, column, use);
  }
}

}  // namespace settle
