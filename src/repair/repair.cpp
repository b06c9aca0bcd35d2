#include "repair/repair.h"

#include <fmt/format.h>

#include "base/decimal.h"
#include "base/json.h"
#include "base/strings.h"
#include "run/catch_up.h"

namespace settle {
namespace {

/// A remote id that a person typed, as a cell.
std::string remote_id_cell(const std::string& typed) {
  return typed.empty() || (parse_number<int64_t>(typed) && is_decimal(typed)) ? typed : json::quote(typed);
}

template <class Event>
RepairReport apply_to_selected(Write& write, const Reconciler& reconciler, const RepairOrder& order, bool only_open,
                               const Event& event, Time now) {
  RecordFinder finder(write, reconciler);
  CommandBooking booking(write, finder.records, now, name_of(order.repair), order.by);
  const Selected selected = finder.select(order.selection, only_open, [&](const std::vector<Entry>& page) {
    booking.apply(page, [&](const Entry& /*entry*/) { return event; });
    return true;
  });
  RepairReport report{selected.matched + std::ssize(selected.unknown_keys)};
  for (const std::string& key : selected.unknown_keys)
    report.notes.push_back(fmt::format("the ledger has no record {}", show_key(key)));
  booking.add_to(report);
  return report;
}

RepairReport apply_repair(Write& write, const Reconciler& reconciler, const RepairOrder& order, Time now) {
  const std::string remote_id = remote_id_cell(order.remote_id);
  return apply_to_selected(write, reconciler, order, order.repair != Repair::resend, Repaired{order.repair, remote_id},
                           now);
}

/// Lifts the hold on a whole reconciler.
RepairReport lift_hold(Write& write, const Reconciler& reconciler, LockedReconciler& locked, const RepairOrder& order,
                       Time now) {
  if (!order.selection.is_everything())
    throw Error(Fault::usage, fmt::format("all of {} is held, and is released together", reconciler.name),
                "name no records");
  ReconcilerState& state = locked.state;
  const int64_t held = std::max<int64_t>({write.tally(state.id).total, state.desired, 1});
  const bool has_new_address = std::exchange(state.hold, Guard::none) == Guard::address;
  const std::string& address = locked.address;
  if (has_new_address && order.moved) {
    state.address = state.last_address = address;
    write.set_address(state);
  } else if (has_new_address) {
    apply_to_selected(write, reconciler, order, false, Readdressed{.other_system = true}, now);
    state.address.clear();
    state.swept_at.reset();
    begin_address(write, state, address);
  }
  write.save(state);
  return {held, held};
}

RepairReport approve(Write& write, const Reconciler& reconciler, LockedReconciler& locked, RepairOrder order,
                     Time now) {
  locked.state.hold = locked.whole_hold();
  if (locked.state.hold != Guard::none) return lift_hold(write, reconciler, locked, order, now);
  write.save(locked.state);
  if (order.moved) return {.notes = {"its address has not changed"}};
  if (order.selection.state.empty() && order.selection.key_values.empty()) order.selection.state = name_of(State::held);
  return apply_repair(write, reconciler, order, now);
}

}  // namespace

RepairReport repair(const Environment& env, const Reconciler& reconciler, const RepairOrder& order) {
  LockedReconciler locked(env, reconciler);
  Guard& hold = locked.state.hold;
  RepairReport report;
  const auto carry_out = [&](Write& write) {
    report = order.repair == Repair::approve ? approve(write, reconciler, locked, order, env.clock.now())
                                             : apply_repair(write, reconciler, order, env.clock.now());
  };
  if (order.repair == Repair::baseline) {
    hold = locked.whole_hold();
    if (order.selection.is_everything() && hold != Guard::address) hold = Guard::none;
    // The scan and the marking share a transaction, so that a crash cannot leave the history waiting to be sent.
    locked.scan_and_write(carry_out);
  } else {
    if (order.repair == Repair::ack) locked.follow_address();
    env.ledger.write(carry_out);
  }
  if (report.rows_affected == 0 && hold != Guard::none) report.notes.push_back(explain_guard(hold, reconciler.name));
  return report;
}

bool set_paused(const Environment& env, const Definition& definition, const std::string& by) {
  bool changed = false;
  env.ledger.write([&](Write& write) {
    write.enrol(definition.name);
    const ReconcilerState state = write.reconciler(definition.name);
    changed = state.paused_by.empty() != by.empty();
    if (changed) write.set_paused(state.id, by);
    if (!by.empty() || changed || !definition.reconciler) return;
    const std::string& connection = definition.reconciler->remote->name;
    const ConnectionState known = write.connection(connection);
    changed = known.paused_until > env.clock.now();
    write.save_connection(connection, {.acknowledged_at = known.acknowledged_at});
  });
  return changed;
}

}  // namespace settle
