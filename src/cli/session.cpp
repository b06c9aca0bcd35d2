#include "cli/session.h"

#include "connectors/ledger/ledger_views.h"
#include "inbox/inbox.h"
#include "ledger/sqlite/sqlite_store.h"
#include "remotes/pull/pull_remote.h"
#include "remotes/sql/sql_remote.h"
#include "sources/kinds.h"

namespace settle {

RealWiring::RealWiring(const Project& project, Ledger& ledger, const std::filesystem::path& fixtures)
    : ledger_(ledger), tokens_(LedgerPlace(project).tokens()) {
  if (!fixtures.empty()) fixtures_.emplace().load(fixtures, project);
}

std::unique_ptr<Source> RealWiring::source(const Environment& env, const Connection& connection) {
  if (connection.traits.reads_ledger) return ledger_source(env);
  if (fixtures_) return fixtures_->source(connection);
  return connection.is<InboxSettings>() ? inbox_source(ledger_, connection, may_write)
                                        : real_source(connection, *tokens_);
}

std::unique_ptr<Remote> RealWiring::remote(const Reconciler& reconciler) {
  if (reconciler.policy.pulled) return pull_remote(reconciler);
  if (reconciler.remote->remote_kind == RemoteKind::sql) return sql_remote(reconciler);
  const std::scoped_lock lock(mutex_);
  auto& transport = transports_[reconciler.remote];
  if (!transport) transport = real_transport(*reconciler.remote, *tokens_);
  return remote_over(*transport, reconciler, ledger_.clock());
}

Session::Session(const Arguments& arguments, Console& console, LedgerKind kind, const std::filesystem::path& fixtures)
    : project(arguments.folder()),
      ledger(kind == LedgerKind::real ? LedgerPlace(project).open() : std::make_unique<Ledger>(scratch_store())),
      wiring(project, *ledger, fixtures),
      env{project, *ledger, wiring, ledger->clock(), console} {}

}  // namespace settle
