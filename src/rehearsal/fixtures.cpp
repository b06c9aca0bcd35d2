#include "rehearsal/fixtures.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include <algorithm>
#include <set>

#include "base/strings.h"
#include "base/text_file.h"
#include "connectors/common/scratch/scratch_query.h"
#include "connectors/common/table_files/table_file.h"
#include "connectors/connector.h"
#include "model/cell.h"
#include "reading/query_specs.h"
#include "sql/user_sql.h"

namespace settle {
namespace {

namespace fs = std::filesystem;

/// What the project's queries, and their connections, say of the table that a file stands for.
struct Expected {
  Expected(const std::string& name, const Project& project) : settings{{name}} {
    for (const Definition& definition : project.definitions()) {
      if (!definition.reconciler) continue;
      add(spec_of(*definition.reconciler), *definition.reconciler->source);
      if (const auto& actual = definition.reconciler->actual)
        add(actual_spec_of(*definition.reconciler), *actual->source);
      for (const Lookup& lookup : definition.reconciler->lookups) add(spec_of(lookup), *lookup.source);
    }
  }

  void add(const QuerySpec& spec, const Connection& source) {
    Words own;
    own.add(spec);
    if (!own.has(settings.name) && spec.stand_in != settings.name) return;
    words.add(spec);
    query_types.insert(query_types.end(), spec.types.begin(), spec.types.end());
    query_keys.insert(query_keys.end(), spec.keys.begin(), spec.keys.end());
    const FixtureStyle style = connector_of(source).fixture_style(source);
    keeps_json_types &= style.keeps_json_types;
    for (const TableSettings& table : style.tables) {
      if (same_name(table.name, settings.name)) static_cast<TableSettings&>(settings) = table;
    }
  }

  FileTable settings;
  Words words;
  ColumnTypes query_types;
  std::vector<std::string> query_keys;
  bool keeps_json_types = true;
};

void load_table(sqlite::Database& database, const fs::path& path, const Project& project) {
  const Expected expected(path.stem(), project);
  ScratchTable table(database, expected.settings, path, expected.words);
  table.keeps_json_types = expected.keeps_json_types;
  table.query_types = expected.query_types;
  table.query_keys = expected.query_keys;
  read_table_file(path, expected.settings, table);
  table.finish();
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

sqlite::Database open_scratch(const fs::path& file) {
  sqlite::Database database(file, sqlite::Database::Access::create, 0s);
  database.execute("PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY");
  return database;
}

/// A dry run writes no file of the user's, whatever a script says.
void confine(sqlite::Database& database) { sqlite3_limit(database.handle(), SQLITE_LIMIT_ATTACHED, 0); }

/// Tables before scripts, so that a script can add views and indexes to them.
void load_folder(const fs::path& file, const fs::path& folder, const Project& project) {
  std::set<fs::path> paths;
  std::error_code failure;
  for (const auto& entry : fs::directory_iterator(folder, failure)) {
    if (entry.is_regular_file() && entry.path().filename().string().find_first_of(".~") != 0)
      paths.insert(entry.path());
  }
  if (failure) throw Error({folder}, "cannot be read: " + failure.message());
  sqlite::Database database = open_scratch(file);
  confine(database);
  std::set<std::string> loaded;
  for (const fs::path& path : paths) {
    try {
      if (!is_table_file(path)) continue;
      if (!loaded.insert(lower(path.stem().string())).second)
        throw Error({path}, "another file here is a table of the same name", "keep one");
      load_table(database, path, project);
    } catch (const Error& wrong) {  // Unlike a source, a fixture does not mend itself.
      throw Error(Fault::usage, wrong.what());
    } catch (const sqlite::Failure& wrong) {
      throw Error({path}, wrong.what());
    }
  }
  for (const fs::path& path : paths) {
    if (lower(path.extension().string()) == ".sql") load_script(database, {read_text(path, path), {path, 1}});
  }
}

class FixtureSource final : public Source {
 public:
  explicit FixtureSource(fs::path file) : file_(std::move(file)) {}

  std::string address() override { return "the fixtures"; }
  std::unique_ptr<Snapshot> open(const QuerySpec& spec) override {
    sqlite::Database database = open_scratch(file_);
    QuerySpec own = spec;
    if (database.prepare("SELECT 1 FROM sqlite_schema WHERE name = ?").with(spec.stand_in).step())
      own.sql = {"SELECT * FROM " + sqlite::quote_name(spec.stand_in), {spec.stand_in}};
    return scratch_snapshot(std::move(database), address(), own);
  }

 private:
  fs::path file_;
};

}  // namespace

void Fixtures::load(const fs::path& folder, const Project& project) {
  load_folder(file_of(""), folder, project);
  for (const auto& [name, connection] : project.connections()) {
    if (std::error_code ignored; !fs::is_directory(folder / name, ignored)) continue;
    load_folder(own_.try_emplace(name, scratch_.path() / fmt::format("{}.db", own_.size())).first->second,
                folder / name, project);
  }
}

fs::path Fixtures::file_of(const std::string& connection) const {
  return own_.contains(connection) ? own_.at(connection) : scratch_.path() / "shared.db";
}

sqlite::Database Fixtures::open_all() const {
  sqlite::Database database = open_scratch(file_of(""));
  for (const auto& [name, file] : own_) {
    const std::string path = file;
    database.prepare("ATTACH ? AS ?").with(path, name).run();
  }
  confine(database);
  return database;
}

void Fixtures::execute(const Setting& script) {
  sqlite::Database database = open_all();
  load_script(database, script);
}

std::vector<std::string> Fixtures::rows(const Setting& query) {
  sqlite::Database database = open_all();
  std::vector<std::string> rows;
  try {
    sqlite::Statement row = sqlite::prepare_user_sql(database, query, "`query`").statement;
    for (std::vector<std::string> values(row.columns().size()); row.step();) {
      for (int column = 0; std::string & value : values) {
        cell::append(value.erase(), row.value(column++));
        value = cell::plain(value);
      }
      rows.push_back(fmt::to_string(fmt::join(values, "|")));
    }
  } catch (const sqlite::Failure& failure) {
    throw Error(query.place, failure.what());
  }
  return rows;
}

std::unique_ptr<Source> Fixtures::source(const Environment& env, const Connection& connection) const {
  if (connection.traits.reads_ledger) return connector_of(connection).source(env, connection, {*tokens_});
  return std::make_unique<FixtureSource>(file_of(connection.name));
}

fs::path Fixtures::remote(const Reconciler& reconciler, const Project& project) const {
  const std::string& name = reconciler.remote->name;
  const auto reads_it = [&](const Definition& one) {
    return one.reconciler && std::ranges::count(one.reconciler->sources(), reconciler.remote) > 0;
  };
  if (!own_.contains(name) && std::ranges::none_of(project.definitions(), reads_it)) {
    throw Error(Fault::usage, fmt::format("no fixture stands in for the database '{}'", name),
                fmt::format("give the fixtures a folder {}/ with a .sql file that creates its tables", name));
  }
  return file_of(name);
}

}  // namespace settle
