#pragma once

#include <map>
#include <mutex>

#include "cli/arguments.h"
#include "cli/console.h"
#include "cli/ledger_place.h"
#include "connectors/connector.h"
#include "ledger/ledger.h"
#include "rehearsal/fixtures.h"

namespace settle {

/// Asks each connection's connector for its real source or remote, and keeps the transports that reconcilers share.
class RealWiring final : public Wiring {
 public:
  /// `fixtures`, if not empty, is a folder that stands in for every source.
  RealWiring(const Project& project, Ledger& ledger, const std::filesystem::path& fixtures);

  std::unique_ptr<Source> source(const Environment& env, const Connection& connection) override;
  std::unique_ptr<Remote> remote(const Reconciler& reconciler) override;

  bool may_write = true;  ///< Whether an inbox that has to catch up is left so.

 private:
  Ledger& ledger_;
  std::optional<Fixtures> fixtures_;
  std::unique_ptr<TokenStore> tokens_;
  std::mutex mutex_;
  std::map<const Connection*, std::unique_ptr<Transport>> transports_;
};

/// A project, opened for one command.
struct Session {
  enum class LedgerKind { real, scratch };
  Session(const Arguments& arguments, Console& console, LedgerKind kind = LedgerKind::real,
          const std::filesystem::path& fixtures = {});

  Project project;
  std::unique_ptr<Ledger> ledger;
  RealWiring wiring;
  Environment env;
};

}  // namespace settle
