#include <csv.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "base/decimal.h"
#include "base/error.h"
#include "base/json.h"
#include "base/strings.h"
#include "model/cell.h"
#include "text/table_file.h"

namespace settle {
namespace {

constexpr size_t sampled_rows = 50;

struct Row {
  int line = 0;
  std::vector<std::string> fields;

  [[nodiscard]] size_t filled() const {
    return static_cast<size_t>(
        std::ranges::count_if(fields, [](const std::string& field) { return !trim(field).empty(); }));
  }
};

struct Dialect {
  char separator = ',';
  bool padded = false;  ///< Typed with a space after each separator.
};

/// The rows that are not blank, up to the first that is malformed.
class Rows {
 public:
  Rows(std::string_view text, Dialect dialect, size_t most) {
    csv_parser parser{};
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI);
    csv_set_delim(&parser, static_cast<unsigned char>(dialect.separator));
    csv_set_space_func(
        &parser,
        dialect.padded ? +[](unsigned char byte) { return byte == ' ' ? 1 : 0; } : +[](unsigned char) { return 0; });
    bool sound = true;
    while (sound && !text.empty() && rows.size() < most) {
      size_t size = std::min(text.find_first_of("\r\n"), text.size() - 1) + 1;
      if (text.substr(size - 1, 2) == "\r\n") ++size;
      ++line_;
      if (current_.line == 0 && !trim(text.substr(0, size)).empty()) current_.line = line_;
      sound = csv_parse(&parser, text.data(), size, end_field, end_row, this) == size;
      text.remove_prefix(size);
    }
    if (!sound || (text.empty() && csv_fini(&parser, end_field, end_row, this) != 0)) malformed_line = current_.line;
    csv_free(&parser);
  }

  std::vector<Row> rows;
  int malformed_line = 0;

 private:
  static void end_field(void* bytes, size_t size, void* self) {
    static_cast<Rows*>(self)->current_.fields.emplace_back(size == 0 ? "" : static_cast<const char*>(bytes), size);
  }
  static void end_row(int /*terminator*/, void* self) {
    Row row = std::exchange(static_cast<Rows*>(self)->current_, {});
    if (row.filled() > 0) static_cast<Rows*>(self)->rows.push_back(std::move(row));
  }

  Row current_;
  int line_ = 0;
};

/// The header is the row with most of the expected names. Failing that, titles have fewer fields than
/// the table, and data has numbers where a header has none.
size_t find_header(const std::vector<Row>& rows, const std::set<std::string>& expected = {}) {
  const std::span sample(rows.data(), std::min(rows.size(), sampled_rows));
  std::map<size_t, size_t> widths;
  for (const Row& row : sample) ++widths[row.fields.size()];
  const size_t usual =
      std::max_element(widths.rbegin(), widths.rend(), [](auto& a, auto& b) { return a.second < b.second; })->first;
  const auto has_number = [](const Row& row) {
    return std::ranges::any_of(row.fields, [](const std::string& field) { return is_decimal(trim(field)); });
  };
  const auto merit = [&](const Row& row) {
    const auto named = std::ranges::count_if(
        row.fields, [&](const std::string& field) { return expected.contains(lower(trim(field))); });
    const bool above_data = std::none_of(
        sample.data(), &row, [&](const Row& above) { return above.filled() >= usual && has_number(above); });
    const bool wide = 2 * row.filled() > usual;
    return std::tuple(named, wide && !has_number(row) && (above_data || &row == sample.data() + 1),
                      std::min(row.filled(), usual));
  };
  return static_cast<size_t>(std::ranges::max_element(sample, {}, merit) - sample.begin());
}

/// The dialect under which most rows are as wide as the header. A comma is the likeliest to be data.
Dialect find_dialect(std::string_view text) {
  Dialect best;
  size_t best_score = 0;
  for (const char separator : {'\t', ';', ','}) {
    const std::vector<Row> rows = Rows(text, {separator, true}, sampled_rows).rows;
    if (rows.empty()) continue;
    const size_t width = rows[find_header(rows)].fields.size();
    const auto score =
        static_cast<size_t>(std::ranges::count(rows, width, [](const Row& row) { return row.fields.size(); }));
    if (width > 1 && score > best_score) {
      best.separator = separator;
      best_score = score;
    }
  }
  const Rows exact(text, best, sampled_rows);
  if (exact.rows.empty()) return {best.separator, true};
  const auto& names = exact.rows[find_header(exact.rows)].fields;
  const auto spaced = [](const std::string& name) { return name.starts_with(' '); };
  best.padded = names.size() > 1 && !spaced(names.front()) && std::all_of(names.begin() + 1, names.end(), spaced);
  return best;
}

char grouping_for(char mark) { return mark == '.' ? ',' : '.'; }

/// The number that `field` spells with this decimal mark, if SQLite can hold its every digit.
std::optional<std::string> as_number(std::string_view field, char mark) {
  std::string number(trim(field));
  const char grouping = grouping_for(mark);
  for (const char* space : {"\u00A0", "\u202F"}) replace_all(number, space, {&grouping, 1});
  size_t lead = std::min(number.find(mark), number.size());
  const size_t digits = lead;
  for (; lead > 4 && number[lead - 4] == grouping; lead -= 4) number.erase(lead - 4, 1);
  const bool badly_grouped = lead < digits && lead > (number.starts_with('-') ? 4 : 3);
  if (badly_grouped || number.find(grouping) != std::string::npos) return std::nullopt;
  std::ranges::replace(number, mark, '.');
  // "1E5" is likelier a code than a number.
  const bool whole = number.find_first_of(".+-", 1) == std::string::npos;
  const bool exact = is_decimal(number) && (whole ? parse_number<int64_t>(number).has_value() : fits_real(number));
  return exact ? std::optional(number) : std::nullopt;
}

/// The decimal marks under which all of a column is numbers, with any value that has a mark or a grouping.
struct Readings {
  std::string marks;
  const Row* example = nullptr;
  bool shows_mark = false;  ///< There is one reading, and not just by its groups of thousands.

