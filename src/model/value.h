#pragma once

#include <cstdint>
#include <string_view>

namespace settle {

enum class Type : uint8_t { null, integer, real, text, blob, decimal, boolean, json };

/// One value as a source gives it or a database takes it. It does not own its text.
struct Value {
  Type type = Type::null;
  union {
    int64_t integer = 0;  ///< Also a boolean.
    double real;
  };
  std::string_view text;  ///< Text, a blob's bytes, a decimal's digits, or minified JSON.

  static Value of_integer(int64_t number, Type type = Type::integer) {
    Value value{.type = type};
    value.integer = number;
    return value;
  }
  static Value of_real(double number) {
    Value value{.type = Type::real};
    value.real = number;
    return value;
  }
  static Value of_text(std::string_view text, Type type = Type::text) { return {.type = type, .text = text}; }

  [[nodiscard]] bool is_null() const { return type == Type::null; }
  /// Only a number other than zero is true. Text never is.
  [[nodiscard]] bool is_true() const {
    return type == Type::real ? real != 0 : (type == Type::integer || type == Type::boolean) && integer != 0;
  }
};

}  // namespace settle
