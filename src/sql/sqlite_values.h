#pragma once

#include <sqlite3.h>

#include "model/value.h"

// Shared by the files of this folder only.
namespace settle::sqlite {

inline Value from_sqlite(sqlite3_value* value) {
  const auto bytes = [&](const void* data, Type type) {
    const auto size = static_cast<size_t>(sqlite3_value_bytes(value));
    return Value::of_text(size == 0 ? "" : std::string_view(static_cast<const char*>(data), size), type);
  };
  switch (sqlite3_value_type(value)) {
    case SQLITE_INTEGER:
      return Value::of_integer(sqlite3_value_int64(value));
    case SQLITE_FLOAT:
      return Value::of_real(sqlite3_value_double(value));
    case SQLITE_TEXT:
      return bytes(sqlite3_value_text(value), Type::text);
    case SQLITE_BLOB:
      return bytes(sqlite3_value_blob(value), Type::blob);
    default:
      return {};
  }
}

/// `value` in one of SQLite's five types. A decimal is a real if it has at most the 15 digits
/// that SQLite prints of one, and else text.
Value storable(const Value& value);

/// SQLite takes a null pointer for NULL, not for empty text.
inline const char* data_of(const Value& value) { return value.text.empty() ? "" : value.text.data(); }

void set_result(sqlite3_context* context, const Value& value, sqlite3_destructor_type lifetime);

constexpr const char* rows_pointer_type = "settle_rows";
void add_rows_table(sqlite3* connection);

}  // namespace settle::sqlite
