#include <fmt/format.h>

#include <fstream>

#include "base/embedded.h"
#include "base/strings.h"
#include "cli/commands.h"
#include "cli/json_output.h"
#include "cli/session.h"
#include "connectors/registry.h"
#include "sql/sqlite.h"

namespace settle {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view starter = "orders";

/// A recipe NAME is the project in samples/NAME, with the definitions in reconcilers/NAME.
std::vector<std::string> recipe_names() {
  std::vector<std::string> names;
  for (const auto& [path, content] : embedded_files()) {
    const auto parts = split(path, '/');
    if (parts.size() == 3 && parts[0] == "samples" && parts[2] == Project::file_name) names.emplace_back(parts[1]);
  }
  return names;
}

struct NewFile {
  std::string name;
  std::string content;
  bool is_database = false;  ///< `content` is the script that makes it.
};

/// The settings come last, since they mark a project.
std::vector<NewFile> files_of(const std::string& recipe) {
  const std::string definitions = fmt::format("reconcilers/{}/", recipe);
  const std::string project = fmt::format("samples/{}/", recipe);
  std::vector<NewFile> files;
  std::string settings;
  for (const auto& [path, content] : embedded_files()) {
    if (path.starts_with(definitions))
      files.push_back({fmt::format("reconcilers/{}", path.substr(definitions.size())), std::string(content)});
    if (path == project + std::string(Project::file_name)) {
      settings = content;
    } else if (path.starts_with(project)) {
      files.push_back({std::string(path.substr(project.size())), std::string(content)});
    }
  }
  replace_all(settings, fmt::format("reconcilers = \"../../reconcilers/{}\"\n", recipe), "");
  for (const NewFile& script : std::vector(files)) {
    const std::string database = fmt::format("sample-{}.db", fs::path(script.name).stem().string());
    if (script.name.ends_with(".sql") && settings.find(database) != std::string::npos)
      files.push_back({database, script.content, true});
  }
  files.push_back({std::string(Project::file_name), settings});
  return files;
}

void make_file(const fs::path& path, const NewFile& file) {
  try {
    fs::create_directories(path.parent_path());
    if (file.is_database) return sqlite::Database(path, sqlite::Database::Access::create, 0s).execute(file.content);
    std::ofstream stream(path);
    if (!(stream << file.content).flush()) throw std::runtime_error(system_message());
  } catch (const std::runtime_error& failure) {
    throw Error(Fault::usage, fmt::format("cannot write {}: {}", path.string(), failure.what()));
  }
}

int init(const Arguments& arguments, Console& console) {
  const fs::path folder = arguments.folder();
  const std::string recipe = arguments.has("recipe") ? lower(arguments.text("recipe")) : std::string(starter);
  if (std::ranges::count(recipe_names(), recipe) == 0)
    throw Error(Fault::usage, fmt::format("there is no recipe '{}'", recipe), suggest(recipe, recipe_names()));
  const bool is_new = !fs::exists(folder / Project::file_name);
  if (!is_new && arguments.has("recipe")) {
    throw Error(Fault::usage, "a recipe starts a new project, and there is one here",
                fmt::format("run `settle -C NEW init --recipe {}`, and copy what you need", recipe));
  }
  std::vector<std::string> created;
  for (const NewFile& file : is_new ? files_of(recipe) : std::vector<NewFile>()) {
    if (fs::exists(folder / file.name)) continue;
    make_file(folder / file.name, file);
    created.push_back(file.name);
  }
  const Project project(folder, connection_kinds());
  const LedgerPlace place(project);
  bool made = false;
  static_cast<void>(place.open(IfAbsent::create, &made));
  if (made) created.push_back(place.shown().starts_with("in the") ? "a ledger " + place.shown() : place.shown());
  if (arguments.has("json")) {
    console.print(JsonObject().texts("created", created).line());
    return 0;
  }
  for (const std::string& name : created) console.print(fmt::format("created {}\n", name));
  if (created.empty()) console.print(fmt::format("the ledger {} exists, and is unchanged\n", place.shown()));
  if (is_new) {
    console.print(recipe == starter ? "This project copies sample orders into a sample accounts database. Try `settle "
                                      "plan`, then `settle run`.\n"
                                    : "`settle plan --requests` and `settle rehearse rehearsal` work as it is. "
                                      "settle.toml says what a run needs.\n");
  }
  return 0;
}

}  // namespace

Command init_command() {
  return {"init",
          "",
          "Create the ledger, and a starter project where there is none",
          {{"recipe", "NAME", fmt::format("start from one of: {}", fmt::join(recipe_names(), ", "))}},
          "  settle init\n  settle -C /srv/sync init --recipe alerts\n",
          init};
}

}  // namespace settle
