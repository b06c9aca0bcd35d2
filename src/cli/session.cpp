#include "cli/session.h"

#include "connectors/connector.h"
#include "connectors/registry.h"
#include "ledger/sqlite/sqlite_store.h"

namespace settle {

RealWiring::RealWiring(const Project& project, Ledger& ledger, const std::filesystem::path& fixtures)
    : ledger_(ledger), tokens_(LedgerPlace(project).tokens()) {
  if (!fixtures.empty()) fixtures_.emplace().load(fixtures, project);
}

std::unique_ptr<Source> RealWiring::source(const Environment& env, const Connection& connection) {
  if (fixtures_) return fixtures_->source(env, connection);
  return connector_of(connection).source(env, connection, {*tokens_, may_write});
}

std::unique_ptr<Remote> RealWiring::remote(const Reconciler& reconciler) {
  const Connector& connector = connector_of(*reconciler.remote);
  const std::scoped_lock lock(mutex_);
  auto& transport = transports_[reconciler.remote];
  if (!transport) transport = connector.shared_transport(*reconciler.remote, *tokens_);
  return connector.remote(reconciler, transport.get(), ledger_.clock());
}

Session::Session(const Arguments& arguments, Console& console, LedgerKind kind, const std::filesystem::path& fixtures)
    : project(arguments.folder(), connection_kinds()),
      ledger(kind == LedgerKind::real ? LedgerPlace(project).open() : std::make_unique<Ledger>(scratch_store())),
      wiring(project, *ledger, fixtures),
      env{project, *ledger, wiring, ledger->clock(), console} {}

}  // namespace settle
