#include "connectors/common/scratch/scratch_query.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/strings.h"
#include "connectors/common/changed_marks.h"
#include "connectors/common/scratch/dirty_columns.h"
#include "connectors/common/scratch/written_dates.h"
#include "connectors/common/sqlite_snapshot.h"
#include "model/record.h"

namespace settle {
namespace {

/// An empty list of objects has no columns, so it is given those that are asked of it.
class EmptyTables {
 public:
  EmptyTables(sqlite::Database& database, const Words& words) : database_(database) {
    for (auto row = database.prepare("SELECT name FROM settle_tables WHERE NOT has_columns"); row.step();) {
      if (words.has(row.text(0))) names_.emplace_back(row.text(0));
    }
  }

  [[nodiscard]] bool any() const { return !names_.empty(); }

  /// Returns whether some table lacked it.
  bool add(std::string_view column) {
    const size_t dot = column.find('.');
    const std::string name(column.substr(dot + 1));
    bool added = false;
    for (const std::string& table :
         std::span(names_).first(dot != std::string_view::npos ? names_.size() : (any() ? 1 : 0))) {
      if (database_.prepare("SELECT 1 FROM pragma_table_info(?) WHERE name = ? COLLATE NOCASE")
              .with(table, name)
              .step())
        continue;
      database_.execute(
          fmt::format("ALTER TABLE {} ADD COLUMN {}", sqlite::quote_name(table), sqlite::quote_name(name)));
      added = true;
    }
    return added;
  }

 private:
  sqlite::Database& database_;
  std::vector<std::string> names_;
};

/// Empty if it does not compile, which `sqlite_snapshot` then explains.
sqlite::Statement compile(sqlite::Database& database, const QuerySpec& spec, EmptyTables& empty) {
  constexpr std::string_view complaint = "no such column: ";
  while (true) {
    try {
      return database.prepare(fill_changed_marks(spec.sql, sql::Dialect::sqlite).text);
    } catch (const sqlite::Failure& failure) {
      const std::string_view message = failure.what();
      if (!message.starts_with(complaint) || !empty.add(message.substr(complaint.size()))) return {};
    }
  }
}

/// What the tables say of each column that the query takes as it is. The query's own dates are noted there too.
std::vector<std::optional<ColumnType>> match_types(sqlite::Database& database, const sqlite::Statement& query,
                                                   const QuerySpec& spec) {
  std::vector<std::optional<ColumnType>> types;
  sqlite::Statement noted = database.prepare("SELECT type FROM settle_columns WHERE of = ? AND name = ?");
  for (const std::string& name : query.columns()) {
    const auto [table, column] = query.origin(static_cast<int>(types.size()));
    types.push_back(noted.with(table, column).step() ? from_name<ColumnType>(noted.text(0)) : std::nullopt);
    noted.reset();
    for (const auto& [typed, type] : spec.types) {
      if (!types.back() && same_name(typed.text, name) && (type == ColumnType::date || type == ColumnType::timestamp))
        database.prepare("INSERT INTO settle_columns VALUES (?, ?, ?)").with(table, column, name_of(type)).run();
    }
  }
  return types;
}

}  // namespace

std::unique_ptr<Snapshot> scratch_snapshot(sqlite::Database database, const std::string& shown, const QuerySpec& spec) {
  Words words;
  words.add(spec);
  std::vector<std::optional<ColumnType>> types;
  bool shapeless = false;
  try {
    if (database.query_integer("SELECT count(*) FROM sqlite_schema WHERE name = 'settle_tables'") > 0) {
      EmptyTables empty(database, words);
      shapeless = empty.any() && words.has_star();
      if (const sqlite::Statement query = compile(database, spec, empty); query && shapeless) {
        const Shape given(query.columns());
        for (const std::string& name : spec.names) {
          if (!given.find(name)) empty.add(name);
        }
      }
      if (const sqlite::Statement query = compile(database, spec, empty)) types = match_types(database, query, spec);
      read_written_dates(database);
      refuse_dirty_columns(database, words);
    }
  } catch (const sqlite::Failure& failure) {
    throw cannot_read(shown, failure.what());
  }
  std::unique_ptr<WatermarkSnapshot> query = sqlite_snapshot(std::move(database), shown, spec);
  query->facts.types = std::move(types);
  query->facts.shapeless = shapeless;
  query->can_be_indexed = false;
  return query;
}

std::string ScratchSource::describe(const TableSettings& settings) {
  std::string text(settings.date_order ? name_of(*settings.date_order) : "");
  for (const auto& [column, type] : settings.types) text += fmt::format(" {} {}", column.text, name_of(type));
  return text + '\n';
}

std::unique_ptr<Snapshot> ScratchSource::open(const QuerySpec& spec) {
  Words words;
  words.add(spec);
  try {
    sqlite::Database database = sqlite::Database::scratch();
    std::vector<std::string> names;
    for (const auto& [settings, shown, fill] : tables_) {
      names.push_back(settings.name);
      if (!words.has(settings.name)) continue;
      ScratchTable table(database, settings, shown, words);
      table.query_types = spec.types;
      table.query_keys = spec.keys;
      fill(table, spec);
      table.finish();
    }
    if (database.query_integer("SELECT count(*) FROM sqlite_schema") == 0) {
      throw Error(spec.sql.place, fmt::format("{} names no table of {}", spec.what, shown_),
                  fmt::format("it has: {}", fmt::join(names, ", ")));
    }
    return scratch_snapshot(std::move(database), shown_, spec);
  } catch (const sqlite::Failure& failure) {
    throw cannot_read(shown_, failure.what());
  }
}

}  // namespace settle
