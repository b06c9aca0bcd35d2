#include "repair/locked_reconciler.h"

#include <fmt/format.h>

#include "base/strings.h"
#include "inspection/check.h"
#include "run/catch_up.h"
#include "scan/apply.h"
#include "scan/renamed_key.h"

namespace settle {

LockedReconciler::LockedReconciler(const Environment& env, const Reconciler& reconciler)
    : remote(env.wiring.remote(reconciler)), env_(env), reconciler_(reconciler) {
  constexpr Duration patience = 5s;
  const Duration end = env.clock.steady() + patience;
  for (; !(lock_ = lock_reconciler(env.ledger, reconciler.name, Right::repair, state)); env.clock.sleep(20ms)) {
    if (env.clock.steady() < end) continue;
    throw Error(Fault::unavailable, fmt::format("a run is busy with {}", reconciler.name),
                fmt::format("try again when it has ended, or end its sending with `settle pause {}`", reconciler.name));
  }
  recover(env, state, reconciler.policy);
  if (!unless_secret_is_missing([&] { address = remote->address(); })) address = state.usual_address();
}

Guard LockedReconciler::whole_hold() const { return settle::whole_hold(env_.ledger, env_.project, state, address); }

void LockedReconciler::follow_address() {
  Records records(env_.ledger, state, reconciler_.policy);
  const std::string before = state.address;
  settle::follow_address(env_, records, state, address);
  if (state.address != before && state.address != address)
    throw Error(Fault::unavailable, "a record has just been acknowledged at another address than today's", "try again");
}

void LockedReconciler::scan_and_write(const std::function<void(Write&)>& work) {
  const ReadContext context = read_context(env_, reconciler_.name, Pacing::recorded);
  follow_renamed_key(context, reconciler_, state);
  follow_address();
  Records records(env_.ledger, state, reconciler_.policy);
  Scanner scanner(context, reconciler_, records, state, &remote->codec());
  const std::unique_ptr<Plan> plan = scanner.scan(true);
  env_.ledger.write([&](Write& write) {
    apply(write, records, *plan, env_.log);
    work(write);
  });
  state = plan->next;
  scanner.committed(*plan);
}

void CommandBooking::count(const std::string& key, const Effects& effects) {
  if (effects.objection != nullptr) {
    ++objections_[effects.objection];
    return;
  }
  ++affected_;
  booking_.note(booking_.entry(key).latest.id, {.at = booking_.now, .what = command_, .who = by_});
}

void CommandBooking::add_to(RepairReport& report) const {
  report.rows_affected += affected_;
  for (const auto& [objection, count] : objections_)
    report.notes.push_back(fmt::format("{} left alone: {}", counted(count, "record"), objection));
}

}  // namespace settle
