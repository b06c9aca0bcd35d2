#include "queue/status.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "model/lifecycle/lifecycle.h"
#include "queue/recovery.h"

namespace settle {
namespace {

constexpr std::string_view other_causes = "other causes, which `settle list` shows";
constexpr size_t most_causes = 90;

auto kind_of(const OpenGroup& group) { return std::tie(group.state, group.guard, group.stopped, group.holder); }

/// The largest groups by cause, then the changes that were never tried, and then the rest of each state together.
std::vector<OpenGroup> groups_of(Read& read, ReconcilerId id, const OpenTally& tally) {
  std::vector<OpenGroup> groups = read.causes(id, most_causes);
  std::vector<OpenGroup> rests = tally.groups;
  for (OpenGroup& rest : rests) {
    for (const OpenGroup& group : groups) rest.changes -= kind_of(group) == kind_of(rest) ? group.changes : 0;
    rest.cause = other_causes;
  }
  groups.push_back({.changes = tally.untouched});
  groups.insert(groups.end(), rests.begin(), rests.end());
  return groups;
}

/// Moves the changes that a dead run may have sent from the groups that wait to a group in doubt.
void count_unrecovered(const UnrecoveredChanges& unrecovered, std::vector<OpenGroup>& groups) {
  OpenGroup in_doubt{.state = State::in_doubt, .cause = crash_verdict().detail};
  for (const auto& [id, change] : unrecovered.changes()) {
    const std::string cause = change.progress ? change.progress->cause : "";
    OpenGroup* own = nullptr;  // The group of its cause, or else the last that waits, which has all other causes.
    for (OpenGroup& group : groups) {
      if (shown_state(group.state, group.guard) != State::waiting || group.stopped || group.changes == 0) continue;
      own = &group;
      if (group.cause == cause) break;
    }
    if (own == nullptr) continue;
    --own->changes;
    ++in_doubt.changes;
  }
  groups.push_back(std::move(in_doubt));
}

Cause cause_of(const OpenGroup& group, const std::string& name, const Policy& policy) {
  if (shown_state(group.state, group.guard) == State::held)
    return {State::held, 0, explain_guard(group.guard, name), true};
  const Mover mover = mover_of(group.state, group.stopped, policy);
  Cause cause{group.state, 0, group.cause, mover == Mover::person, mover != Mover::remote};
  if (cause.text.empty()) cause.text = policy.pulled ? "not pulled yet" : "not sent yet";
  if (group.state == State::failed && !group.stopped) cause.text.insert(0, "out of attempts: ");
  if (group.state == State::in_doubt && group.stopped) {
    cause.text += fmt::format(
        "; look at the remote, then `settle ack {0} KEY` if it is there, or `settle retry {0} KEY` if not", name);
  }
  return cause;
}

std::vector<Cause> causes_of(const std::vector<OpenGroup>& groups, const std::string& name, const Policy& policy) {
  std::map<std::tuple<State, std::string, bool>, Cause> merged;
  for (const OpenGroup& group : groups) {
    if (group.changes == 0) continue;
    const Cause cause = cause_of(group, name, policy);
    merged.try_emplace({cause.state, cause.text, cause.needs_person}, cause).first->second.records += group.changes;
  }
  std::vector<Cause> causes;
  for (auto& [alike, cause] : merged) causes.push_back(std::move(cause));
  std::ranges::stable_sort(causes, std::greater{}, &Cause::records);
  return causes;
}

Status::Oldest oldest_of(Records& records, const OpenTally& tally) {
  std::pair oldest(tally.span.first, records.payloads.set_of(tally.span.first).found_at);
  if (tally.oldest_with_progress && tally.oldest_with_progress->second < oldest.second)
    oldest = *tally.oldest_with_progress;
  return {records.key_of(records.ledger.open_changes({oldest.first, oldest.first}, 1).at(0)), oldest.second};
}

}  // namespace

std::string words_for(const ToConfirm& to_confirm) {
  return fmt::format("{} to confirm: the remote may have an older version or an outdated id, so {}", to_confirm.records,
                     to_confirm.due > 0 ? "the next run checks" : "a run checks once lands_within has passed");
}

Status status_of(Ledger& ledger, const std::string& name, const Policy& policy, Time now) {
  Status status{.name = name};
  if (policy.pulled) status.lease = policy.of(Op::create).ack_within;
  ledger.read([&](Read& read) {
    const ReconcilerState state = read.reconciler(name);
    Records records(read, state, policy);
    OpenTally tally = read.tally(state.id);
    status.paused_by = state.paused_by;
    status.running = read.is_locked(state.id);
    status.last_run = read.last_summary(state.id);
    status.to_confirm = read.count_to_confirm(state.id, now);
    // Its children are not counted until a run has looked for them.
    if (policy.has_children && read.has_lost_ids(state.id)) status.health = Health::work_remains;
    if (tally.total > 0) status.oldest = oldest_of(records, tally);
    tally.groups = groups_of(read, state.id, tally);
    count_unrecovered(UnrecoveredChanges(records), tally.groups);
    if (state.hold != Guard::none)
      tally.groups = {
          {.guard = state.hold, .changes = std::max({tally.total, state.desired, status.to_confirm.records})}};
    status.causes = causes_of(tally.groups, name, policy);
    status.callers = read.callers(name);
    std::erase_if(status.callers, [](const Calls& calls) { return calls.kind == CallKind::upload; });
  });
  status.stuck = status.oldest && now - status.oldest->since > policy.retry.stuck_after;
  for (const Cause& cause : status.causes) {
    status.open[cause.state] += cause.records;
    if (cause.is_work)
      status.health = worse(status.health, cause.needs_person ? Health::needs_person : Health::work_remains);
  }
  if (status.to_confirm.due > 0) status.health = worse(status.health, Health::work_remains);
  if (status.stuck) status.health = Health::needs_person;
  return status;
}

std::vector<Status> statuses_of(const Environment& env, std::span<const std::string> names) {
  const Time now = env.clock.now();
  const auto& defined = env.project.definitions();
  std::vector<Status> statuses;
  for (const Definition* one :
       defined.empty() && names.empty() ? std::vector<const Definition*>() : env.project.senders(names)) {
    statuses.push_back(status_of(env.ledger, one->name, one->reconciler ? one->reconciler->policy : Policy{}, now));
    if (one->error) statuses.back().problem = one->error->what();
  }
  // Open records must not drop out of sight with their file.
  for (const ReconcilerState& known : names.empty() ? env.ledger.reconcilers() : std::vector<ReconcilerState>()) {
    if (known.hold == Guard::renamed || std::ranges::count(defined, known.name, &Definition::name) > 0) continue;
    Status left = status_of(env.ledger, known.name, {}, now);
    left.problem = "its file is gone, so no run will send what is open";
    if (left.open.total() > 0) statuses.push_back(std::move(left));
  }
  return statuses;
}

}  // namespace settle
