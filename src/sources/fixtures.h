#pragma once

#include <filesystem>
#include <map>
#include <memory>

#include "base/files.h"
#include "config/project.h"
#include "interfaces/source.h"
#include "sql/sqlite.h"

namespace settle {

/// Scratch SQLite databases that stand in for a project's connections: one that they share, and one for
/// each that has a subfolder of its name. A table `RECONCILER.desired` stands for that reconciler's whole query, and
/// `NAME.lookup` for a lookup's.
class Fixtures {
 public:
  /// Makes a table of each of the folder's data files, in place of any of that name, and then runs its scripts.
  void load(const std::filesystem::path& folder, const Project& project);
  /// Runs a script on all the databases, each of which goes by its connection's name.
  void execute(const Setting& script);
  /// Likewise a query. Each row is its values as text, separated by "|".
  std::vector<std::string> rows(const Setting& query);

  [[nodiscard]] std::unique_ptr<Source> source(const Connection& connection) const;
  /// The database that a SQL remote writes. Throws unless it has one of its own, or is a source too.
  [[nodiscard]] std::filesystem::path remote(const Reconciler& reconciler, const Project& project) const;

 private:
  [[nodiscard]] std::filesystem::path file_of(const std::string& connection) const;
  [[nodiscard]] sqlite::Database open_all() const;

  TemporaryFolder scratch_;
  std::map<std::string, std::filesystem::path> own_;  ///< By connection.
};

}  // namespace settle
