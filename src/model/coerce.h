#pragma once

#include <array>
#include <optional>
#include <string>

#include "model/value.h"

namespace settle {

/// What a reconciler's `types` may say of a column.
enum class ColumnType { text, integer, decimal, boolean, json, date, timestamp };
constexpr auto spellings(ColumnType /*tag*/) {
  return std::to_array<std::string_view>({"text", "integer", "decimal", "boolean", "json", "date", "timestamp"});
}

/// `value` as `type`, or nothing if that would lose or invent something. May point into `scratch`.
std::optional<Value> coerce(const Value& value, ColumnType type, std::string& scratch);

/// What a value of that type looks like, to finish "… is not ".
std::string expectation(ColumnType type);

}  // namespace settle
