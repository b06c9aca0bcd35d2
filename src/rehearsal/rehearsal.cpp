#include "rehearsal/rehearsal.h"

#include <fmt/format.h>

#include <algorithm>
#include <list>

#include "connectors/connector.h"
#include "connectors/registry.h"
#include "ledger/sqlite/sqlite_store.h"
#include "repair/repair.h"

namespace settle {
namespace {

/// What stands in for the world during one step.
class StepWorld final : public Wiring, public StandIns, public Log {
 public:
  StepWorld(const Project& project, const Fixtures& fixtures, Clock& clock, StepResult& result)
      : project_(project), fixtures_(fixtures), clock_(clock), result_(result) {}

  std::unique_ptr<Source> source(const Environment& env, const Connection& connection) override {
    return fixtures_.source(env, connection);
  }
  std::unique_ptr<Remote> remote(const Reconciler& reconciler) override {
    return connector_of(*reconciler.remote).stand_in(reconciler, *this);
  }

  std::unique_ptr<Remote> with_canned_replies(const Reconciler& reconciler, ReplyStyle style) override {
    CannedTransport& transport = transports_.emplace_back(reconciler, std::move(style), result_.script, clock_);
    std::unique_ptr<Remote> remote = connector_of(*reconciler.remote).remote(reconciler, &transport, clock_);
    transport.serve(*remote);
    return remote;
  }
  std::filesystem::path database(const Reconciler& reconciler) override {
    return fixtures_.remote(reconciler, project_);
  }

  void write(Level /*level*/, std::string_view subject, std::string_view message) override {
    result_.log.push_back(fmt::format("{}: {}", subject, message));
  }
  void progress(std::string_view /*subject*/, std::string_view /*message*/) override {}

 private:
  const Project& project_;
  const Fixtures& fixtures_;
  Clock& clock_;
  StepResult& result_;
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

Rehearsal::Rehearsal(std::filesystem::path project_folder, const Scenario& scenario,
                     const std::filesystem::path& folder)
    : project_folder_(std::move(project_folder)),
      scenario_(scenario),
      clock_(scenario.start.value_or(std::chrono::floor<std::chrono::seconds>(system_clock().now()))),
      clock_in_sql_(clock_) {
  ledger_ =
      std::make_unique<Ledger>(sqlite_store(scratch_.path() / "ledger.db", "of this rehearsal", IfAbsent::create));
  fixtures_.load(folder, Project(project_folder_, connection_kinds()));
}

StepResult Rehearsal::play(const Scenario::Step& step) {
  for (const auto& [name, file] : step.definitions) definitions_[name] = file;
  const Project project(project_folder_, connection_kinds(), definitions_);
  check_names(step, project.select(scenario_.reconcilers));
  if (step.after > 0s) clock_.sleep(step.after);
  if (!step.fixtures.empty()) fixtures_.load(step.fixtures, project);
  fixtures_.execute(step.sql);

  StepResult result{.script = Script(step.replies)};
  StepWorld world(project, fixtures_, clock_, result);
  const Environment env{
      .project = project, .ledger = *ledger_, .wiring = world, .clock = clock_, .log = world, .threads = false};
  for (const auto& [command, name] : step.repairs) {
    const RepairReport done = repair(env, project.reconciler(name.text),
                                     {.repair = from_name<Repair>(command).value(), .by = "the scenario"});
    world.write(
        Level::info, name.text,
        fmt::format("{}: rows_requested={} rows_affected={}", command, done.rows_requested, done.rows_affected));
  }
  result.report = run(env, {.names = scenario_.reconcilers, .full = step.full, .every_inbox = true});
  if (result.script.mistake) throw Error(*result.script.mistake);
  return result;
}

}  // namespace settle
