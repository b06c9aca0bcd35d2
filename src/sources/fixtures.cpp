#include "sources/fixtures.h"

#include <fmt/format.h>
#include <re2/re2.h>
#include <sqlite3.h>

#include <algorithm>
#include <set>

#include "base/files.h"
#include "base/strings.h"
#include "model/cell.h"
#include "sources/sqlite_source.h"
#include "text/table_file.h"

namespace settle {
namespace {

namespace fs = std::filesystem;

using Words = std::set<std::string>;

/// The names that a reconciler may be looking for, in lower case.
Words words_of(const Reconciler& reconciler) {
  static const RE2 token(R"re('[^']*'|"([^"]*)"|([\pL_][\pL\pN_]*))re");
  const std::string text = lower(reconciler.desired.text);
  Words words;
  re2::StringPiece rest(text);
  for (std::string quoted, bare; RE2::FindAndConsume(&rest, token, &quoted, &bare);) words.insert(quoted + bare);
  words.erase("");
  for (const Setting& column : reconciler.key) words.insert(lower(column.text));
  return words;
}

std::optional<Table> read_table(const fs::path& path, Words words) {
  const std::string format = lower(path.extension().string());
  // A title is likely to hold the table's name, and a table that the query does not name has other columns.
  if (words.erase(lower(path.stem().string())) == 0 && path.stem().extension() != ".desired") words.clear();
  if (format == ".csv" || format == ".tsv") return parse_csv(read_text(path, path), path, words);
  if (format == ".json") return parse_json_rows(read_text(path, path), path);
  if (format == ".jsonl") return parse_json_lines(read_text(path, path), path);
  return std::nullopt;
}

void load_table(sqlite::Database& database, const fs::path& path, const Table& table) {
  if (table.columns.empty())
    throw Error({path}, "has no rows to take the columns from",
                "for an empty table, use a CSV file with only a header");
  std::vector<std::string> columns;
  std::ranges::transform(table.columns, std::back_inserter(columns), sqlite::quote_name);
  const std::string name = sqlite::quote_name(path.stem().string());
  database.execute(fmt::format("CREATE TABLE {} ({})", name, fmt::join(columns, ", ")));
  sqlite::Statement insert = database.prepare(
      fmt::format("INSERT INTO {} VALUES ({})", name, fmt::join(std::vector(columns.size(), '?'), ",")));
  std::vector<std::string> scratch(columns.size());
  for (const auto& row : table.rows) {
    for (size_t column = 0; column < row.size(); ++column) {
      const Value value = cell::value(row[column], scratch[column]);
      insert.bind(static_cast<int>(column) + 1, value.type == Type::decimal ? cell::number(value.text) : value);
    }
    insert.run();
  }
}

void load_script(sqlite::Database& database, const Setting& script) {
  size_t start = 0;
  try {
    for (size_t consumed = 0; start < script.text.size(); start += consumed) {
      start = std::min(script.text.find_first_not_of(" \t\r\n", start), script.text.size());
      if (auto statement = database.prepare(std::string_view(script.text).substr(start), &consumed)) statement.run();
    }
  } catch (const sqlite::Failure& failure) {
    throw Error(script.place_of(start + static_cast<size_t>(std::max(failure.offset, 0))), failure.what());
  }
  if (database.in_transaction()) database.execute("COMMIT");
}

/// Tables before scripts, so that a script can add views and indexes to them.
sqlite::Database load(const std::set<fs::path>& files, const Words& words) {
  auto database = sqlite::Database::in_memory();
  sqlite3_limit(database.handle(), SQLITE_LIMIT_ATTACHED, 0);  // A dry run writes no file, whatever a script says.
  for (const fs::path& path : files) {
    try {
      if (const auto table = read_table(path, words)) load_table(database, path, *table);
    } catch (const sqlite::Failure& failure) {
      throw Error({path}, failure.what());
    }
  }
  for (const fs::path& path : files) {
    if (lower(path.extension().string()) == ".sql") load_script(database, {read_text(path, path), {path, 1}});
  }
  return database;
}

class FixtureSource final : public Source {
 public:
  FixtureSource(const fs::path& folder, const Reconciler& reconciler)
      : tables_(fmt::format("the fixtures in {}", folder.string()),
                [this, words = words_of(reconciler)] { return load(files_, words); }) {
    std::error_code failure;
    for (const auto& entry : fs::directory_iterator(folder, failure)) {
      const fs::path& path = entry.path();
      if (!entry.is_regular_file() || path.filename().string().starts_with('.')) continue;
      files_.insert(path);
      if (path.stem() == reconciler.name + ".desired")
        stand_in_ = {"SELECT * FROM " + sqlite::quote_name(path.stem().string()), {path}};
    }
    if (failure)
      throw Error(Fault::usage, fmt::format("cannot read the fixtures in {}: {}", folder.string(), failure.message()));
  }

  std::string address() override { return tables_.address(); }
  std::unique_ptr<Query> open(const Setting& desired, std::function<bool()> stop) override {
    return tables_.open(stand_in_.empty() ? desired : stand_in_, std::move(stop));
  }

 private:
  std::set<fs::path> files_;
  Setting stand_in_;
  SqliteSource tables_;
};

}  // namespace

std::unique_ptr<Source> fixture_source(const fs::path& folder, const Reconciler& reconciler) {
  return std::make_unique<FixtureSource>(folder, reconciler);
}

}  // namespace settle
