#include "fields/row_encoder.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/strings.h"
#include "model/cell.h"

namespace settle {
namespace {

size_t column_named(const Shape& columns, const Setting& name, std::string_view setting) {
  if (const auto found = columns.find(name.text)) return *found;
  throw Error(name.place, fmt::format("`{}` names '{}', which is not among the query's columns", setting, name.text),
              suggest(name.text, columns.names()));
}

}  // namespace

RowEncoder::RowEncoder(const Reconciler& reconciler, const Snapshot::Facts& facts, Lookups& lookups,
                       RecordHistory history)
    : key_format_(reconciler.key_columns()), deleted_name_(reconciler.deleted.text), history_(std::move(history)) {
  const Shape given(facts.columns);
  if (!reconciler.watermark.empty()) watermark_column_ = column_named(given, reconciler.watermark, "watermark");
  if (!reconciler.deleted.empty()) deleted_column_ = column_named(given, reconciler.deleted, "deleted");
  std::vector<std::optional<ColumnType>> types = facts.types;
  types.resize(facts.columns.size());
  for (const auto& [name, type] : reconciler.types) {
    const auto is_for_it = [&typed = name](const FieldRule& rule) {
      return !rule.value.empty() && same_name(rule.name.text, typed.text);
    };
    if (given.find(name.text) || std::ranges::none_of(reconciler.fields, is_for_it))
      types[column_named(given, name, "types")] = type;
  }
  std::vector<std::string> names = facts.columns;
  if (!reconciler.fields.empty() || !reconciler.uses.empty()) {
    names = rules_.emplace(reconciler, lookups).bind(names, types, facts.shapeless, [this](std::span<const Value> row) {
      return previous(row);
    });
  }
  const Shape all(names);
  for (const Setting& name : reconciler.key) {
    const size_t column = key_columns_.emplace_back(column_named(all, name, "key"));
    // A type that the source itself gave has been applied there too.
    const bool typed =
        types[column].value_or(ColumnType::text) != ColumnType::text && types[column] != facts.type(column);
    computes_key_ |= rules_ && rules_->sets(column);
    converts_key_ |= typed || computes_key_;
  }
  choose_fields(reconciler, all, types);
  for (const Setting& name : reconciler.key) key_fields_.push_back(shape_.find(name.text).value());
  for (const Need& need : reconciler.needs) {
    for (const Setting& name : need.key) column_named(shape_, name, "key");
  }
}

void RowEncoder::choose_fields(const Reconciler& reconciler, const Shape& all,
                               const std::vector<std::optional<ColumnType>>& types) {
  std::vector<std::string> names;
  std::vector<bool> nested;
  for (size_t column = 0; column < types.size(); ++column) {
    const std::string& name = all.names()[column];
    if (all.find(name) != column)
      throw Error(reconciler.desired.place, fmt::format("the query has two columns named '{}'", name),
                  "rename one with AS");
    const bool is_key = std::ranges::count(key_columns_, column) > 0;
    const Field field{column, types[column], digest_of(lower(name))};
    const bool computed = rules_ && rules_->sets(column);
    const auto unsent = std::ranges::find_if(
        reconciler.fields, [&](const FieldRule& rule) { return !rule.sent && same_name(rule.name.text, name); });
    if (unsent != reconciler.fields.end() && is_key)
      throw Error(unsent->name.place, fmt::format("'{}' is part of the key, and so must be sent", name));
    if (unsent != reconciler.fields.end() || ((column == watermark_column_ || column == deleted_column_) && !is_key)) {
      if (reconciler.scoped_fields.contains(lower(name))) unsent_.emplace_back(name, field);
      continue;
    }
    fields_.push_back(field);
    names.push_back(name);
    nested.push_back(types[column] == ColumnType::json || computed);
  }
  shape_ = Shape(std::move(names), std::move(nested));
}

std::string RowEncoder::previous(std::span<const Value> row) const {
  std::string key;
  key_format_.spell(key, [&](size_t part) { return cell::canonical_of(row[key_columns_[part]]); });
  return history_.last_acknowledged(std::move(key));
}

void RowEncoder::object(size_t field, std::string_view why) {
  if (!row_.problem.empty()) return;
  faulty_column_ = fields_[field].column;
  faulty_field_ = shape_.names()[field];
  row_.problem = fmt::format("{} {}", faulty_field_, why);
}

void RowEncoder::write_cells(std::span<const Value> values) {
  std::string& cells = row_.cells;
  cells.clear();
  for (size_t index = 0; index < fields_.size(); ++index) {
    Field& field = fields_[index];
    const auto too_large = [&] {
      object(index, fmt::format("takes the record over the limit of {} MiB", max_record_bytes >> 20U));
      return Value{};
    };
    const Value* value = &values[field.column];
    std::optional<Value> instead;
    field.mistyped = false;
    if (value->text.size() > max_record_bytes) {
      instead = too_large();
    } else if (field.type && !(instead = coerce(*value, *field.type, scratch_))) {
      object(index, "is not " + expectation(*field.type));
      field.mistyped = true;
    }
    if (instead) value = &*instead;
    field.start = cells.size();
    if (const char* why = cell::append(cells, *value)) object(index, why);
    // Short cells stay, since the key may be among them.
    if (cells.size() > max_record_bytes && cells.size() - field.start > max_key_bytes) {
      cells.resize(field.start);
      cell::append(cells, too_large());
    }
    field.size = cells.size() - field.start;
    cells += '\t';
  }
  cells.pop_back();
}

void RowEncoder::write_digest() {
  // A sum, so that the order of the columns does not matter.
  uint64_t sum = 0;
  uint64_t compared = 0;
  for (size_t field = 0; field < fields_.size(); ++field) {
    const auto part =
        static_cast<uint64_t>(digest_of(cell::canonical(cell_of(field), scratch_), fields_[field].name_digest));
    sum += part;
    compared += fields_[field].compared ? part : 0;
  }
  row_.digest = static_cast<Digest>(sum);
  row_.compared = static_cast<Digest>(compared);
}

void RowEncoder::compare_on(const Shape& fields) {
  for (size_t field = 0; field < fields_.size(); ++field)
    fields_[field].compared = fields.find(shape_.names()[field]).has_value();
}

void RowEncoder::write_key() {
  bool usable = true;
  key_format_.spell(row_.key, [&](size_t part) {
    const size_t field = key_fields_[part];
    const std::string_view text = cell::canonical(cell_of(field), scratch_);
    const bool null = cell_of(field) == cell::null;
    if (null || text.empty() || text.size() > max_key_bytes) {
      object(field, fmt::format("is part of the key, and is {}",
                                null           ? "NULL"
                                : text.empty() ? "empty"
                                               : fmt::format("over {} bytes long", max_key_bytes)));
      usable = false;
    }
    usable &= !fields_[field].mistyped;
    return text;
  });
  if (usable && row_.key.size() > history_.longest_key) {
    object(key_fields_.front(),
           fmt::format("makes a key of over {} bytes, which this ledger cannot hold", history_.longest_key));
    usable = false;
  }
  if (!usable) row_.key = keyless(row_.digest);
}

void RowEncoder::read_deleted(const Value& value) {
  auto truth = value.type == Type::text ? coerce(value, ColumnType::boolean, scratch_) : value;
  if (value.type == Type::real && !std::isfinite(value.real)) truth.reset();
  row_.gone = truth && truth->is_true();
  if (!truth)
    row_.problem =
        fmt::format("{0} is neither true nor false; for a time of deletion, select `{0} IS NOT NULL`", deleted_name_);
}

void RowEncoder::add_faults() {
  FieldRules::Faults faults = rules_ ? rules_->faults() : FieldRules::Faults{};
  const bool by_rule = rules_ && rules_->is_invalid();
  // A rule's own message says more than that it left the key or a typed field unfit.
  if (by_rule && (row_.problem.empty() || rules_->sets(faulty_column_))) {
    row_.problem = faults.back().second;
  } else if (!row_.problem.empty()) {
    if (by_rule) faults.pop_back();
    if (faulty_column_ != std::string::npos) faults.emplace_back(faulty_field_, row_.problem);
  }
  for (const auto& [field, message] : faults)
    row_.cells +=
        fmt::format("{}{}:{}", &field == &faults.front().first ? "\t{" : ",", json::quote(field), json::quote(message));
  if (!faults.empty()) row_.cells += '}';
}

std::vector<std::string> RowEncoder::unsent() const {
  std::vector<std::string> names;
  for (const auto& [name, field] : unsent_) names.push_back(name);
  return names;
}

/// They count in the digest, or a record that moved would stay in its old scope.
void RowEncoder::add_unsent(std::span<const Value> values, bool after_faults) {
  std::string object;
  for (const auto& [name, field] : unsent_) {
    const Value& given = values[field.column];
    std::string cell;
    cell::append(cell, given.text.size() > max_key_bytes ? Value{}
                       : field.type                      ? coerce(given, *field.type, scratch_).value_or(Value{})
                                                         : given);
    object += fmt::format("{}{}:{}", object.empty() ? '{' : ',', json::quote(name), cell::json(cell));
    const auto part = static_cast<uint64_t>(digest_of(cell::canonical(cell, scratch_), field.name_digest));
    row_.digest = static_cast<Digest>(static_cast<uint64_t>(row_.digest) + part);
  }
  row_.cells.append(after_faults ? "\t" : "\t\t").append(object) += '}';
}

const EncodedRow& RowEncoder::encode(std::span<const Value> values) {
  row_.problem.clear();
  faulty_column_ = std::string::npos;
  if (rules_) values = rules_->apply(values);
  write_cells(values);
  write_digest();
  write_key();
  if (deleted_column_) read_deleted(values[*deleted_column_]);
  const size_t own_size = row_.cells.size();
  if (!row_.gone && (!row_.problem.empty() || (rules_ && !rules_->faults().empty()))) add_faults();
  if (!unsent_.empty()) add_unsent(values, row_.cells.size() > own_size);
  if (!row_.problem.empty()) row_.digest = digest_of(row_.problem, row_.digest);
  return row_;
}

}  // namespace settle
