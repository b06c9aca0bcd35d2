#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace settle {

/// A file's rows, each with a cell (model/cell.h) for every column.
struct Table {
  std::vector<std::string> columns;
  std::vector<std::vector<std::string>> rows;
};

// `file` names the text in errors.

/// Separated by commas, semicolons or tabs, with any titles above the header and any blank rows.
/// `expected` are names in lower case that the header is likely to hold.
Table parse_csv(std::string_view text, const std::string& file, const std::set<std::string>& expected);
/// An array of objects.
Table parse_json_rows(std::string_view text, const std::string& file);
/// An object on each line.
Table parse_json_lines(std::string_view text, const std::string& file);

}  // namespace settle
