#include "inspection/preview.h"

#include <algorithm>
#include <set>

#include "run/catch_up.h"
#include "run/summary.h"
#include "scan/apply.h"
#include "scan/scanner.h"

namespace settle {
namespace {

constexpr size_t most_examples = 20;

/// Describes a plan that has not been applied yet.
class PlanDescriber {
 public:
  PlanDescriber(const Reconciler& reconciler, Records& records, Remote& remote, Plan& plan, Preview& preview)
      : records_(records),
        inspector_(remote.inspector()),
        plan_(plan),
        preview_(preview),
        may_flag_(reconciler.may_flag()),
        cells_(plan.cells) {}

  void describe() {
    preview_.scan = plan_.report;
    preview_.lookups = plan_.lookups;
    OpenCounts& open = preview_.status.open;
    const OpenTally tally = records_.ledger.tally(records_.id);
    open[State::waiting] = tally.untouched;
    for (const OpenGroup& group : tally.groups) open[shown_state(group.state, group.guard)] += group.changes;
    replay(records_, plan_, {}, [&](std::span<Candidate> batch) {
      for (const Candidate& candidate : batch) note(candidate);
    });
    if (const Guard hold = plan_.next.hold; hold != Guard::none) {
      held_ = {{hold, std::max(open.total(), plan_.next.desired)}};
      (open = {})[State::held] = held_[hold];
    }
    for (const auto& [guard, count] : held_)
      preview_.status.causes.push_back({State::held, count, explain_guard(guard, records_.name), true});
  }

 private:
  void note(const Candidate& candidate) {
    const Entry& entry = candidate.entry;
    OpenCounts& open = preview_.status.open;
    if (candidate.was_open) --open[*candidate.was_open];
    if (entry.open) ++open[entry.state()];
    if (entry.state() == State::held) ++held_[entry.progress.value().guard];
    if (candidate.reason == Reason::withdrawn || candidate.reason == Reason::reverted)
      add_example({entry.key, "withdraw"});
    if (!candidate.is_new_version() || entry.state() == State::invalid) return;
    preview_.counts.flagged += is_put(entry.latest.op) && may_flag_ && !record_of(candidate).faults().empty() ? 1 : 0;
    Preview::Example example{entry.key, std::string(name_of(entry.latest.op))};
    if (entry.latest.op == Op::update) {
      example.fields = record_of(candidate).changed_from(records_.payloads.payload(entry.before.acknowledged).record);
      for (const std::string& field : example.fields) ++preview_.changed_fields[field];
    }
    if (inspector_ != nullptr && preview_.examples.size() < most_examples)
      example.present = inspector_->look_at(record_of(candidate));
    add_example(std::move(example));
  }

  Record record_of(const Candidate& candidate) {
    const Version& latest = candidate.entry.latest;
    if (latest.op == Op::remove) return records_.payloads.payload(latest.content).record;
    return {*plan_.shape, cells_.at(candidate.found.row.offset, candidate.found.row.size)};
  }

  void add_example(Preview::Example example) {
    if (preview_.examples.size() < most_examples) preview_.examples.push_back(std::move(example));
  }

  Records& records_;
  Inspector* inspector_;
  Plan& plan_;
  Preview& preview_;
  bool may_flag_;
  Spool::Reader cells_;
  std::map<Guard, int64_t> held_;
};

/// Describes the scan from the ledger as it is. Returns false, having done nothing, if a run would alter the ledger
/// before it scans.
bool describe_in_place(const Environment& env, const Reconciler& reconciler, bool full, Preview& preview) {
  ReconcilerState state = env.ledger.reconciler(reconciler.name);
  Records records(env.ledger, state, reconciler.policy);
  const std::unique_ptr<Remote> remote = env.wiring.remote(reconciler);
  if (has_catching_up(reconciler, records, state, remote->address(), env.clock.now())) return false;
  full |= must_scan_in_full(env.project, reconciler, records, state, remote->address());
  state.hold = whole_hold(env.ledger, env.project, state, remote->address());
  Scanner scanner(read_context(env, reconciler.name, Pacing::unrecorded), reconciler, records, state, &remote->codec());
  remote->prepare(scanner.shape());
  const std::unique_ptr<Plan> plan = scanner.scan(full);
  log_invalid(env.log, reconciler.name, *plan);
  PlanDescriber(reconciler, records, *remote, *plan, preview).describe();
  return true;
}

/// The reconcilers whose records a run of the named ones reads.
std::vector<ReconcilerId> reconcilers_read_by(const Environment& env, const std::vector<std::string>& names) {
  std::set<std::string> read(names.begin(), names.end());
  bool reads_all = false;
  for (const Definition& definition : env.project.definitions()) {
    if (!definition.reconciler) continue;
    const bool is_named = std::ranges::count(names, definition.name) > 0;
    for (const Connection* source : definition.reconciler->sources())
      reads_all |= is_named && source->traits.reads_ledger;
    for (const Need& need : definition.reconciler->needs) {
      if (is_named) read.insert(need.reconciler.text);
      if (std::ranges::count(names, need.reconciler.text) > 0) read.insert(definition.name);
    }
  }
  std::vector<ReconcilerId> ids;
  for (const ReconcilerState& state : env.ledger.reconcilers()) {
    if (reads_all || read.contains(state.name)) ids.push_back(state.id);
  }
  return ids;
}

void describe_by_dry_run(const Environment& env, std::vector<std::string> names, const PreviewOptions& options,
                         std::vector<Preview>& previews) {
  const auto preview_of = [&](const std::string& name) -> Preview& {
    return *std::ranges::find(previews, name, [](const Preview& preview) { return preview.status.name; });
  };
  const auto on_plan = [&](const Reconciler& reconciler, Records& records, Remote& remote, Plan& plan) {
    // A run with a large backlog scans twice.
    if (Preview& preview = preview_of(reconciler.name); preview.scan.kind == ScanKind::none)
      PlanDescriber(reconciler, records, remote, plan, preview).describe();
  };
  const std::unique_ptr<Ledger> copy = env.ledger.scratch_copy(reconcilers_read_by(env, names));
  VirtualClock clock(env.clock.now());
  const Environment dry{env.project, *copy, env.wiring, clock, env.log, env.stop, false};
  const RunOptions run_options{.names = std::move(names),
                               .full = options.full,
                               .every_inbox = true,
                               .dry_run = DryRun{on_plan, options.on_request != nullptr, options.offline}};
  for (const Report& report : run(dry, run_options).reconcilers) {
    for (const std::string& problem : report.problems)
      preview_of(report.status.name).add_problem(problem, report.status.health);
  }
}

}  // namespace

std::vector<Preview> preview(const Environment& real, const PreviewOptions& options) {
  DryWiring wiring(real, options.offline, options.on_request);
  const Environment env{real.project, real.ledger, wiring, real.clock, real.log, real.stop, real.threads};
  std::vector<Preview> previews;
  std::vector<std::string> for_dry_run;
  for (const Definition* definition : env.project.senders(options.names)) {
    Preview& preview = previews.emplace_back();
    preview.status.name = definition->name;
    try {
      if (definition->error) throw Error(*definition->error);
      if (options.on_request || !describe_in_place(env, definition->reconciler.value(), options.full, preview))
        for_dry_run.push_back(definition->name);
    } catch (const Error& error) {
      env.log.write(Level::error, definition->name, error.what());
      preview.add_problem(error.what(), health_after(error));
    }
  }
  if (!for_dry_run.empty()) describe_by_dry_run(env, std::move(for_dry_run), options, previews);
  return previews;
}

}  // namespace settle
