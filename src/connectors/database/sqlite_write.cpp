#include "connectors/database/sqlite_write.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include "base/decimal.h"
#include "base/strings.h"
#include "connectors/database/target.h"
#include "model/cell.h"
#include "sql/user_sql.h"
#include "text/expression.h"
#include "text/supplied.h"

namespace settle {
namespace {

/// Counts the rows that statements match. SQLite reports none for a view, whose triggers do the writing.
class RowCounter {
 public:
  /// `compile` prepares the statements, which shows what they write to.
  template <class Compile>
  RowCounter(sqlite::Database& database, const Compile& compile) : connection_(database.handle()) {
    sqlite3_set_authorizer(connection_, note_action, this);
    const std::unique_ptr<sqlite3, void (*)(sqlite3*)> reset(
        connection_, [](sqlite3* own) { sqlite3_set_authorizer(own, nullptr, nullptr); });
    compile();
    sqlite::Statement is_view = database.prepare("SELECT 1 FROM sqlite_schema WHERE type = 'view' AND name = ?");
    view_ = is_view.with(target_).step();
  }

  [[nodiscard]] bool writes_rows() const { return !target_.empty() && !alters_schema_; }

  int64_t run(sqlite::Statement& statement) const {
    const int64_t before = sqlite3_total_changes64(connection_);
    const int64_t own = statement.run();
    const int64_t with_triggers = sqlite3_total_changes64(connection_) - before;
    return view_ ? with_triggers : std::min(own, with_triggers);
  }

 private:
  static int note_action(void* self, int action, const char* table, const char* /*column*/, const char* /*schema*/,
                         const char* trigger) {
    RowCounter& counter = *static_cast<RowCounter*>(self);
    const bool writes = action == SQLITE_INSERT || action == SQLITE_UPDATE || action == SQLITE_DELETE;
    if (writes && trigger == nullptr && counter.target_.empty() && !std::string_view(table).starts_with("sqlite_"))
      counter.target_ = table;
    counter.alters_schema_ |= action == SQLITE_DROP_TABLE || action == SQLITE_DROP_VIEW;
    return SQLITE_OK;
  }

  std::string target_;
  bool alters_schema_ = false;
  sqlite3* connection_;
  bool view_ = false;
};

/// Further conditions for a DELETE, so that it cascades to no other row.
std::string unless_referred_to(sqlite::Database& database, const std::string& table) {
  auto keys = database.prepare(R"(SELECT printf(' AND NOT EXISTS (SELECT 1 FROM "%w" child WHERE %s)', t.name,
  group_concat(printf('child."%w" = "%w"."%w"', k."from", ?1,
                      coalesce(k."to", (SELECT name FROM pragma_table_info(?1) WHERE pk = k.seq + 1))), ' AND '))
FROM sqlite_schema t, pragma_foreign_key_list(t.name) k
WHERE t.type = 'table' AND k."table" = ?1 COLLATE NOCASE AND k.on_delete NOT IN ('NO ACTION', 'RESTRICT')
GROUP BY t.name, k.id)");
  std::string conditions;
  for (keys.with(table); keys.step();) conditions += keys.text(0);
  return conditions;
}

class StatementWrite final : public SqliteWrite {
 public:
  StatementWrite(sqlite::Database& database, const Reconciler& reconciler, const Setting& sql, const Shape& shape)
      : supplied_(reconciler.need_names()),
        values_(supplied_.names().size()),
        scratch_(2 * values_.size()),
        counter_(database,
                 [&] { statement_ = Expression::statement(database, sql, "`statement`", {supplied_.names()}); }) {
    if (!counter_.writes_rows()) throw Error(sql.place, "`statement` must be an INSERT, UPDATE or DELETE");
    statement_.check_fields(shape);
  }

  int64_t apply(const Change& change) override {
    for (size_t slot = 0; slot < values_.size(); ++slot) {
      if (statement_.uses(slot))
        values_[slot] = cell::value(Supplied::cell(slot, change, scratch_[2 * slot]), scratch_[2 * slot + 1]);
    }
    return counter_.run(statement_.start(change.payload.record, values_));
  }

