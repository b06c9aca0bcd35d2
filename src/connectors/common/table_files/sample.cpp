#include <algorithm>
#include <map>

#include "base/decimal.h"
#include "base/strings.h"
#include "connectors/common/table_files/sheet.h"
#include "model/cell.h"

namespace settle {
namespace {

size_t filled(const Sample::Row& row) {
  return static_cast<size_t>(
      std::ranges::count_if(row.fields, [](const std::string& field) { return !trim(field).empty(); }));
}

bool has_number(const Sample::Row& row) {
  return std::ranges::any_of(row.fields, [](const std::string& field) { return is_decimal(trim(field)); });
}

}  // namespace

bool is_blank(const Value& cell) { return cell.is_null() || (cell.type == Type::text && trim(cell.text).empty()); }

bool Sample::add(int64_t line, std::span<const Value> cells) {
  if (std::ranges::all_of(cells, is_blank)) return true;
  Row& row = rows.emplace_back(Row{line});
  for (const Value& cell : cells)
    row.fields.push_back(cell.type == Type::text || cell.is_null() ? std::string(cell.text) : cell::canonical_of(cell));
  return rows.size() < most_rows;
}

const Sample::Row& Sample::header(const Words* words, std::string_view table) const {
  std::map<size_t, size_t> widths;
  for (const Row& row : rows) ++widths[row.fields.size()];
  const size_t usual =
      std::max_element(widths.rbegin(), widths.rend(), [](auto& a, auto& b) { return a.second < b.second; })->first;
  // A title is likely to hold the table's name, and a number in the query is not a name.
  const auto is_named = [&](const std::string& field) {
    return words != nullptr && !words->spelling(field).empty() && !same_name(trim(field), table) &&
           !is_decimal(trim(field));
  };
  const auto merit = [&](const Row& row) {
    const bool above_data =
        std::none_of(rows.data(), &row, [&](const Row& above) { return filled(above) >= usual && has_number(above); });
    const bool wide = 2 * filled(row) > usual;
    const bool near_top = above_data || &row == rows.data() + 1;
    const auto index = static_cast<size_t>(&row - rows.data());
    const bool amid_table = usual > 1 && index >= 2 && rows[index - 2].line + 2 == row.line &&
                            std::min(filled(rows[index - 2]), filled(rows[index - 1])) >= usual &&
                            !has_number(rows[index - 2]) && index + 1 < rows.size() && !has_number(rows[index + 1]);
    const bool set_apart = index + 1 < rows.size() && rows[index + 1].line > row.line + 1;
    return std::tuple((near_top || !has_number(row)) && !amid_table ? std::ranges::count_if(row.fields, is_named) : 0,
                      wide && !has_number(row) && near_top, std::min(filled(row), usual),
                      index > 0 || !set_apart || std::ranges::none_of(row.fields, is_named));
  };
  return *std::ranges::max_element(rows, {}, merit);
}

}  // namespace settle
