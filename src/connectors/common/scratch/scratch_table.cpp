#include "connectors/common/scratch/scratch_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <bitset>

#include "base/strings.h"
#include "model/cell.h"

namespace settle {
namespace {

enum JsonKind : unsigned { boolean = 1, nested = 2, number = 4, long_number = 8, text = 16 };

/// As SQLite can hold it, with what it was.
JsonKind store(Value& value) {
  if (value.type == Type::decimal) return (value = cell::number(value.text)).type == Type::text ? long_number : number;
  if (value.type == Type::integer) return number;
  return value.type == Type::json ? nested : (value.type == Type::boolean ? boolean : text);
}

std::optional<ColumnType> type_shown_by(unsigned kinds) {
  if (kinds == boolean) return ColumnType::boolean;
  if (kinds == nested) return ColumnType::json;
  return (kinds | number) == (long_number | number) ? std::optional(ColumnType::decimal) : std::nullopt;
}

bool is_time(std::optional<ColumnType> type) { return type == ColumnType::date || type == ColumnType::timestamp; }

}  // namespace

ScratchTable::ScratchTable(sqlite::Database& database, TableSettings settings, std::string shown, const Words& words)
    : database_(database),
      settings_(std::move(settings)),
      shown_(std::move(shown)),
      words_(words),
      name_(sqlite::quote_name(settings_.name)) {}

Error ScratchTable::failure(int64_t line, std::string_view what, std::string_view hint) const {
  return {{shown_, static_cast<int>(line)}, what, hint, Fault::unavailable};
}

std::optional<ColumnType> ScratchTable::type_of(std::string_view header) const {
  for (const auto& [column, type] : settings_.types) {
    if (Words::are_alike(column.text, header)) return type;
  }
  for (const auto& [column, type] : query_types) {
    if ((type == ColumnType::integer || type == ColumnType::decimal) && is_selected_as(header, column.text))
      return ColumnType::decimal;
  }
  return std::nullopt;
}

bool ScratchTable::is_selected_as(std::string_view header, std::string_view name) const {
  const std::string alias = words_.uses().alias_of(words_.spelling(header));
  return Words::are_alike(name, alias.empty() ? header : alias);
}

bool ScratchTable::is_key(std::string_view header) const {
  return std::ranges::any_of(query_keys, [&](const std::string& key) { return is_selected_as(header, key); });
}

bool ScratchTable::take_as_numbers(const std::string& header) {
  const auto is_typed = [&](const auto& typed) { return is_selected_as(header, typed.first.text); };
  if (words_.uses().of(words_.spelling(header)) != ColumnUses::Use::passed_on ||
      std::ranges::any_of(query_types, is_typed))
    return false;
  settings_.types.emplace_back(Setting{header}, ColumnType::decimal);
  return true;
}

void ScratchTable::begin(const std::vector<std::string>& columns) {
  await();
  if (columns.size() > max_columns) throw failure(0, fmt::format("has more than the limit of {} columns", max_columns));
  has_header_ = !columns.empty();
  columns_.clear();
  std::vector<std::string> names;
  for (const std::string& name : words_.respell(columns)) {
    columns_.push_back({name, type_of(name)});
    names.push_back(sqlite::quote_name(name));
  }
  insert_ = {};
  if (!database_.in_transaction()) database_.execute("BEGIN");
  database_.execute("DROP TABLE IF EXISTS " + name_);
  if (has_header_) database_.execute(fmt::format("CREATE TABLE {} ({})", name_, fmt::join(names, ", ")));
  if (has_header_) prepare_insert();
}

void ScratchTable::prepare_insert() {
  std::vector<std::string> names;
  for (const Column& column : columns_) names.push_back(sqlite::quote_name(column.name));
  insert_ = database_.prepare(fmt::format("INSERT INTO {} (_rowid_, {}) VALUES (?, {})", name_, fmt::join(names, ", "),
                                          fmt::join(std::vector(names.size(), '?'), ",")));
  filling_.reset(columns_.size() + 1);
}

void ScratchTable::add(int64_t line, std::span<const Value> values) {
  filling_.add(Value::of_integer(line));
  for (size_t index = 0; index < columns_.size(); ++index) {
    const std::optional<ColumnType>& type = columns_[index].type;
    std::string scratch;
    // A value that does not convert is left as it is, and makes its record invalid. Dates are read when all are known.
    Value value =
        type && !is_time(type) ? coerce(values[index], *type, scratch).value_or(values[index]) : values[index];
    if (value.type == Type::decimal) value = cell::number(value.text);
    columns_[index].holds_numbers |= value.text.data() == nullptr && !value.is_null();
    columns_[index].holds_text |= value.text.data() != nullptr;
    filling_.add(value);
  }
  if (filling_.full()) flush();
}

size_t ScratchTable::column_for(std::string_view member, const Place& place) {
  const auto [known, added] = members_.try_emplace(std::string(member), columns_.size());
  if (!added) return known->second;
  const std::string name = words_.respell({std::string(trim(json::unescape(member)))}).front();
  const auto alike = std::ranges::find_if(columns_, [&](const Column& column) { return same_name(column.name, name); });
  if (alike != columns_.end()) return known->second = static_cast<size_t>(alike - columns_.begin());
  if (columns_.size() == max_columns)
    throw failure(place.line, fmt::format("its objects have more than the limit of {} members", max_columns));
  if (!columns_.empty()) flush();
  await();
  database_.execute(columns_.empty() ? fmt::format("CREATE TABLE {} ({})", name_, sqlite::quote_name(name))
                                     : fmt::format("ALTER TABLE {} ADD COLUMN {}", name_, sqlite::quote_name(name)));
  columns_.push_back({name, type_of(name)});
  prepare_insert();
  return known->second;
}

void ScratchTable::add_object(std::string_view object, const Place& place) {
  if (++objects_ == 1) begin({});
  if (!object.starts_with('{') || object == "{}")
    throw failure(place.line, fmt::format("row {} is not an object with members", objects_),
                  R"(each must be like {"column": value})");
  json::split(object, parts_);
  scratch_.resize(max_columns);
  values_.assign(columns_.size(), {});
  std::bitset<max_columns> given;
  for (const auto& [member, text] : parts_) {
    const size_t column = column_for(member, place);
    if (given[column]) throw failure(place.line, fmt::format("row {} has '{}' twice", objects_, excerpt(member)));
    given[column] = true;
    values_.resize(columns_.size());
    Value& value = (values_[column] = cell::value(text, scratch_[column]));
    if (!value.is_null() && text != R"("")" && !columns_[column].type) columns_[column].kinds |= store(value);
  }
  add(objects_, values_);
}

void ScratchTable::await() {
  if (inserted_.valid()) inserted_.get();
}

/// Inserting takes about as long as reading, so the two go side by side.
void ScratchTable::flush() {
  await();
  std::swap(filling_, inserting_);
  filling_.reset(columns_.size() + 1);
  inserted_ = worker_.start([this] {
    for (size_t row = 0; row < inserting_.size(); ++row) {
      for (int index = 0; const Value& value : inserting_[row]) insert_.bind(++index, value);
      insert_.run();
    }
  });
}

/// So that `store = 12`, and a join on it, hold whether the column has numbers or, for one "n/a", text. Only
/// the schema is rewritten: in a column that was made so, SQLite would convert values as they were inserted.
void ScratchTable::declare_affinities() {
  std::vector<std::string> declarations;
  for (const Column& column : columns_) {
    const bool plain = column.holds_numbers != column.holds_text && !is_time(column.type);
    declarations.push_back(sqlite::quote_name(column.name) + (!plain ? "" : column.holds_text ? " TEXT" : " NUMERIC"));
  }
  const std::string statement = fmt::format("CREATE TABLE {} ({})", name_, fmt::join(declarations, ", "));
  database_.execute("PRAGMA writable_schema = ON");
  database_.prepare("UPDATE sqlite_schema SET sql = ? WHERE type = 'table' AND name = ?")
      .with(statement, settings_.name)
      .run();
  database_.execute("PRAGMA writable_schema = RESET");
}

void ScratchTable::finish() {
  if (columns_.empty()) begin({});
  if (!columns_.empty()) flush();
  await();
  if (columns_.empty()) database_.execute(fmt::format("CREATE TABLE {} (settle_nothing)", name_));
  if (!columns_.empty()) declare_affinities();
  database_.execute(
      "CREATE TABLE IF NOT EXISTS settle_tables (name PRIMARY KEY COLLATE NOCASE, shown, date_order, has_header, "
      "has_columns);"
      "CREATE TABLE IF NOT EXISTS settle_columns (of COLLATE NOCASE, name COLLATE NOCASE, type)");
  const Value order = settings_.date_order ? Value::of_text(name_of(*settings_.date_order)) : Value{};
  database_.prepare("REPLACE INTO settle_tables VALUES (?, ?, ?, ?, ?)")
      .with(settings_.name, shown_, order, int64_t{has_header_}, std::ssize(columns_))
      .run();
  database_.prepare("DELETE FROM settle_columns WHERE of = ?").with(settings_.name).run();
  for (const auto& [setting, type] : settings_.types) {
    const std::string& typed = setting.text;
    if (std::ranges::any_of(columns_, [&](const Column& column) { return Words::are_alike(typed, column.name); }))
      continue;
    std::vector<std::string> names;
    std::ranges::transform(columns_, std::back_inserter(names), &Column::name);
    if (has_header_)
      throw Error(setting.place, fmt::format("`types` names '{}', which {} does not have", setting.text, shown_),
                  suggest(setting.text, names));
    // So that a member that no object has just now can still be asked for.
    database_.execute(fmt::format("ALTER TABLE {} ADD COLUMN {}", name_, sqlite::quote_name(setting.text)));
  }
  for (const Column& column : columns_) {
    if (const auto type = column.type ? column.type : type_shown_by(keeps_json_types ? column.kinds : 0))
      database_.prepare("INSERT INTO settle_columns VALUES (?, ?, ?)")
          .with(settings_.name, column.name, name_of(*type))
          .run();
  }
  database_.execute("COMMIT");
}

}  // namespace settle