 private:
  Supplied supplied_;
  std::vector<Value> values_;
  std::vector<std::string> scratch_;
  Expression statement_;
  RowCounter counter_;
};

/// What SQLite makes of a value that is put into a column.
enum class Affinity { none, text, numeric, real };

/// The record's fields, less those that need no column and have none.
Shape kept_of(sqlite::Database& database, const std::string& table, const Shape& shape) {
  sqlite::Statement has = database.prepare("SELECT 1 FROM pragma_table_info(?) WHERE name = ? COLLATE NOCASE");
  std::vector<std::string> names = shape.names();
  std::erase_if(names,
                [&](const std::string& name) { return is_optional_column(name) && !has.with(table, name).step(); });
  return Shape(names);
}

Affinity affinity_of(sqlite::Database& database, const std::string& table, const std::string& column) {
  sqlite::Statement declared =
      database.prepare("SELECT lower(type) FROM pragma_table_info(?) WHERE name = ? COLLATE NOCASE");
  const std::string_view type = declared.with(table, column).step() ? declared.text(0) : "";
  const auto has = [&](const char* part) { return type.find(part) != std::string_view::npos; };
  if (has("int")) return Affinity::numeric;
  if (has("char") || has("clob") || has("text")) return Affinity::text;
  if (has("real") || has("floa") || has("doub")) return Affinity::real;
  return type.empty() || has("blob") || type == "any" ? Affinity::none : Affinity::numeric;
}

/// Updates by key, and inserts if that matched nothing, so the table needs no unique index. Parameter
/// i is the i-th field, and width + i its other form.
class TableWrite final : public SqliteWrite {
 public:
  TableWrite(sqlite::Database& database, const Reconciler& reconciler, Op op, const Shape& shape)
      : kept_(kept_of(database, reconciler.send_as<SqlSend>(op).table.text, shape)),
        scratch_(2 * shape.names().size()),
        counter_(database, [&] { compile(database, reconciler, op, kept_); }) {
    for (const std::string& name : kept_.names()) fields_.add(name);
  }

  int64_t apply(const Change& change) override {
    load(change.payload.record);
    const int64_t matched = counter_.run(with_key(by_key_));
    if (matched > 0 || !insert_) return matched;
    bind_fields(insert_);
    return counter_.run(insert_);
  }

  std::string read(const Record& record, const Shape*& shape) override {
    load(record);
    shape = &all_;
    std::string cells;
    if (!with_key(select_).step()) return cells;
    for (int column = 0; column < std::ssize(all_.names()); ++column) append_stored(cells, select_.value(column));
    select_.reset();
    return cells;
  }

 private:
  void load(const Record& record) {
    fields_.load(record);
    cells_.clear();
    while (cells_.size() < kept_.names().size()) cells_.push_back(fields_.cell(cells_.size()));
    values_.clear();
    for (const std::string_view cell : cells_) {
      const size_t column = values_.size();
      Value& value = values_.emplace_back(cell::value(cell, scratch_[column]));
      // SQLite would spell a real with only 15 digits.
      if (affinities_[column] == Affinity::text && (value.type == Type::real || value.type == Type::decimal))
        value = Value::of_text(cell::json(cell));
    }
  }

  sqlite::Statement& with_key(sqlite::Statement& statement) {
    bind_fields(statement);
    for (const size_t column : key_) statement.bind(static_cast<int>(cells_.size() + column) + 1, other_form(column));
    return statement;
  }

