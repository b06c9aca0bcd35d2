#include "support/scratch.h"

#include <fstream>
#include <sstream>

#include "base/time.h"
#include "model/cell.h"
#include "sql/sqlite.h"

namespace settle::test {

Scratch::Scratch() {
  std::string name = std::filesystem::temp_directory_path() / "settle-test-XXXXXX";
  REQUIRE(mkdtemp(name.data()) != nullptr);
  path_ = name;
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

void Scratch::write(const std::string& name, std::string_view content) const {
  std::filesystem::create_directories((path_ / name).parent_path());
  std::ofstream(path_ / name, std::ios::binary) << content;
}

std::string Scratch::read(const std::string& name) const { return read_file(path_ / name); }

void Scratch::sql(const std::string& script, const std::string& database) const {
  sqlite::Database(path_ / database, sqlite::Database::Access::create, 30s)
      .execute("PRAGMA synchronous = OFF;" + script);
}

Strings Scratch::rows(const std::string& query, const std::string& database) const {
  sqlite::Database connection(path_ / database, sqlite::Database::Access::write, 30s);
  Strings rows;
  for (sqlite::Statement row = connection.prepare(query); row.step();) {
    std::string& text = rows.emplace_back();
    for (int column = 0; column < std::ssize(row.columns()); ++column)
      cell::append(column == 0 ? text : text += '|', row.value(column));
  }
  return rows;
}

std::string read_file(const std::filesystem::path& path) {
  std::ostringstream content;
  content << std::ifstream(path, std::ios::binary).rdbuf();
  return content.str();
}

std::string thrown_by(const std::function<void()>& work) {
  try {
    work();
  } catch (const std::exception& error) {
    return error.what();
  }
  return "nothing was thrown";
}

void until(const std::function<bool()>& condition) {
  const Duration end = system_clock().steady() + 30s;
  while (!condition()) {
    if (system_clock().steady() > end) FAIL("it did not come true in time");
    system_clock().sleep(2ms);
  }
}

}  // namespace settle::test
