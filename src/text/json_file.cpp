#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/json.h"
#include "base/strings.h"
#include "model/cell.h"
#include "text/table_file.h"

namespace settle {
namespace {

/// Makes a column of every member that any object has.
class TableBuilder {
 public:
  void add(std::string_view object, const Place& place) {
    if (!object.starts_with('{')) {
      throw Error(place, fmt::format("row {} is not an object", table_.rows.size() + 1),
                  R"(write each row as {"column": value})");
    }
    auto& row = table_.rows.emplace_back();
    for (json::Child& member : json::children(object)) {
      const std::string name(trim(member.name));
      const auto [column, added] = columns_.try_emplace(lower(name), table_.columns.size());
      if (added) table_.columns.push_back(name);
      row.resize(std::max(row.size(), column->second + 1));
      if (!row[column->second].empty())
        throw Error(place, fmt::format("row {} has '{}' twice", table_.rows.size(), name));
      row[column->second] = std::move(member.text);
    }
  }

  Table finish() {
    for (auto& row : table_.rows) {
      row.resize(table_.columns.size());
      std::ranges::replace(row, "", cell::null);
    }
    return std::move(table_);
  }

 private:
  Table table_;
  std::map<std::string, size_t> columns_;
};

}  // namespace

Table parse_json_rows(std::string_view text, const std::string& file) {
  TableBuilder builder;
  try {
    const auto rows = json::children(text);
    if (!trim(text).starts_with('[')) throw Error({file}, "is not a JSON array", R"(write [{"column": value}, …])");
    for (const json::Child& row : rows) builder.add(row.text, {file});
  } catch (const json::Invalid& invalid) {
    throw Error({file}, fmt::format("is not valid JSON: {}", invalid.what()));
  }
  return builder.finish();
}

Table parse_json_lines(std::string_view text, const std::string& file) {
  TableBuilder builder;
  Place place{file};
  try {
    for (const std::string_view line : split(text, '\n')) {
      ++place.line;
      if (!trim(line).empty()) builder.add(trim(line), place);
    }
  } catch (const json::Invalid& invalid) {
    throw Error(place, fmt::format("this line is not valid JSON: {}", invalid.what()));
  }
  return builder.finish();
}

}  // namespace settle
