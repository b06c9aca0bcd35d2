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

/// Titles have fewer fields than the table. A first column with no name is a row number.
size_t find_header(const std::vector<Row>& rows) {
  const std::span sample(rows.data(), std::min(rows.size(), sampled_rows));
  std::map<size_t, size_t> widths;
  for (const Row& row : sample) ++widths[row.fields.size()];
  const size_t usual =
      std::max_element(widths.rbegin(), widths.rend(), [](auto& a, auto& b) { return a.second < b.second; })->first;
  size_t fullest = 0;
  for (const Row& row : sample) fullest = std::max(fullest, std::min(row.filled(), usual));
  const auto header = std::ranges::find_if(sample, [&](const Row& row) {
    return row.filled() + (row.filled() > 1 && row.fields.front().empty() ? 1 : 0) >= fullest;
  });
  return static_cast<size_t>(header - sample.begin());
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

/// The number that `field` spells with this decimal mark, if SQLite can hold its every digit.
std::optional<std::string> as_number(std::string_view field, char mark) {
  std::string number(trim(field));
  const char grouping = mark == '.' ? ',' : '.';
  for (size_t at = std::min(number.find(mark), number.size()); at > 4 && number[at - 4] == grouping; at -= 4)
    number.erase(at - 4, 1);
  if (number.find(grouping) != std::string::npos) return std::nullopt;
  std::ranges::replace(number, mark, '.');
  // "1E5" is likelier a code than a number.
  const bool whole = number.find_first_of(".+-", 1) == std::string::npos;
  const bool exact = is_decimal(number) && (whole ? parse_number<int64_t>(number).has_value() : fits_real(number));
  return exact ? std::optional(number) : std::nullopt;
}

/// "1,234" is read as grouped only in a column that also shows the decimal mark.
bool holds_numbers(const Table& table, size_t column, char mark) {
  bool grouped = false;
  bool marked = false;
  for (const auto& row : table.rows) {
    const std::string& field = row[column];
    if (!trim(field).empty() && !as_number(field, mark)) return false;
    grouped |= field.find(mark == '.' ? ',' : '.') != std::string::npos;
    marked |= field.find(mark) != std::string::npos;
  }
  return marked || !grouped;
}

void make_cells(Table& table, size_t column, char separator) {
  char mark = holds_numbers(table, column, '.') ? '.' : '\0';
  if (mark == '\0' && separator != ',' && holds_numbers(table, column, ',')) mark = ',';
  for (auto& row : table.rows) {
    std::string& field = row[column];
    if (mark != '\0') {
      field = as_number(field, mark).value_or(std::string(cell::null));
    } else {
      field = field.empty() ? std::string(cell::null) : json::quote(field);
    }
  }
}

std::vector<std::string> column_names(const Row& header, const std::string& file) {
  std::vector<std::string> names;
  for (const std::string& field : header.fields) names.emplace_back(trim(field));
  while (names.back().empty()) names.pop_back();
  std::set<std::string> taken;
  for (std::string& name : names) {
    if (name.empty()) name = fmt::format("column_{}", taken.size() + 1);
    if (!taken.insert(lower(name)).second)
      throw Error({file, header.line}, fmt::format("the header has '{}' twice", name));
  }
  return names;
}

}  // namespace

Table parse_csv(std::string_view text, const std::string& file) {
  const Dialect dialect = find_dialect(text);
  Rows all(text, dialect, std::string_view::npos);
  if (all.malformed_line != 0) {
    throw Error({file, all.malformed_line}, "a quote in this row is never closed, or stands inside a field",
                "put the whole field in quotes, and double each quote within it");
  }
  if (all.rows.empty()) throw Error({file}, "has no header row");
  const size_t header = find_header(all.rows);
  Table table{.columns = column_names(all.rows[header], file)};
  for (Row& row : std::span(all.rows).subspan(header + 1)) {
    while (row.fields.size() > table.columns.size() && trim(row.fields.back()).empty()) row.fields.pop_back();
    if (row.fields.size() != table.columns.size()) {
      throw Error({file, row.line},
                  fmt::format("this row has {}, and the header on line {} has {}",
                              counted(std::ssize(row.fields), "field"), all.rows[header].line, table.columns.size()));
    }
    table.rows.push_back(std::move(row.fields));
  }
  for (size_t column = 0; column < table.columns.size(); ++column) make_cells(table, column, dialect.separator);
  return table;
}

}  // namespace settle
