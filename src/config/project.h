#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "config/connection_kind.h"
#include "config/serving.h"

namespace settle {

/// One file in the reconcilers' folder. A broken one has an error instead, and does not stop the others.
struct Definition {
  std::string name;
  std::string stem;  ///< The file's name, which `name` in the file may differ from.
  std::optional<Reconciler> reconciler;
  std::optional<Error> error;
};

/// What settle.toml says of unattended running.
struct Upkeep {
  Duration keep_history = 90 * 24h;
  Setting metrics_file;
  Setting ping;
  std::string ledger_schema = "settle";
  Duration claim_timeout = 30s;
};

/// A `settle.toml` and its reconcilers.
class Project {
 public:
  static constexpr std::string_view file_name = "settle.toml";

  /// Files that stand for those of the reconcilers, by name.
  using StandIns = std::map<std::string, std::filesystem::path>;

  /// `kinds` are the kinds of connection that it may declare. Throws Error at a mistake in settle.toml.
  Project(std::filesystem::path folder, ConnectionKinds kinds, const StandIns& stand_ins = {});
  Project(const Project&) = delete;
  Project& operator=(const Project&) = delete;

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  [[nodiscard]] const ConnectionKinds& kinds() const { return kinds_; }
  /// As written, with any placeholders.
  [[nodiscard]] const Setting& ledger() const { return ledger_; }
  [[nodiscard]] const std::map<std::string, Connection>& connections() const { return connections_; }
  /// Null if no inbox has that name.
  [[nodiscard]] const Connection* inbox(const std::string& name) const;
  [[nodiscard]] const Upkeep& upkeep() const { return upkeep_; }
  [[nodiscard]] const Serving& serving() const { return serving_; }
  [[nodiscard]] const std::vector<Client>& clients() const { return clients_; }
  /// A mistake for each name in a client's `allow` that is no reconciler or inbox.
  [[nodiscard]] std::vector<Error> unknown_grants() const;
  /// What it was read from. An edit changes one of these.
  [[nodiscard]] const std::vector<std::filesystem::path>& files() const { return files_; }

  /// In an order that puts each after those it needs.
  [[nodiscard]] const std::vector<Definition>& definitions() const { return definitions_; }
  /// The named ones in that same order, or all if none is named. Throws at an unknown name.
  [[nodiscard]] std::vector<const Definition*> select(std::span<const std::string> names) const;
  /// Likewise, less those that are only for audits. Throws if one of those is named.
  [[nodiscard]] std::vector<const Definition*> senders(std::span<const std::string> names) const;
  /// Throws if it is unknown, broken or only for audits.
  [[nodiscard]] const Reconciler& reconciler(const std::string& name) const;

 private:
  void load_definitions(const Setting& folder, const StandIns& stand_ins);
  void order_by_needs();

  std::filesystem::path folder_;
  ConnectionKinds kinds_;
  Setting ledger_;
  std::map<std::string, Connection> connections_;
  Upkeep upkeep_;
  Serving serving_;
  std::vector<Client> clients_;
  std::vector<Definition> definitions_;
  std::vector<std::filesystem::path> files_;
};

}  // namespace settle
