#pragma once

#include <filesystem>
#include <map>
#include <memory>

#include "base/files.h"
#include "connectors/common/auth/token_store.h"
#include "interfaces/environment.h"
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
  /// Runs a query on all the databases. Each row is its values as text, separated by "|".
  std::vector<std::string> rows(const Setting& query);

  /// Gives the stand-in for a source. The ledger needs none, and is read as it is.
  [[nodiscard]] std::unique_ptr<Source> source(const Environment& env, const Connection& connection) const;
  /// The database that a SQL remote writes. Throws unless it has one of its own, or is a source too.
  [[nodiscard]] std::filesystem::path remote(const Reconciler& reconciler, const Project& project) const;

 private:
  [[nodiscard]] std::filesystem::path file_of(const std::string& connection) const;
  [[nodiscard]] sqlite::Database open_all() const;

  std::unique_ptr<TokenStore> tokens_ = no_tokens();
  TemporaryFolder scratch_;
  std::map<std::string, std::filesystem::path> own_;  ///< By connection.
};

}  // namespace settle
