#include "rehearsal/stage.h"

#include <fmt/format.h>

#include <algorithm>
#include <list>

#include "connectors/ledger/ledger_views.h"
#include "ledger/sqlite/sqlite_store.h"
#include "remotes/kinds.h"
#include "remotes/pull/pull_remote.h"
#include "remotes/sql/sql_remote.h"
#include "repair/repair.h"

namespace settle {
namespace {

/// What stands in for the world during one step.
class Scenery final : public Wiring, public Log {
 public:
  Scenery(const Project& project, const Fixtures& fixtures, Clock& clock, Performance& performance)
      : project_(project), fixtures_(fixtures), clock_(clock), performance_(performance) {}

  std::unique_ptr<Source> source(const Environment& env, const Connection& connection) override {
    return connection.traits.reads_ledger ? ledger_source(env) : fixtures_.source(connection);
  }

  std::unique_ptr<Remote> remote(const Reconciler& reconciler) override {
    if (reconciler.policy.pulled) return pull_remote(reconciler);
    if (reconciler.remote->remote_kind == RemoteKind::sql)
      return sql_remote(reconciler, fixtures_.remote(reconciler, project_));
    CannedTransport& transport = transports_.emplace_back(reconciler, performance_.script, clock_);
    std::unique_ptr<Remote> remote = remote_over(transport, reconciler, clock_);
    transport.serve(*remote);
    return remote;
  }

  void write(Level /*level*/, std::string_view subject, std::string_view message) override {
    performance_.log.push_back(fmt::format("{}: {}", subject, message));
  }
  void progress(std::string_view /*subject*/, std::string_view /*message*/) override {}

 private:
  const Project& project_;
  const Fixtures& fixtures_;
  Clock& clock_;
  Performance& performance_;
  std::list<CannedTransport> transports_;
};

void check_names(const Scenario::Step& step, const std::vector<const Definition*>& playing) {
  std::vector<std::string> names;
  std::ranges::transform(playing, std::back_inserter(names), &Definition::name);
  const auto check = [&](const Setting& name) {
    if (!name.empty() && std::ranges::count(names, name.text) == 0)
      throw Error(name.place, fmt::format("the scenario runs no reconciler '{}'", name.text),
                  suggest(name.text, names));
  };
  for (const auto& [name, file] : step.definitions) {
    if (std::ranges::count(playing, name, &Definition::stem) == 0) check({name, {file}});
  }
  for (const auto& [repair, name] : step.repairs) check(name);
  for (const CannedReply& reply : step.replies) check(reply.to);
  for (const Expectations::Count& count : step.expect.counts) check(count.reconciler);
}

}  // namespace

Stage::Stage(std::filesystem::path project_folder, const Scenario& scenario, const std::filesystem::path& folder)
    : project_folder_(std::move(project_folder)),
      scenario_(scenario),
      clock_(scenario.start.value_or(std::chrono::floor<std::chrono::seconds>(system_clock().now()))),
      clock_in_sql_(clock_) {
  ledger_ =
      std::make_unique<Ledger>(sqlite_store(scratch_.path() / "ledger.db", "of this rehearsal", IfAbsent::create));
  fixtures_.load(folder, Project(project_folder_));
}

Performance Stage::play(const Scenario::Step& step) {
  for (const auto& [name, file] : step.definitions) definitions_[name] = file;
  const Project project(project_folder_, definitions_);
  check_names(step, project.select(scenario_.reconcilers));
  if (step.after > 0s) clock_.sleep(step.after);
  if (!step.fixtures.empty()) fixtures_.load(step.fixtures, project);
  fixtures_.execute(step.sql);

  Performance performance{.script = Script(step.replies)};
  Scenery scenery(project, fixtures_, clock_, performance);
  const Environment env{
      .project = project, .ledger = *ledger_, .wiring = scenery, .clock = clock_, .log = scenery, .threads = false};
  for (const auto& [command, name] : step.repairs) {
    const RepairReport done = repair(env, project.reconciler(name.text),
                                     {.repair = from_name<Repair>(command).value(), .by = "the scenario"});
    scenery.write(
        Level::info, name.text,
        fmt::format("{}: rows_requested={} rows_affected={}", command, done.rows_requested, done.rows_affected));
  }
  performance.report = run(env, {.names = scenario_.reconcilers, .full = step.full, .every_inbox = true});
  if (performance.script.mistake) throw Error(*performance.script.mistake);
  return performance;
}

}  // namespace settle
