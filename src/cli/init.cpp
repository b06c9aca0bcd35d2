#include <fmt/format.h>

#include <fstream>

#include "base/embedded.h"
#include "cli/commands.h"
#include "cli/json_output.h"
#include "cli/session.h"
#include "sql/sqlite.h"

namespace settle {
namespace {

namespace fs = std::filesystem;

/// What each file of the starter project is made from. The settings come last, since they mark a project.
constexpr std::array<std::pair<std::string_view, std::string_view>, 4> starter{
    {{"sample-shop.db", "samples/shop.sql"},
     {"sample-accounts.db", "samples/accounts.sql"},
     {"reconcilers/orders.toml", "reconcilers/orders.toml"},
     {Project::file_name, "samples/starter.toml"}}};

void make_file(const fs::path& path, std::string_view origin) {
  const std::string content(std::ranges::find(embedded_files(), origin, &EmbeddedFile::path)->content);
  try {
    fs::create_directories(path.parent_path());
    if (origin.ends_with(".sql")) return sqlite::Database(path, sqlite::Database::Access::create, 0s).execute(content);
    std::ofstream file(path);
    if (!(file << content).flush()) throw std::runtime_error(system_message());
  } catch (const std::runtime_error& failure) {
    throw Error(Fault::usage, fmt::format("cannot write {}: {}", path.string(), failure.what()));
  }
}

int init(const Arguments& arguments, Console& console) {
  const fs::path folder = arguments.folder();
  std::vector<std::string> created;
  const bool is_new = !fs::exists(folder / Project::file_name);
  for (const auto& [name, origin] : starter) {
    if (!is_new || fs::exists(folder / name)) continue;
    make_file(folder / name, origin);
    created.emplace_back(name);
  }
  const Project project(folder);
  if (create_ledger(project)) created.push_back(project.ledger().text);
  if (arguments.has("json")) {
    console.print(JsonObject().texts("created", created).line());
    return 0;
  }
  for (const std::string& name : created) console.print(fmt::format("created {}\n", name));
  if (created.empty()) console.print(fmt::format("the ledger {} exists, and is unchanged\n", project.ledger().text));
  if (is_new)
    console.print(
        "This project copies sample orders into a sample accounts database. Try `settle plan`, then `settle run`.\n");
  return 0;
}

}  // namespace

Command init_command() {
  return {"init",
          "",
          "Create the ledger, and a starter project where there is none",
          {},
          "  settle init\n  settle -C /srv/sync init\n",
          init};
}

}  // namespace settle
