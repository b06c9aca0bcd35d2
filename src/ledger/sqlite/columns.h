#pragma once

#include <optional>

#include "base/error.h"
#include "model/change.h"
#include "sql/sqlite.h"

// The model's types as the ledger's columns hold them, and back. Private to this folder.
namespace settle::columns {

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

inline std::optional<int64_t> maybe_integer(const sqlite::Statement& row, int column) {
  const Value value = row.value(column);
  return value.is_null() ? std::nullopt : std::optional(value.integer);
}

inline Time time(const sqlite::Statement& row, int column) { return Time(Duration(row.integer(column))); }

inline std::optional<Time> maybe_time(const sqlite::Statement& row, int column) {
  return row.value(column).is_null() ? std::nullopt : std::optional(time(row, column));
}

/// NULL is the first value.
template <class Enum>
Enum choice(const sqlite::Statement& row, int column) {
  const Value value = row.value(column);
  const auto found = value.is_null() ? Enum{} : from_name<Enum>(value.text);
  if (!found) throw Error(Fault::usage, "the ledger is damaged: it holds an unknown state", "restore it from a backup");
  return *found;
}

}  // namespace settle::columns
