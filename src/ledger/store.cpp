#include "ledger/store.h"

#include <fmt/format.h>

#include "base/embedded.h"
#include "base/strings.h"

namespace settle {

std::string_view Store::statement_text(std::string_view dialect, std::string_view name) {
  for (const std::string& path :
       {fmt::format("schema/{}/statements.sql", dialect), std::string("schema/statements.sql")}) {
    const std::string_view all = embedded_file(path);
    if (const size_t start = all.find(fmt::format("-- name: {}\n", name)); start != std::string_view::npos)
      return all.substr(start, all.find("-- name:", start + 1) - start);
  }
  require(false, "every statement that the ledger names exists");
  return {};
}

std::vector<std::string_view> Store::migrations(std::string_view dialect) {
  const std::string folder = fmt::format("schema/{}/", dialect);
  std::vector<std::string_view> scripts;
  for (const auto& [path, content] : embedded_files()) {
    if (path.starts_with(folder) && is_digit(path[folder.size()])) scripts.push_back(content);
  }
  return scripts;
}

void Store::check_format(int64_t format, std::string_view dialect, const std::string& shown) {
  if (const auto known = std::ssize(migrations(dialect)); format > known) {
    throw Error(
        Fault::usage,
        fmt::format("the ledger {} has format {}, and this settle knows formats up to {}", shown, format, known),
        "use the newer settle that wrote it");
  }
}

Error Store::refusal(const std::string& shown, std::string_view why) {
  return {Fault::usage, fmt::format("the ledger {} refused a statement, and is as it was before: {}", shown, why),
          "run `settle check`; if that finds the ledger sound, keep it, and report this as a fault in settle"};
}

Error Store::has_moved(const std::string& shown) {
  return {Fault::usage, fmt::format("the ledger {} was moved elsewhere by `settle move`, and is out of date", shown),
          "set `ledger` in settle.toml to where it went"};
}

}  // namespace settle
