#include "connectors/database/server_table.h"

#include <fmt/format.h>

#include <cmath>
#include <unordered_map>

#include "base/strings.h"
#include "model/cell.h"

namespace settle {

using sql::Column;
using sql::Failure;

const Column* column_for(const std::vector<Column>& columns, const std::string& name) {
  auto found = std::ranges::find(columns, name, &Column::name);
  if (found == columns.end())
    found = std::ranges::find_if(columns, [&](const Column& column) { return same_name(column.name, name); });
  return found == columns.end() ? nullptr : &*found;
}

ServerTable::ServerTable(sql::Server& server, const Setting& table, std::vector<std::string> key)
    : server_(server), key_(std::move(key)) {
  for (const std::string& spelled : {table.text, lower(table.text)}) {
    name_.clear();
    for (const std::string_view part : split(spelled, '.'))
      name_.append(name_.empty() ? "" : ".").append(server_.quote_name(part));
    try {
      columns_ = server_.describe("SELECT * FROM " + name_);
      break;
    } catch (const Failure& failure) {
      if (failure.kind != Failure::Kind::statement) throw;
      if (spelled == lower(spelled)) throw Error(table.place, fmt::format("`table`: {}", failure.what()));
    }
  }
  if (server_.dialect() == sql::Dialect::mysql) {
    add_invisible();
    rolls_back_ = is_innodb();
  }
  choose_stored();
}

bool ServerTable::is_innodb() {
  bool innodb = false;
  try {
    server_.stream("SHOW CREATE TABLE " + name_);
    for (std::vector<std::string_view> row; server_.next(row);)
      innodb = row[1].find("\n) ENGINE=InnoDB") != std::string_view::npos;
  } catch (const Failure& failure) {  // For a view, that takes a right of its own.
    if (failure.kind != Failure::Kind::statement) throw;
  }
  return innodb;
}

void ServerTable::add_invisible() {
  std::string names;
  server_.stream(fmt::format("SHOW COLUMNS FROM {} WHERE Extra LIKE '%INVISIBLE%'", name_));
  for (std::vector<std::string_view> row; server_.next(row);) names += ", " + server_.quote_name(row[0]);
  if (!names.empty()) columns_ = server_.describe(fmt::format("SELECT *{} FROM {}", names, name_));
}

std::string ServerTable::unless_referred_to() const {
  constexpr std::string_view on_postgres = R"(SELECT conrelid::regclass, (
  SELECT string_agg(format('child.%I = %s.%I', c.attname, confrelid::regclass, p.attname), ' AND ')
  FROM unnest(conkey, confkey) k (own, other), pg_attribute c, pg_attribute p
  WHERE (c.attrelid, c.attnum, p.attrelid, p.attnum) = (conrelid, own, confrelid, other))
FROM pg_constraint WHERE confrelid = {0}::regclass AND confdeltype IN ('c', 'n', 'd'))";
  constexpr std::string_view on_mysql = R"(SELECT
  concat('`', replace(table_schema, '`', '``'), '`.`', replace(table_name, '`', '``'), '`'),
  group_concat('child.`', replace(column_name, '`', '``'), '` = ', {0}, '.`', replace(referenced_column_name, '`', '``'), '`' SEPARATOR ' AND ')
FROM information_schema.key_column_usage
WHERE replace({0}, '`', '') IN (concat(referenced_table_schema, '.', referenced_table_name),
                                if(referenced_table_schema = database(), referenced_table_name, NULL))
GROUP BY table_schema, table_name, constraint_name)";
  server_.stream(fmt::format(fmt::runtime(server_.dialect() == sql::Dialect::postgres ? on_postgres : on_mysql),
                             server_.quote_text(name_)));
  std::string conditions;
  for (std::vector<std::string_view> row; server_.next(row);)
    conditions += fmt::format(" AND NOT EXISTS (SELECT 1 FROM {} child WHERE {})", row[0], row[1]);
  return conditions;
}

