#include <algorithm>

#include "base/strings.h"
#include "support/scratch.h"

namespace settle::test {
namespace {

namespace fs = std::filesystem;

/// One `#include "…"` of the program. Both paths are relative to src/.
struct Include {
  std::string file;
  std::string header;
};

std::vector<Include> all_includes() {
  std::vector<Include> includes;
  for (const auto& file : fs::recursive_directory_iterator("src")) {
    const std::string text = file.is_regular_file() ? read_file(file) : "";
    for (const std::string_view line : split(text, '\n')) {
      if (line.starts_with("#include \""))
        includes.push_back({file.path().lexically_relative("src"), std::string(split(line, '"').at(1))});
    }
  }
  return includes;
}

std::string folder_of(const std::string& path) { return path.substr(0, path.find('/')); }

/// Gives "http" for "connectors/http/rules.h", and nothing for a file that belongs to no one connector.
std::string connector_folder_of(const std::string& path) {
  const auto parts = split(path, '/');
  return parts.size() > 2 && parts[0] == "connectors" && parts[1] != "common" ? std::string(parts[1]) : "";
}

TEST_CASE("a folder includes only those above it, and the engine no concrete ledger") {
  const Strings order{"base",    "model",   "sql",        "text",      "config",  "ledger", "interfaces",
                      "reading", "fields",  "queue",      "scan",      "deliver", "run",    "inspection",
                      "repair",  "answers", "connectors", "rehearsal", "report",  "server", "cli"};
  const Strings interfaces{"ledger/ledger.h", "ledger/payloads.h", "ledger/rows.h"};
  for (const Include& include : all_includes()) {
    const std::string from = folder_of(include.file);
    const std::string to = folder_of(include.header);
    INFO(include.file, " includes ", include.header);
    CHECK(std::ranges::count(order, from) == 1);
    CHECK(std::ranges::find(order, to) <= std::ranges::find(order, from));
    const bool decides = from == "queue" || from == "scan" || from == "deliver" || from == "run" ||
                         from == "inspection" || from == "repair" || from == "answers";
    if (decides && to == "ledger") CHECK(std::ranges::count(interfaces, include.header) == 1);
  }
}

TEST_CASE("only the registry includes a connector's headers from outside its folder") {
  for (const Include& include : all_includes()) {
    const std::string owner = connector_folder_of(include.header);
    INFO(include.file, " includes ", include.header);
    if (!owner.empty() && include.file != "connectors/registry.cpp") CHECK(connector_folder_of(include.file) == owner);
  }
}

TEST_CASE("only the connectors whose rows are in the ledger use the ledger or the engine") {
  for (const Include& include : all_includes()) {
    const std::string owner = connector_folder_of(include.file);
    if (folder_of(include.file) != "connectors" || owner == "inbox" || owner == "ledger_views" ||
        include.file == "connectors/serving.h")
      continue;
    INFO(include.file, " includes ", include.header);
    const Strings allowed{"base", "model", "sql", "text", "config", "interfaces", "connectors"};
    CHECK(std::ranges::count(allowed, folder_of(include.header)) == 1);
  }
}

}  // namespace

}  // namespace settle::test
