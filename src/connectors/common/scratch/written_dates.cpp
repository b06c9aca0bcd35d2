#include "connectors/common/scratch/written_dates.h"

#include <fmt/format.h>

#include <map>

#include "base/names.h"
#include "base/strings.h"
#include "model/cell.h"
#include "model/coerce.h"
#include "model/dates.h"

namespace settle {
namespace {

struct DatedTable {
  std::string name;
  std::string shown;
  std::optional<DateOrder> order;
  bool has_lines = false;
  std::map<std::string, ColumnType> columns;
};

struct Example {
  int64_t row = 0;
  std::string text;
};

std::string text_of(const Value& value) {
  return value.type == Type::text ? std::string(trim(value.text)) : cell::canonical_of(value);
}

/// The order that its dates show. None if none needs one.
std::optional<DateOrder> find_order(sqlite::Database& database, const DatedTable& table) {
  std::map<std::optional<DateOrder>, Example> found;  // Under none, the first that is ambiguous.
  for (const auto& [column, type] : table.columns) {
    auto row = database.prepare(fmt::format("SELECT _rowid_, {0} FROM {1} WHERE typeof({0}) = 'text'",
                                            sqlite::quote_name(column), sqlite::quote_name(table.name)));
    while (row.step()) {
      const DateReadings date(trim(row.text(1)));
      if (const auto order = date.shown_order(); (order || date.is_ambiguous()) && !found.contains(order))
        found[order] = {row.integer(0), fmt::format("'{}' in the column {}", trim(row.text(1)), column)};
    }
  }
  const bool dmy = found.contains(DateOrder::dmy);
  if (dmy != found.contains(DateOrder::mdy)) return dmy ? DateOrder::dmy : DateOrder::mdy;
  if (!found.contains(std::nullopt)) return std::nullopt;
  const auto& [row, text] = found[std::nullopt];
  throw Error(
      {table.shown, table.has_lines ? static_cast<int>(row) : 0},
      fmt::format("{} may have the day or the month first, and {}", text,
                  dmy ? fmt::format("{} and {} disagree", found[DateOrder::dmy].text, found[DateOrder::mdy].text)
                      : "no other date tells which"),
      R"(give the table date_order = "dmy" or "mdy" in settle.toml, or write dates as 2026-04-03)");
}

void rewrite(sqlite::Database& database, const DatedTable& table) {
  const std::optional<DateOrder> order = table.order ? table.order : find_order(database, table);
  for (const auto& [column, type] : table.columns) {
    database.define(
        "settle_date", 1, [order, wanted = type, result = std::string()](std::span<const Value> given) mutable {
          const std::string text = text_of(given[0]);
          if (text.empty()) return Value{};
          // A date that lost its format in a spreadsheet. Smaller numbers are likelier years, or not dates at all.
          constexpr double earliest = 10'000;
          const double serial = parse_number<double>(text).value_or(0);
          auto stamp =
              serial >= earliest && serial < 10 * earliest ? from_serial(serial) : DateReadings(text).in(order);
          if (!stamp)
            return order && DateReadings(text).shown_order()
                       ? Value::of_text(result = text + " (not in the table's order)")
                       : given[0];
          const std::string iso =
              Timestamp{.local = stamp->offset && wanted != ColumnType::date ? stamp->utc() : stamp->local,
                        .precision = Timestamp::Precision::second}
                  .local_text();
          return coerce(Value::of_text(stamp->offset ? iso + 'Z' : iso), wanted, result).value();
        });
    database.execute(fmt::format("UPDATE {0} SET {1} = settle_date({1}) WHERE {1} IS NOT NULL",
                                 sqlite::quote_name(table.name), sqlite::quote_name(column)));
  }
}

}  // namespace

void read_written_dates(sqlite::Database& database) {
  std::map<std::string, DatedTable> tables;
  for (auto row = database.prepare("SELECT t.name, shown, date_order, has_header, c.name, type FROM settle_tables t "
                                   "JOIN settle_columns c ON c.of = t.name WHERE type IN ('date', 'timestamp')");
       row.step();) {
    const std::string name(row.text(0));
    const DatedTable table{name, std::string(row.text(1)), from_name<DateOrder>(row.text(2)), row.integer(3) != 0};
    tables.try_emplace(name, table).first->second.columns[std::string(row.text(4))] =
        from_name<ColumnType>(row.text(5)).value();
  }
  for (const auto& [name, table] : tables) rewrite(database, table);
}

}  // namespace settle
