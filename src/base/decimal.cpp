#include "base/decimal.h"

#include <array>
#include <cmath>

#include "base/strings.h"

namespace settle {
namespace {

size_t skip_digits(std::string_view& text) {
  size_t count = 0;
  while (count < text.size() && is_digit(text[count])) ++count;
  text.remove_prefix(count);
  return count;
}

bool skip_one_of(std::string_view& text, std::string_view letters) {
  if (text.empty() || letters.find(text.front()) == std::string_view::npos) return false;
  text.remove_prefix(1);
  return true;
}

}  // namespace

bool is_decimal(std::string_view text) {
  skip_one_of(text, "-");
  if (!skip_one_of(text, "0") && skip_digits(text) == 0) return false;
  if (skip_one_of(text, ".") && skip_digits(text) == 0) return false;
  if (skip_one_of(text, "eE")) {
    skip_one_of(text, "+-");
    if (skip_digits(text) == 0) return false;
  }
  return text.empty();
}

std::string canonical_decimal(std::string_view number) {
  std::string_view rest = number;
  const bool negative = skip_one_of(rest, "-");
  int point = 0;
  if (const size_t mark = rest.find_first_of("eE"); mark != std::string_view::npos) {
    std::string_view power = rest.substr(mark + 1);
    skip_one_of(power, "+");
    constexpr int widest = 1000;  // Past any double, and a bound on the zeros written below.
    point = parse_number<int>(power).value_or(widest + 1);
    if (point > widest || point < -widest) return std::string(number);
    rest = rest.substr(0, mark);
  }
  const size_t whole = std::min(rest.find('.'), rest.size());
  std::string digits(rest);
  digits.erase(whole, 1);
  const size_t zeros = digits.find_first_not_of('0');
  if (zeros == std::string::npos) return "0";
  digits = digits.substr(zeros, digits.find_last_not_of('0') + 1 - zeros);
  point += static_cast<int>(whole) - static_cast<int>(zeros);
  if (point <= 0) {
    digits.insert(0, "0." + std::string(static_cast<size_t>(-point), '0'));
  } else if (point < std::ssize(digits)) {
    digits.insert(static_cast<size_t>(point), ".");
  } else {
    digits.resize(static_cast<size_t>(point), '0');
  }
  return negative ? "-" + digits : digits;
}

void append_real(std::string& out, double real) {
  // The range in which JavaScript, and so most readers of JSON, write no exponent.
  const bool plain = real == 0 || (std::abs(real) >= 1e-6 && std::abs(real) < 1e21);
  std::array<char, 40> text{};
  const auto format = plain ? std::chars_format::fixed : std::chars_format::scientific;
  out.append(text.data(), std::to_chars(text.begin(), text.end(), real == 0 ? 0.0 : real, format).ptr);
}

bool fits_real(std::string_view number) {
  const auto real = parse_number<double>(number);
  if (!real) return false;
  std::string back;
  append_real(back, *real);
  return back == number || canonical_decimal(back) == canonical_decimal(number);
}

}  // namespace settle
