#pragma once

#include <string>
#include <string_view>

#include "model/value.h"

// A cell is a value as the ledger keeps it: its JSON text, ready to be copied into a request. Where
// JSON would lose the type, a letter goes first: `b` for a blob's base64 and `r` for a real.
// A cell holds no control character, so those can separate cells.
namespace settle::cell {

constexpr std::string_view null = "null";

/// Appends the cell for `value`. If it cannot be sent, appends a stand-in and says why; else null.
const char* append(std::string& out, const Value& value);

inline std::string_view json(std::string_view cell) {
  return cell.front() == 'b' || cell.front() == 'r' ? cell.substr(1) : cell;
}

/// Text that is equal exactly when two values are the same to settle: 42, 42.0 and '42' are, as are
/// true and 1; NULL and '' are not. Escaped as in JSON. May point into `scratch`.
std::string_view canonical(std::string_view cell, std::string& scratch);
std::string canonical_of(const Value& value);

/// As it stands in running text: a string without quotes or escapes, and NULL as nothing.
std::string plain(std::string_view cell);

/// A JSON number as an integer or a real if one holds it exactly, and else as text.
Value number(std::string_view digits);

/// The value that the cell was made from. May point into `scratch`.
Value value(std::string_view cell, std::string& scratch);

}  // namespace settle::cell
