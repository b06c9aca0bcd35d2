#pragma once

#include "config/project.h"
#include "connectors/common/auth/token_store.h"
#include "ledger/ledger.h"
#include "ledger/store.h"

namespace settle {

/// Where a ledger is: a SQLite file, or a schema in PostgreSQL.
class LedgerPlace {
 public:
  explicit LedgerPlace(const Project& project) : LedgerPlace(project, project.ledger()) {}
  LedgerPlace(const Project& project, Setting written) : project_(project), written_(std::move(written)) {}

  [[nodiscard]] std::unique_ptr<Ledger> open(IfAbsent if_absent = IfAbsent::fail, bool* made = nullptr) const;
  [[nodiscard]] std::unique_ptr<TokenStore> tokens() const;
  /// With no password in it.
  [[nodiscard]] std::string shown() const;
  /// Whether there is one to open, with the secrets at hand; and unless `connect`, without a network.
  [[nodiscard]] bool is_at_hand(bool connect) const;

 private:
  /// None for PostgreSQL.
  [[nodiscard]] std::optional<std::filesystem::path> file() const;

  const Project& project_;
  Setting written_;
};

}  // namespace settle
