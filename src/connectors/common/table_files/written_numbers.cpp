#include "connectors/common/table_files/written_numbers.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/decimal.h"
#include "base/strings.h"
#include "model/cell.h"

namespace settle {
namespace {

constexpr std::string_view both_marks = ".,";

/// Whether `field` is a number with this decimal mark, which `number` then spells as JSON would.
bool respell(std::string_view field, char mark, std::string& number) {
  const char grouping = mark == '.' ? ',' : '.';
  number = field;
  for (const char* space : {"\u00A0", "\u202F"}) replace_all(number, space, {&grouping, 1});
  size_t lead = std::min(number.find(mark), number.size());
  const size_t digits = lead;
  for (; lead > 4 && number[lead - 4] == grouping; lead -= 4) number.erase(lead - 4, 1);
  const bool badly_grouped = lead < digits && lead > (number.starts_with('-') ? 4 : 3);
  if (badly_grouped || number.find(grouping) != std::string::npos) return false;
  std::ranges::replace(number, mark, '.');
  return is_decimal(number);
}

/// Whether SQLite can hold its every digit. "1E5" is likelier a code than a number.
bool is_exact(std::string_view number) {
  const bool whole = number.find_first_of(".+-", 1) == std::string_view::npos;
  return whole ? parse_number<int64_t>(number).has_value() : fits_real(number);
}

}  // namespace

WrittenNumbers::WrittenNumbers(const std::vector<std::string>& names, char separator, ScratchTable& table)
    : separator_(separator), table_(table) {
  for (const std::string& name : names) {
    const auto type = table.type_of(name);
    const bool declared = type == ColumnType::integer || type == ColumnType::decimal;
    columns_.push_back(
        {.name = name, .declared = declared, .is_key = !type && table.is_key(name), .is_text = type && !declared});
  }
}

std::string WrittenNumbers::Column::possible() const {
  return fmt::format("{}{}", marks[0].fits_all && !is_text ? "." : "", marks[1].fits_all && !is_text ? "," : "");
}

bool WrittenNumbers::Column::shows_mark() const {
  return possible().size() == 1 && marks.at(both_marks.find(possible())).shown;
}

void WrittenNumbers::read(int64_t line, std::span<Value> cells) {
  for (size_t index = 0; index < cells.size(); ++index) {
    Column& column = columns_[index];
    if (!column.decided && !cells[index].is_null()) count(column, trim(cells[index].text));
    if (column.is_text || column.decided == '\0' || cells[index].is_null()) {
      column.gave_text |= !cells[index].is_null();
    } else {
      cells[index] = read(column, line, cells[index]);
    }
  }
}

void WrittenNumbers::count(Column& column, std::string_view field) {
  if (field.empty()) return;
  ++column.values;
  if (!is_digit(field.back())) return;
  if (is_decimal(field) && field.find('.') == std::string_view::npos) {
    ++column.plain;
  } else if (is_digit(field.front()) || field.front() == '-') {
    const bool point = respell(field, '.', column.scratch);
    const bool comma = respell(field, ',', column.scratch);
    if (point || comma) ++(point && comma ? column.plain : column.marks.at(comma ? 1 : 0).only);
  }
}

/// One "on request" among the prices must spoil its own record, and not turn every other price into text.
bool WrittenNumbers::keep_as_numbers(Column& column) {
  constexpr int64_t numbers_for_each_stray = 10;
  const size_t mark = separator_ != ',' && column.marks[1].only > column.marks[0].only ? 1 : 0;
  const int64_t numbers = column.plain + column.marks.at(mark).only;
  const int64_t strays = column.values - numbers;
  if (column.is_key || column.marks.at(mark).only <= strays || strays == 0 ||
      numbers < numbers_for_each_stray * strays || table_.type_of(column.name) || !table_.take_as_numbers(column.name))
    return false;
  column = {.name = column.name, .declared = true, .decided = both_marks[mark]};
  return true;
}

Value WrittenNumbers::read(Column& column, int64_t line, const Value& cell) const {
  const std::string_view field = trim(cell.text);
  const auto integer = parse_number<int64_t>(field);
  if (field.empty() || (integer && is_decimal(field))) {
    column.gave_number = true;
    return integer ? Value::of_integer(*integer) : Value{};
  }
  if (column.is_key) {
    column.is_text = column.gave_text = true;
    return cell;
  }
  std::array<bool, 2> fits{};
  for (size_t mark = 0; mark < 2; ++mark)
    fits.at(mark) = (column.declared || column.marks.at(mark).fits_all) &&
                    respell(field, both_marks[mark], column.scratch) && (column.declared || is_exact(column.scratch));
  if (column.declared && !fits[0] && !fits[1]) return cell;
  for (size_t mark = 0; mark < 2; ++mark) {
    column.marks.at(mark).fits_all &= fits.at(mark);
    column.marks.at(mark).shown |= field.find(both_marks[mark]) != std::string_view::npos;
  }
  if (column.example.empty() && field.find_first_of(both_marks) != std::string_view::npos) {
    column.example = field;
    column.example_line = line;
  }
  column.is_text = !column.declared && !column.marks[0].fits_all && !column.marks[1].fits_all;
  const char likely = column.marks[1].fits_all && (separator_ == ';' || !column.marks[0].fits_all) ? ',' : '.';
  const char mark = column.decided.value_or(likely);
  if (column.is_text || !respell(field, mark, column.scratch)) {
    column.gave_text = true;
    return cell;
  }
  column.gave_number = column.marks.at(both_marks.find(mark)).used = true;
  return column.declared ? Value::of_text(column.scratch, Type::decimal) : cell::number(column.scratch);
}

/// "1.234" can be read both ways, and follows the other columns.
char WrittenNumbers::decide(const Column& column, std::string_view shown) const {
  const std::string possible = column.possible();
  const bool comma = column.example.find(',') != std::string::npos;
  const bool only_grouped = possible.size() == 1 && !column.shows_mark() &&
                            shown.find(possible) == std::string_view::npos;  // 192.168.100.200
  if (!column.declared &&
      (possible.empty() || only_grouped || (separator_ == ',' && (possible == "," || (comma && shown.empty())))))
    return '\0';
  if (possible.size() == 1 || (column.example.empty() && !possible.empty())) return possible.front();
  if (shown.size() == 1) return shown.front();
  if (!possible.empty() && (separator_ == ';' ? comma : !comma)) return comma ? ',' : '.';
  throw Error({table_.shown(), static_cast<int>(column.example_line)},
              fmt::format("'{}' in the column {} may have decimals or thousands, and no other value tells which",
                          column.example, column.name),
              fmt::format("save it without thousands separators, and with a decimal {}", comma ? "point" : "comma"));
}

bool WrittenNumbers::settle() {
  std::string shown;
  for (const Column& column : columns_) {
    const std::string possible = column.possible();
    if (column.shows_mark() && (separator_ != ',' || possible == ".") && shown.find(possible) == std::string::npos)
      shown += possible;
  }
  bool right = true;
  for (Column& column : columns_) {
    if (column.decided) continue;
    const char mark = *(column.decided = decide(column, shown));
    right &= mark == '\0' ? !column.gave_number : !column.gave_text && !column.marks.at(mark == '.' ? 1 : 0).used;
    if (mark == '\0' && keep_as_numbers(column)) right = false;
  }
  return right;
}

}  // namespace settle
