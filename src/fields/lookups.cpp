#include "fields/lookups.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/strings.h"
#include "model/cell.h"
#include "reading/query_reader.h"
#include "reading/query_specs.h"
#include "sql/tokens.h"

namespace settle {
namespace {

constexpr size_t most_examples = 5;

std::string shown(std::span<const Value> values) {
  std::vector<std::string> texts;
  for (const Value& value : values)
    texts.push_back(value.is_null() ? "NULL"
                                    : excerpt(value.type == Type::text ? value.text : cell::canonical_of(value), 60));
  return fmt::to_string(fmt::join(texts, ", "));
}

std::string shown(std::string_view cell) { return cell == cell::null ? "NULL" : excerpt(cell::plain(cell), 60); }

/// The arguments of the call whose bracket is at `open`: each one's text if it is a string and nothing else.
std::vector<std::optional<std::string>> arguments_at(std::span<const sql::Token> tokens, size_t open) {
  std::vector<std::optional<std::string>> arguments;
  int depth = 0;
  for (size_t index = open + 1, start = index; index < tokens.size() && depth >= 0; ++index) {
    depth += tokens[index].text == "(" ? 1 : (tokens[index].text == ")" ? -1 : 0);
    if (depth > 0 || (depth == 0 && tokens[index].text != ",")) continue;
    const bool literal = index == start + 1 && tokens[start].kind == sql::Token::Kind::string;
    arguments.push_back(literal ? std::optional(tokens[start].content()) : std::nullopt);
    start = index + 1;
  }
  return arguments;
}

}  // namespace

LookupTable::LookupTable(const Lookup& definition, sqlite::Database& expressions)
    : report{definition.name}, definition_(definition) {
  if (definition.normalize.empty()) return;
  normalize_ = Expression::scalar(expressions, definition.normalize, "`normalize`", {{"@value"}});
  if (!normalize_.uses(0) || !normalize_.fields().empty())
    throw Error(definition.normalize.place, "`normalize` must be an expression of @value alone",
                "write it like \"upper(trim(@value))\"");
}

const std::string& LookupTable::key_of(std::span<const Value> values) {
  key_.clear();
  for (const Value& given : values) {
    const Value value =
        normalize_ && !given.is_null() ? normalize_.evaluate(std::span<const Value>(), {&given, 1}) : given;
    if (value.is_null() || (value.type == Type::text && value.text.empty())) return key_.erase();
    std::string cell;
    cell::append(cell, value);
    key_.append(cell::canonical(cell, scratch_)) += '\t';
  }
  return key_;
}

std::string_view LookupTable::cell_in(const std::string& cells, size_t column) {
  size_t start = 0;
  for (; column > 0; --column) start = cells.find('\t', start) + 1;
  return std::string_view(cells).substr(start, cells.find('\t', start) - start);
}

void LookupTable::add_row(std::span<const Value> row) {
  std::vector<Value> values;
  for (const size_t column : match_columns_) values.push_back(row[column]);
  if (key_of(values).empty()) return;
  Match& match = matches_[key_];
  std::string cells;
  std::vector<std::pair<size_t, const char*>> faults;
  for (size_t column = 0; column < row.size(); ++column) {
    if (const char* why = cell::append(cells, row[column])) faults.emplace_back(column, why);
    cells += '\t';
  }
  const auto distrust = [&](size_t column, std::string why) {
    if (std::ranges::count(match.collisions, column, &std::pair<size_t, std::string>::first) == 0)
      match.collisions.emplace_back(column, std::move(why));
  };
  for (const auto& [column, why] : faults)
    distrust(column, fmt::format("has a {} that {}", shape_.value().names()[column], why));
  if (match.cells.empty()) {
    bytes_ += 100 + key_.size() + cells.size();
    match.cells = std::move(cells);
    return;
  }
  for (size_t column = 0; column < row.size(); ++column) {
    std::string other;
    const std::string_view first = cell_in(match.cells, column);
    const std::string_view second = cell_in(cells, column);
    if (cell::canonical(first, scratch_) == cell::canonical(second, other)) continue;
    const auto [a, b] = std::minmax({shown(first), shown(second)});
    distrust(column, fmt::format("has two different matches, with {} {} and {}", shape_.value().names()[column], a, b));
  }
}

void LookupTable::find_shared_results(size_t column) {
  std::unordered_map<std::string, std::vector<Match*>> holders;
  for (auto& [key, match] : matches_) {
    const std::string_view cell = cell_in(match.cells, column);
    if (cell != cell::null && cell != "\"\"") holders[std::string(cell::canonical(cell, scratch_))].push_back(&match);
  }
  for (const auto& [result, sharing] : holders) {
    for (Match* match : sharing.size() > 1 ? sharing : std::vector<Match*>()) {
      match->collisions.emplace_back(column,
                                     fmt::format("gives {} {}, which {} matches share", shape_.value().names()[column],
                                                 shown(cell_in(match->cells, column)), sharing.size()));
    }
  }
}

Digest LookupTable::load(const ReadContext& context) {
  QueryReader reading(context, *definition_.source, spec_of(definition_));
  const Snapshot::Facts facts = reading->facts;
  const Shape& shape = shape_.emplace(facts.columns);
  const auto column_named = [&](const Setting& name) {
    if (const auto found = shape.find(name.text)) return *found;
    throw Error(name.place, fmt::format("'{}' is not among the columns of the lookup's query", name.text),
                suggest(name.text, shape.names()));
  };
  std::ranges::transform(definition_.match, std::back_inserter(match_columns_), column_named);
  uint64_t sum = 0;
  std::vector<Value> row;
  std::vector<std::string> scratch(facts.columns.size());
  reading.read(reading->all(), [&](const RowBatch& batch) {
    for (size_t index = 0; index < batch.size(); ++index, ++report.rows) {
      row.assign(batch[index].begin(), batch[index].end());
      Digest digest = 0;
      for (size_t column = 0; column < row.size(); ++column) {
        if (const auto type = facts.type(column))
          row[column] = coerce(row[column], *type, scratch[column]).value_or(Value::of_real(HUGE_VAL));
        digest = digest_of(cell::canonical_of(row[column]), digest);
      }
      sum += static_cast<uint64_t>(digest);
      try {
        add_row(row);
      } catch (const sqlite::Failure& failure) {
        throw Error(definition_.normalize.place,
                    fmt::format("`normalize` failed on row {} of the lookup: {}", report.rows + 1, failure.what()));
      }
    }
    if (bytes_ <= max_bytes) return true;
    throw Error(definition_.query.place,
                fmt::format("this lookup is larger than the limit of {} MiB", max_bytes >> 20U),
                "select less, or join it in `desired`");
  });
  for (const Setting& name : definition_.unique) find_shared_results(column_named(name));
  if (facts.shapeless && matches_.empty()) shape_.reset();
  return static_cast<Digest>(sum);
}

void LookupTable::check_call(size_t values, const std::optional<std::string>& column, const Place& place) const {
  if (values != definition_.match.size()) {
    throw Error(place,
                fmt::format("the lookup '{}' takes {}", report.name, counted(std::ssize(definition_.match), "value")),
                fmt::format("write lookup('{}', {}, 'COLUMN')", report.name,
                            fmt::join(std::vector<std::string>(definition_.match.size(), ":field"), ", ")));
  }
  if (shape_ && column && !shape_->find(*column))
    throw Error(place, fmt::format("the lookup '{}' has no column '{}'", report.name, *column),
                suggest(*column, shape_->names()));
}

Value LookupTable::find(std::span<const Value> values, std::string_view column, int64_t record) {
  const auto index = shape_ ? shape_->find(column) : std::optional<size_t>(0);
  if (!index || values.size() != match_columns_.size())
    check_call(values.size(), std::string(column), definition_.query.place);
  const auto match = matches_.find(key_of(values));
  // Nothing was looked for, or this record has asked already, for another column.
  const int64_t counts = key_.empty() || (last_counted_.first == record && last_counted_.second == key_) ? 0 : 1;
  last_counted_.first = record;
  last_counted_.second = key_;
  if (match == matches_.end()) {
    report.unmatched += counts;
    if (counts > 0 && report.examples.size() < most_examples && std::ranges::count(report.examples, shown(values)) == 0)
      report.examples.push_back(shown(values));
    return {};
  }
  for (const auto& [distrusted, why] : match->second.collisions) {
    if (distrusted != index) continue;
    report.colliding += counts;
    throw std::runtime_error(fmt::format("in the lookup {}, {} {}", report.name, shown(values), why));
  }
  report.matched += counts;
  return cell::value(cell_in(match->second.cells, index.value()), scratch_);
}

Lookups::Lookups(const Reconciler& reconciler) {
  for (const Lookup& lookup : reconciler.lookups) tables_.emplace_back(lookup, expressions_);
}

Digest Lookups::load(const ReadContext& context) {
  Digest digest = 0;
  for (LookupTable& table : tables_) digest = digest_of(table.report.name, digest ^ table.load(context));
  return digest;
}

LookupTable& Lookups::table_named(std::string_view name, const Place& place) {
  const auto found =
      std::ranges::find_if(tables_, [&](const LookupTable& table) { return same_name(table.report.name, name); });
  if (found != tables_.end()) return *found;
  std::vector<std::string> names;
  for (const LookupTable& table : tables_) names.push_back(table.report.name);
  throw Error(place, fmt::format("there is no [lookups.{}]", name), suggest(name, names));
}

void Lookups::define_in(sqlite::Database& database) {
  database.define("lookup", -1, [this](std::span<const Value> given) {
    return table_named(given.front().text, {}).find(given.subspan(1, given.size() - 2), given.back().text, record_);
  });
}

void Lookups::check_calls(const Setting& expression) {
  std::vector<sql::Token> tokens = sql::tokens_of(expression.text, sql::Dialect::sqlite);
  std::erase_if(tokens, [](const sql::Token& token) { return token.kind == sql::Token::Kind::space; });
  for (size_t index = 0; index + 1 < tokens.size(); ++index) {
    if (!same_name(tokens[index].content(), "lookup") || tokens[index + 1].text != "(") continue;
    const Place place = expression.place_of(static_cast<size_t>(tokens[index].text.data() - expression.text.data()));
    const auto arguments = arguments_at(tokens, index + 1);
    if (arguments.size() < 3)
      throw Error(place, "lookup() takes a lookup's name, a value and a column",
                  "write lookup('packs', :code, 'their_code')");
    if (const auto& name = arguments.front())
      table_named(*name, place).check_call(arguments.size() - 2, arguments.back(), place);
  }
}

void Lookups::forget_counts() {
  for (LookupTable& table : tables_) table.report = {table.report.name, table.report.rows};
}

std::vector<LookupReport> Lookups::reports() const {
  std::vector<LookupReport> all;
  std::ranges::transform(tables_, std::back_inserter(all), &LookupTable::report);
  return all;
}

}  // namespace settle
