#include <algorithm>

#include "base/strings.h"
#include "support/scratch.h"

namespace settle::test {
namespace {

namespace fs = std::filesystem;

TEST_CASE("a folder includes only those above it, and the engine no concrete source, remote or ledger") {
  const Strings order{"base",   "model",      "sql",       "text",       "config", "ledger",  "interfaces", "reading",
                      "fields", "scan",       "engine",    "inspection", "repair", "answers", "remotes",    "sources",
                      "inbox",  "connectors", "rehearsal", "report",     "server", "cli"};
  const Strings interfaces{"ledger/ledger.h", "ledger/payloads.h"};
  const auto folder_of = [](std::string_view path) { return std::string(path.substr(0, path.find('/'))); };
  for (const auto& file : fs::recursive_directory_iterator("src")) {
    const std::string path = file.path().lexically_relative("src");
    const std::string text = file.is_regular_file() ? read_file(file) : "";
    for (const std::string_view line : split(text, '\n')) {
      if (!line.starts_with("#include \"")) continue;
      const std::string included(split(line, '"').at(1));
      const std::string from = folder_of(path);
      const std::string to = folder_of(included);
      INFO(path, " includes ", included);
      CHECK(std::ranges::find(order, to) <= std::ranges::find(order, from));
      if (from == "remotes" || from == "sources") CHECK(to != "ledger");
      const bool decides = from == "engine" || from == "inspection" || from == "repair" || from == "answers";
      if (decides && (to == "sources" || to == "remotes" || to == "ledger"))
        CHECK(std::ranges::count(interfaces, included) == 1);
    }
  }
}

}  // namespace
}  // namespace settle::test
