#include "cli/session.h"

#include "base/secrets.h"
#include "ledger/sqlite/sqlite_ledger.h"
#include "remotes/http/http_remote.h"
#include "remotes/sqlite_remote.h"
#include "sources/fixtures.h"
#include "sources/sqlite_source.h"

namespace settle {
namespace {

std::filesystem::path ledger_path(const Project& project) {
  const std::string path = Secrets(project.folder()).resolve(project.ledger());
  if (path.empty() || path.find("://") != std::string::npos)
    throw Error(project.ledger().place, "`ledger` must be the path of a SQLite file");
  return project.folder() / path;
}

std::unique_ptr<Ledger> open_ledger(const Project& project, Session::LedgerKind kind) {
  if (kind == Session::LedgerKind::scratch) return std::make_unique<SqliteLedger>();
  return std::make_unique<SqliteLedger>(ledger_path(project), project.ledger().text);
}

}  // namespace

std::unique_ptr<Source> RealWiring::source(const Reconciler& reconciler) {
  if (!fixtures_.empty()) return fixture_source(fixtures_, reconciler);
  return std::make_unique<SqliteSource>(*reconciler.source);
}

std::unique_ptr<Remote> RealWiring::remote(const Reconciler& reconciler) {
  if (std::holds_alternative<SqliteSettings>(reconciler.remote->settings)) return sqlite_remote(reconciler);
  const std::scoped_lock lock(mutex_);
  auto& transport = transports_[reconciler.remote];
  if (!transport) transport = curl_transport(*reconciler.remote);
  return http_remote(reconciler, *transport, system_clock());
}

Session::Session(const Arguments& arguments, Console& console, LedgerKind kind, std::filesystem::path fixtures)
    : project(arguments.folder()),
      ledger(open_ledger(project, kind)),
      wiring(std::move(fixtures)),
      env{project, *ledger, wiring, system_clock(), console} {}

bool create_ledger(const Project& project) { return LedgerFile::create(ledger_path(project), project.ledger().text); }

}  // namespace settle