  void compile(sqlite::Database& database, const Reconciler& reconciler, Op op, const Shape& shape) {
    const SqlSend& send = reconciler.send_as<SqlSend>(op);
    std::vector<std::string> columns;
    std::ranges::transform(shape.names(), std::back_inserter(columns), sqlite::quote_name);
    for (const std::string& name : shape.names()) affinities_.push_back(affinity_of(database, send.table.text, name));
    std::vector<std::string> conditions;
    for (const Setting& name : reconciler.key) {
      const auto column = shape.find(name.text);
      if (!column)
        throw Error(name.place, fmt::format("this record was found before '{}' was part of the key", name.text));
      key_.push_back(*column);
      // The first half can use an index with NOCASE, and the second keeps 'ABC' from taking the row of 'abc'.
      conditions.push_back(fmt::format("{0} IN (?{1}, ?{2}) AND ({0} COLLATE BINARY IN (?{1}, ?{2})) IS TRUE",
                                       columns[*column], *column + 1, columns.size() + *column + 1));
    }
    std::vector<std::string> assignments;
    for (size_t column = 0; column < columns.size(); ++column) {
      const bool is_key = std::ranges::count(key_, column) > 0;
      if (!is_key || key_.size() == columns.size())
        assignments.push_back(fmt::format("{} = ?{}", columns[column], column + 1));
    }
    const auto prepare = [&](const std::string& sql) {
      return sqlite::prepare_user_sql(database, {sql, send.table.place}, "`table`").statement;
    };
    const std::string table = sqlite::quote_name(send.table.text);
    const std::string verb = op == Op::remove ? "DELETE FROM " + table
                                              : fmt::format("UPDATE {} SET {}", table, fmt::join(assignments, ", "));
    by_key_ =
        prepare(fmt::format("{} WHERE {}{}", verb, fmt::join(conditions, " AND "),
                            send.restores && op == Op::remove ? unless_referred_to(database, send.table.text) : ""));
    std::vector<std::string> names;
    std::vector<std::string> quoted;
    for (auto row = database.prepare("SELECT name FROM pragma_table_info(?)");
         (names.empty() ? row.with(send.table.text) : row).step();)
      quoted.push_back(sqlite::quote_name(names.emplace_back(row.text(0))));
    all_ = Shape(std::move(names));
    select_ = prepare(
        fmt::format("SELECT {} FROM {} WHERE {}", fmt::join(quoted, ", "), table, fmt::join(conditions, " AND ")));
    if (op == Op::remove || !send.insert) return;
    insert_ = prepare(fmt::format("INSERT INTO {} ({}) VALUES ({})", table, fmt::join(columns, ", "),
                                  fmt::join(std::vector(columns.size(), '?'), ",")));
  }

  void bind_fields(sqlite::Statement& statement) {
    for (int index = 0; const Value& value : values_) statement.bind(++index, value);
  }

  /// 42 for '42' and the reverse: they are one key, and a column with no declared type may hold either.
  Value other_form(size_t column) {
    const Value& value = values_[column];
    const std::string_view text = cell::canonical(cells_[column], scratch_[cells_.size() + column]);
    const bool is_number = is_decimal(text) && canonical_decimal(text) == text && cell::number(text).type != Type::text;
    std::string unused;
    const bool kept = affinities_[column] < Affinity::numeric ||
                      (is_number && (affinities_[column] != Affinity::real || fits_real(text)));
    if (!kept && coerce(value, ColumnType::decimal, unused)) {
      throw Unfit(std::string(key_would_change));
    }
    if (affinities_[column] != Affinity::none || !is_number) return value;
    return value.type == Type::text ? cell::number(text) : Value::of_text(text);
  }

  Shape kept_;
  Shape all_;
  FieldReader fields_;
  std::vector<Affinity> affinities_;
  std::vector<size_t> key_;
  std::vector<std::string_view> cells_;
  std::vector<Value> values_;
  std::vector<std::string> scratch_;
  sqlite::Statement by_key_;
  sqlite::Statement select_;
  sqlite::Statement insert_;
  RowCounter counter_;
};

}  // namespace

std::unique_ptr<SqliteWrite> SqliteWrite::compile(sqlite::Database& database, const Reconciler& reconciler, Op op,
                                                  const Shape& shape) {
  const SqlSend& send = reconciler.send_as<SqlSend>(op);
  if (send.table.empty()) return std::make_unique<StatementWrite>(database, reconciler, send.statement, shape);
  return std::make_unique<TableWrite>(database, reconciler, op, shape);
}

}  // namespace settle
