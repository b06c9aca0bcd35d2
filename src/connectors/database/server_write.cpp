#include "connectors/database/server_write.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/decimal.h"
#include "base/json.h"
#include "base/strings.h"
#include "connectors/database/target.h"
#include "model/cell.h"
#include "text/supplied.h"

namespace settle {
namespace {

using sql::Column;
using sql::Failure;
using sql::Token;

/// Whether the token at `index` is the sign of a `:name` or an `@name`, and not part of `a::int`, `a[1:n]` or `@@x`.
bool begins_name(const std::vector<Token>& tokens, size_t index) {
  if ((tokens[index].text != ":" && tokens[index].text != "@") || index + 1 == tokens.size()) return false;
  const bool glued =
      index > 0 && (tokens[index - 1].text == tokens[index].text || tokens[index - 1].kind == Token::Kind::word);
  return !glued && tokens[index + 1].kind == Token::Kind::word && !is_digit(tokens[index + 1].text.front());
}

/// Throws Unfit where the server would store something else without a word.
Value value_for(Column::Kind kind, std::string_view cell, std::string& scratch) {
  const Value value = cell::value(cell, scratch);
  if (kind == Column::Kind::integer && value.type != Type::integer && is_decimal(cell::plain(cell)) &&
      canonical_decimal(cell::plain(cell)).find('.') != std::string::npos)
    throw Unfit(fmt::format("{} is not whole, and its column holds integers", excerpt(cell::plain(cell), 60)));
  const bool is_scalar = value.type == Type::text && trim(value.text).find_first_of("[{") != 0;
  return kind == Column::Kind::json && is_scalar ? Value::of_text(cell) : value;
}

}  // namespace

ServerWrite::ServerWrite(sql::Server& server, const Reconciler& reconciler, Op op, const Shape& shape,
                         const ServerTable* table)
    : server_(server), reconciler_(reconciler), table_(table) {
  const SqlSend& send = reconciler.send_as<SqlSend>(op);
  send.table.empty() ? compile_statement(send.statement, shape) : compile_table(send, op, shape);
}

void ServerWrite::add_step(const std::string& text, Draft draft, const Setting& origin, std::string_view what) {
  try {
    steps_.push_back({server_.prepare(text, std::move(draft.kinds)), std::move(draft.parameters)});
  } catch (const Failure& failure) {
    if (failure.kind != Failure::Kind::statement && failure.kind != Failure::Kind::data) throw;
    const bool untyped = std::string_view(failure.what()).find("data type of parameter") != std::string_view::npos;
    throw Error(Setting{text, origin.place}.place_of(failure.offset), fmt::format("{}: {}", what, failure.what()),
                untyped ? "give that field a type, as in :total::numeric" : "");
  }
}

void ServerWrite::compile_statement(const Setting& statement, const Shape& shape) {
  const Shape supplied(Supplied(reconciler_.need_names()).names());
  const std::vector<Token> tokens =
      sql::tokens_of(sql::without_semicolon(statement.text, server_.dialect()), server_.dialect());
  const auto verb = std::ranges::find(tokens, Token::Kind::word, &Token::kind);
  if (verb == tokens.end() || !Shape({"insert", "update", "delete", "merge", "replace", "with"}).find(verb->text))
    throw Error(statement.place, "`statement` must be an INSERT, UPDATE or DELETE");
  Draft draft;
  std::string text;
  for (size_t index = 0; index < tokens.size(); ++index) {
    if (!begins_name(tokens, index)) {
      text += tokens[index].text;
      continue;
    }
    const Place place = statement.place_of(static_cast<size_t>(tokens[index].text.data() - statement.text.data()));
    const bool is_field = tokens[index].text == ":";
    std::string name(tokens[++index].text);
    if (!is_field && same_name(name, "needs") && index + 2 < tokens.size())
      name.append(".").append(tokens[index += 2].text);
    const auto slot = is_field ? shape.find(name) : supplied.find('@' + name);
    if (!slot && is_field)
      throw Error(place, fmt::format("`statement`: the record has no field '{}'", name), suggest(name, shape.names()));
    if (!slot)
      throw Error(place, fmt::format("`statement`: unknown name '@{}'", name), suggest('@' + name, supplied.names()));
    draft.parameters.push_back({!is_field, is_field ? fields_.add(name) : *slot});
    text += server_.parameter(draft.parameters.size());
  }
  add_step(text, std::move(draft), statement, "`statement`");
}

void ServerWrite::find_columns(const Setting& table, const Shape& shape) {
  const std::vector<Column>& all = table_->columns();
  std::vector<std::string> names;
  std::ranges::transform(all, std::back_inserter(names), &Column::name);
  for (const std::string& field : shape.names()) {
    const Column* column = column_for(all, field);
    if (column == nullptr && !is_optional_column(field))
      throw Error(table.place, fmt::format("`table`: {} has no column '{}'", table.text, field), suggest(field, names));
    if (column != nullptr) columns_.push_back(*column);
  }
  for (const Setting& name : reconciler_.key) {
    const Column* column = column_for(columns_, name.text);
    if (column == nullptr)
      throw Error(name.place, fmt::format("this record was found before '{}' was part of the key", name.text));
    key_.push_back(*column);
  }
}

std::string ServerWrite::parameter(Draft& draft, const Column& column, bool is_key) {
  draft.parameters.push_back({false, fields_.add(column.name), is_key && column.is_number(), column.kind});
  draft.kinds.push_back(column.kind);
  return server_.parameter(draft.parameters.size());
}

std::string ServerWrite::by_key(Draft& draft, bool exactly) {
  std::vector<std::string> conditions;
  for (const Column& column : key_) {
    const std::string name = server_.quote_name(column.name);
    conditions.push_back(fmt::format("{} = {}", name, parameter(draft, column, true)));
    if (!exactly || server_.dialect() != sql::Dialect::mysql || column.kind != Column::Kind::text) continue;
    conditions.push_back(fmt::format("CAST(CONVERT({} USING utf8mb4) AS BINARY) = CAST({} AS BINARY)", name,
                                     parameter(draft, column, true)));
  }
  return fmt::to_string(fmt::join(conditions, " AND "));
}

/// The table needs no unique index. A create tries to insert first, and an update to update, so that most
/// records take one statement.
void ServerWrite::compile_table(const SqlSend& send, Op op, const Shape& shape) {
  find_columns(send.table, shape);
  for (Column& column : columns_) {
    if (send.restores && column.kind == Column::Kind::json) column.kind = Column::Kind::text;
  }
  const auto add = [&](const std::string& start, Draft draft, std::string_view end = "") {
    const std::string condition = by_key(draft, end != ")");
    add_step(fmt::format("{} WHERE {}{}", start, condition, end), std::move(draft), send.table, "`table`");
  };
  if (op == Op::remove)
    return add("DELETE FROM " + table_->name(), {}, send.restores ? table_->unless_referred_to() : "");
  Draft update;
  Draft insert;
  std::vector<std::string> assignments;
  std::vector<std::string> names;
  std::vector<std::string> values;
  const bool postgres = server_.dialect() == sql::Dialect::postgres;
  for (const Column& column : columns_) {
    names.push_back(server_.quote_name(column.name));
    values.push_back(parameter(insert, column, false));
    if (column_for(key_, column.name) == nullptr || key_.size() == columns_.size())
      assignments.push_back(fmt::format("{} = {}", names.back(), parameter(update, column, false)));
  }
  if (send.update)
    add(fmt::format("UPDATE {} SET {}", table_->name(), fmt::join(assignments, ", ")), std::move(update));
  if (!send.insert) return;
  add(fmt::format("INSERT INTO {0} ({1}){2} SELECT {3}{4} WHERE NOT EXISTS (SELECT 1 FROM {0}", table_->name(),
                  fmt::join(names, ", "), postgres ? " OVERRIDING SYSTEM VALUE" : "", fmt::join(values, ", "),
                  postgres ? "" : " FROM DUAL"),
      std::move(insert), ")");
  if (op == Op::create) std::swap(steps_.front(), steps_.back());
}

sql::Server::Call ServerWrite::call(size_t step, const Change& change, std::deque<std::string>& scratch) {
  sql::Server::Call call{steps_[step].statement};
  call.parameters.reserve(steps_[step].parameters.size());
  fields_.load(change.payload.record);
  for (const auto& [supplied, slot, numeric_key, kind] : steps_[step].parameters) {
    const std::string_view cell = supplied ? Supplied::cell(slot, change, scratch.emplace_back()) : fields_.cell(slot);
    const Value& value = call.parameters.emplace_back(value_for(kind, cell, scratch.emplace_back()));
    if (scratch.back().empty()) scratch.pop_back();
    if (numeric_key && value.type == Type::text &&
        (!is_decimal(value.text) || canonical_decimal(value.text) != value.text))
      throw Unfit(std::string(key_would_change));
  }
  return call;
}

}  // namespace settle