  Readings(std::span<const Row> rows, size_t column) {
    for (const char mark : {'.', ','}) {
      const auto fits = [&](const Row& row) {
        return trim(row.fields[column]).empty() || as_number(row.fields[column], mark);
      };
      if (std::ranges::all_of(rows, fits)) marks += mark;
    }
    const auto marked = std::ranges::find_if(
        rows, [&](const Row& row) { return row.fields[column].find_first_of(".,") != std::string::npos; });
    if (marked != rows.end()) example = &*marked;
    shows_mark = marks.size() == 1 && std::ranges::any_of(rows, [&](const Row& row) {
                   return row.fields[column].find(marks) != std::string::npos;
                 });
  }
};

/// The decimal mark of each column, or 0 for text. "1.234" can be read both ways, and follows the other columns.
std::string decimal_marks(std::span<const Row> rows, const Table& table, char separator, const std::string& file) {
  std::vector<Readings> columns;
  std::set<char> shown;
  while (columns.size() < table.columns.size()) {
    const Readings& column = columns.emplace_back(rows, columns.size());
    if (column.shows_mark && (separator != ',' || column.marks == ".")) shown.insert(column.marks.front());
  }
  std::string marks;
  for (const auto& [possible, example, shows_mark] : columns) {
    const size_t column = marks.size();
    const bool comma = example != nullptr && example->fields[column].find(',') != std::string::npos;
    const bool only_dotted =
        possible.size() == 1 && !shows_mark && !shown.contains(possible.front());  // 192.168.100.200
    if (possible.empty() || only_dotted || (separator == ',' && (possible == "," || (comma && shown.empty())))) {
      marks += '\0';
    } else if (possible.size() == 1 || example == nullptr) {
      marks += possible.front();
    } else if (shown.size() == 1) {
      marks += *shown.begin();
    } else if (separator == ';' ? comma : !comma) {
      marks += comma ? ',' : '.';
    } else {
      throw Error(
          {file, example->line},
          fmt::format("'{}' in the column {} may have decimals or thousands, and no other value tells which",
                      trim(example->fields[column]), table.columns[column]),
          fmt::format("save it without thousands separators, and with a decimal {}", comma ? "point" : "comma"));
    }
  }
  return marks;
}

void make_cell(std::string& field, char mark) {
  if (mark != '\0') {
    field = as_number(field, mark).value_or(std::string(cell::null));
  } else {
    field = field.empty() ? std::string(cell::null) : json::quote(field);
  }
}

/// A last column with no name counts only if it holds something.
std::vector<std::string> column_names(const Row& header, std::span<const Row> rows, const std::string& file) {
  std::vector<std::string> names;
  for (const std::string& field : header.fields) names.emplace_back(trim(field));
  const auto uses_last = [&](const Row& row) {
    return row.fields.size() >= names.size() && !trim(row.fields[names.size() - 1]).empty();
  };
  while (names.back().empty() && std::ranges::none_of(rows, uses_last)) names.pop_back();
  std::set<std::string> taken;
  for (std::string& name : names) {
    if (name.empty()) name = fmt::format("column_{}", taken.size() + 1);
    if (!taken.insert(lower(name)).second)
      throw Error({file, header.line}, fmt::format("the header has '{}' twice", name));
  }
  return names;
}

}  // namespace

Table parse_csv(std::string_view text, const std::string& file, const std::set<std::string>& expected) {
  const Dialect dialect = find_dialect(text);
  Rows all(text, dialect, std::string_view::npos);
  if (all.malformed_line != 0) {
    throw Error({file, all.malformed_line}, "a quote in this row is never closed, or stands inside a field",
                "put the whole field in quotes, and double each quote within it");
  }
  if (all.rows.empty()) throw Error({file}, "has no header row");
  const size_t header = find_header(all.rows, expected);
  const std::span rows = std::span(all.rows).subspan(header + 1);
  Table table{.columns = column_names(all.rows[header], rows, file)};
  for (Row& row : rows) {
    while (row.fields.size() > table.columns.size() && trim(row.fields.back()).empty()) row.fields.pop_back();
    if (row.fields.size() != table.columns.size()) {
      throw Error({file, row.line},
                  fmt::format("this row has {}, and the header on line {} has {}",
                              counted(std::ssize(row.fields), "field"), all.rows[header].line, table.columns.size()));
    }
  }
  const std::string marks = decimal_marks(rows, table, dialect.separator, file);
  for (Row& row : rows) {
    for (size_t column = 0; column < marks.size(); ++column) make_cell(row.fields[column], marks[column]);
    table.rows.push_back(std::move(row.fields));
  }
  return table;
}

}  // namespace settle