void ServerTable::choose_stored() {
  server_.stream(
      server_.dialect() == sql::Dialect::postgres
          ? fmt::format("SELECT attname FROM pg_attribute WHERE attrelid = {}::regclass AND attgenerated <> ''",
                        server_.quote_text(name_))
          : fmt::format("SHOW COLUMNS FROM {} WHERE Extra LIKE '% GENERATED%'", name_));
  stored_ = columns_;
  for (std::vector<std::string_view> row; server_.next(row);)
    std::erase_if(stored_, [&](const Column& one) { return one.name == row[0]; });
  std::vector<std::string> names;
  std::vector<std::string> selected;
  for (const Column& column : stored_) {
    selected.push_back(server_.quote_name(names.emplace_back(column.name)) +
                       (column.kind == Column::Kind::money ? "::numeric" : "") +
                       // MySQL shows only six digits of a FLOAT.
                       (column.kind == Column::Kind::real && server_.dialect() == sql::Dialect::mysql ? " + 0e0" : ""));
  }
  shape_ = Shape(std::move(names));
  select_ = fmt::format("SELECT {} FROM {}", fmt::join(selected, ", "), name_);
}

std::vector<std::string> ServerTable::select(std::span<const Change> changes, bool lock) {
  std::vector<const Column*> columns;
  std::string query = select_ + " WHERE (";
  for (const std::string& name : key_) {
    if (columns.emplace_back(column_for(columns_, name)) == nullptr)
      throw Unfit(fmt::format("the table has no column '{}'", name));
    query.append(columns.size() > 1 ? ", " : "").append(server_.quote_name(columns.back()->name));
  }
  query += ") IN (";
  for (const Change& change : changes) {
    query += &change == changes.data() ? "(" : ",(";
    for (size_t part = 0; part < key_.size(); ++part) {
      std::string scratch;
      const Value value = cell::value(change.payload.record.cell(key_[part]), scratch);
      query.append(part > 0 ? "," : "").append(server_.literal(value, columns[part]->kind));
    }
    query += ')';
  }
  server_.stream(query + (lock ? ") FOR UPDATE" : ")"), stored_);
  std::vector<std::string> rows;
  std::string scratch;
  for (std::vector<std::string_view> row; server_.next(row);) {
    std::string& cells = rows.emplace_back();
    for (size_t index = 0; index < row.size(); ++index) {
      const Value value = sql::read_value(row[index], stored_[index].kind, scratch);
      append_stored(cells, value.type == Type::real && !std::isfinite(value.real) ? Value::of_text(row[index]) : value);
    }
  }
  return rows;
}

Target::Rows ServerTable::read(std::span<const Change> changes, bool lock) {
  // PostgreSQL plans a list of composite keys one by one.
  const size_t most = key_.size() > 1 ? 100 : 10'000;
  const KeyFormat format(key_);
  Target::Rows rows{&shape_};
  for (size_t first = 0; first < changes.size(); first += most) {
    const auto some = changes.subspan(first, std::min(most, changes.size() - first));
    std::unordered_map<std::string, std::string> found;
    for (std::string& cells : select(some, lock)) {
      std::string key = format.of(Record(shape_, cells));
      found.try_emplace(std::move(key), std::move(cells));
    }
    for (const Change& change : some) {
      auto own = found.empty() ? decltype(found)::node_type() : found.extract(format.of(change.payload.record));
      rows.cells.push_back(own ? std::move(own.mapped()) : "");
    }
    // The table spells some key its own way, as it may a time, and so must be asked for each.
    for (size_t index = first; !found.empty() && index < rows.cells.size(); ++index) {
      if (!rows.cells[index].empty()) continue;
      for (std::string& cells : select(changes.subspan(index, 1), lock)) rows.cells[index] = std::move(cells);
    }
  }
  return rows;
}

}  // namespace settle
