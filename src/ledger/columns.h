#pragma once

#include <fmt/format.h>

#include <optional>
#include <unordered_map>

#include "base/error.h"
#include "ledger/store.h"

// The model's types as the ledger's columns hold them, and back. Private to this folder.
namespace settle::columns {

using Row = const Store::Row&;
using Rows = Store::Rows;
using Values = std::span<Value, Rows::max_columns>;

inline Value to(int64_t number) { return Value::of_integer(number); }
inline Value to(Time time) { return to(time.time_since_epoch().count()); }
inline Value to(std::string_view text) { return Value::of_text(text); }
inline Value flag(bool value) { return to(value ? 1 : 0); }

template <class Enum>
requires std::is_enum_v<Enum> Value to(Enum value) { return to(name_of(value)); }

template <class Plain>
Value to(const std::optional<Plain>& value) {
  return value ? to(*value) : Value{};
}

/// NULL for the usual value.
template <class Plain>
Value unless(Plain value, std::type_identity_t<Plain> usual) {
  return value == usual ? Value{} : to(value);
}

inline std::optional<int64_t> maybe_integer(Row row, size_t column) {
  const Value value = row.value(column);
  return value.is_null() ? std::nullopt : std::optional(value.integer);
}

inline Time time(Row row, size_t column) { return Time(Duration(row.integer(column))); }

inline std::optional<Time> maybe_time(Row row, size_t column) {
  return row.value(column).is_null() ? std::nullopt : std::optional(time(row, column));
}

/// Reads an enumeration by its spelling. NULL stands for the first value.
template <class Enum>
Enum choice(Row row, size_t column) {
  const Value value = row.value(column);
  const auto found = value.is_null() ? Enum{} : from_name<Enum>(value.text);
  if (!found) {
    throw Error(Fault::usage,
                fmt::format("the ledger has the value '{}' where this settle knows only {}", value.text,
                            fmt::join(spellings(Enum{}), ", ")),
                "upgrade settle, or if the ledger was edited by hand, restore it from a backup");
  }
  return *found;
}

inline std::vector<IdRange> ranges_of(const std::vector<ChangeId>& ids) {
  std::vector<IdRange> ranges;
  for (const ChangeId id : ids) extend(ranges, id);
  return ranges;
}

inline Rows rows_of(std::span<const IdRange> ranges) {
  return {ranges.size(), [ranges](size_t index, Values values) {
            values[0] = to(ranges[index].first);
            values[1] = to(ranges[index].last);
          }};
}

template <class Plain>
Rows rows_of(std::span<const Plain> column) {
  return {column.size(), [column](size_t index, Values values) { values[0] = to(column[index]); }};
}

/// Of those of the changes that have any, by id.
std::unordered_map<ChangeId, Progress> progress_in(Store& store, std::span<const IdRange> changes);

}  // namespace settle::columns
