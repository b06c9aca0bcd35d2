#include "run/reconciliation.h"

#include <fmt/format.h>

#include <utility>

#include "base/strings.h"
#include "queue/recovery.h"
#include "queue/samples.h"
#include "run/catch_up.h"
#include "run/prune.h"
#include "run/summary.h"
#include "scan/apply.h"
#include "scan/letter_case.h"
#include "scan/renamed_key.h"

namespace settle {
namespace {

/// A run scans twice if it tried the remote before reading a large backlog again.
void add(ScanReport& total, const ScanReport& scan) {
  const Diff& before = total.diff;
  const Diff& found = scan.diff;
  const int64_t counted_before = before.create + before.update + before.invalid;
  total = {scan.kind,
           scan.rows_read,
           total.missed_by_watermark + scan.missed_by_watermark,
           {before.create + found.create, before.update + found.update, before.remove + found.remove,
            before.withdrawn + found.withdrawn, std::max<int64_t>(found.unchanged - counted_before, 0),
            before.invalid + found.invalid}};
}

/// Some of the changes that a plan has found, and the open changes whose rows it read again.
std::vector<ChangeId> known_to_be_current(Records& records, const Plan& plan) {
  constexpr int64_t most_new = 1000;
  const bool only_deletes = records.count_early(most_new) == most_new;
  const int64_t count = only_deletes ? plan.findings.deletes : plan.set.ids.last - plan.set.ids.first + 1;
  const IdRange found{plan.set.ids.first, plan.set.ids.first + std::min(count, most_new) - 1};
  std::vector<ChangeId> ids;
  for (const Entry& entry : records.load(plan.rechecked.value())) {
    if (entry.open && !found.contains(entry.latest.id) && (entry.is_early() || !only_deletes))
      ids.push_back(entry.latest.id);
  }
  // The new changes go before the last few, which are samples from the whole queue.
  auto place = ids.end() - std::min(std::ssize(ids), sample_size);
  for (ChangeId id = found.first; id <= found.last; ++id) place = ids.insert(place, id) + 1;
  return ids;
}

}  // namespace

Reconciliation::Reconciliation(const Environment& env, const Definition& definition, SharedByRun& shared,
                               Report& report)
    : env_(env), definition_(definition), shared_(shared), report_(report) {
  report.status.name = definition.name;
}

bool Reconciliation::attempt(const std::function<void()>& work) {
  const auto fail = [&](const char* what, Health health) {
    log(Level::error, what);
    report_.add_problem(what, health);
    return false;
  };
  try {
    work();
    return true;
  } catch (const Error& error) {
    return fail(error.what(), health_after(error));
  } catch (const std::exception& error) {  // Out of memory or of threads, say.
    return fail(error.what(), Health::needs_person);
  }
}

/// Returns whether this run has the reconciler.
bool Reconciliation::begin() {
  if (definition_.error) throw Error(*definition_.error);
  remote_ = env_.wiring.remote(reconciler());
  try {
    remote_->codec().check_rules();
  } catch (const Error& lax) {  // Some remotes do acknowledge with an empty body, so only `check` refuses such a rule.
    log(Level::warning, lax.what());
  }
  address_ = remote_->address();
  remote_->prepare(nullptr);
  if (!env_.stop()) lock_ = lock_reconciler(env_.ledger, definition_.name, Right::send, state_);
  if (!lock_) {
    const std::string why = env_.stop() ? "stopped before it had begun" : "another run is busy with it";
    log(Level::warning, why);
    report_.add_problem(why, Health::work_remains);
    return false;
  }
  recover(env_, state_, reconciler().policy);
  records_.emplace(env_.ledger, state_, reconciler().policy);
  if (Undoer* undoer = remote_->undoer()) {
    undoer->save_with([&ledger = env_.ledger, id = state_.id](const SavedRows& saved) {
      ledger.write([&](Write& write) { write.add_saved_rows(id, saved); });
    });
  }
  return true;
}

/// On a shared ledger several runs may send at once, but one scans at a time. Null if another does, and not `wait`.
std::unique_ptr<LedgerLock> Reconciliation::lock_scan(bool wait) {
  std::unique_ptr<LedgerLock> taken;
  for (; !(taken = env_.ledger.try_lock(state_.id, Right::scan)) && wait; env_.clock.sleep(5ms)) {
    if (env_.stop()) throw Error(Fault::unavailable, "stopped while another run was scanning");
  }
  if (taken && env_.ledger.is_shared()) state_ = env_.ledger.reconciler(definition_.name);
  return taken;
}

bool Reconciliation::reads_source_that_is_off() const {
  return std::ranges::any_of(reconciler().sources(), [&](const Connection* source) {
    if (source->traits.switched_off.empty() || shared_.options.every_inbox) return false;
    log(Level::info, "not scanned, " + source->traits.switched_off);
    return true;
  });
}

/// Stores whether the reconciler is held, and which others it needs.
void Reconciliation::update_state() {
  const ReconcilerState before = state_;
  state_.hold = whole_hold(env_.ledger, env_.project, state_, address_);
  state_.held_for_address = state_.hold == Guard::address ? address_ : "";
  state_.parents.clear();
  for (const Need& need : reconciler().needs) state_.parents.push_back(need.reconciler.text);
  if (state_ != before) env_.ledger.write([&](Write& write) { write.save(state_); });
}

void Reconciliation::catch_up() {
  Records& records = records_.value();
  report_.counts += follow_edit(env_, reconciler(), records, *remote_, state_);
  follow_lost_ids(env_, reconciler(), records);
  if (state_.hold == Guard::none) confirm_late_requests(env_, records, shared_.run);
}

void Reconciliation::record_differences(bool full) {
  Records& records = records_.value();
  const auto scanning = lock_scan(true);
  follow_address(env_, records, state_, address_);
  full |= must_scan_in_full(env_.project, reconciler(), records, state_, address_);
  update_state();
  const ReadContext context = read_context(env_, definition_.name, Pacing::recorded);
  follow_renamed_key(context, reconciler(), state_);
  Scanner scanner(context, reconciler(), records, state_, &remote_->codec());
  remote_->prepare(scanner.shape());
  catch_up();  // Only now, since the scanner has found that the definition fits its source.

  const std::scoped_lock one_at_a_time(shared_.scanning);
  const std::unique_ptr<Plan> plan = scanner.scan(full, shared_.run);
  if (dry_run()) dry_run()->on_plan(reconciler(), records, *remote_, *plan);
  if (plan->candidates.size() > 0 || plan->next != state_) {
    env_.ledger.write([&](Write& write) {
      apply(write, records, *plan, env_.log);
      // A consumer or another run may come for a delete as soon as it is committed.
      if (records.policy.pulled || write.is_shared()) LetterCaseCheck(records).apply(write, env_.clock.now());
    });
  }
  state_ = plan->next;
  if (!dry_run()) scanner.committed(*plan);
  scanned_at_ = plan->set.found_at;
  if (plan->deferred > 0) {
    const std::string why = fmt::format("{} changed while another run was sending, and is left for the next",
                                        counted(plan->deferred, "record"));
    log(Level::info, why);
    report_.add_problem(why, Health::work_remains);
  }
  add(report_.scan, plan->report);
  known_to_be_current_ = plan->rechecked ? std::optional(known_to_be_current(records, *plan)) : std::nullopt;
  log_invalid(env_.log, definition_.name, *plan);
}

/// With the source unreadable, the run sends what the last scan left open, if the definition still fits those fields.
void Reconciliation::go_on_without_source() {
  const auto last = env_.ledger.last_change_set(state_.id);
  if (!last || state_.key_digest != key_digest_of(reconciler())) return;
  if (env_.ledger.tally(state_.id).total > 0) remote_->codec().check_fields(last->shape);
  const auto scanning = lock_scan(true);
  follow_address(env_, records_.value(), state_, address_);
  update_state();
  catch_up();
}

void Reconciliation::scan() {
  attempt([&] { sending_ = begin(); });
  if (sending_ && reads_source_that_is_off()) {
    sending_ = attempt([&] { go_on_without_source(); });
  } else if (sending_ && !attempt([&] { record_differences(shared_.options.full); })) {
    // A source that is down holds up nothing that is already open.
    sending_ = report_.status.health == Health::work_remains && attempt([&] { go_on_without_source(); });
  }
  sending_ =
      sending_ && state_.hold == Guard::none && state_.last_address == address_ && attempt([&] {
        queue_.emplace(env_.project, reconciler(), records_.value(), address_, dry_run() && dry_run()->assumes_parents);
        has_deletes_ = records_->count_early(1) > 0;
      });
}

void Reconciliation::hold_deletes_of_other_cases() {
  LetterCaseCheck check(records_.value());
  if (check.found_any()) env_.ledger.write([&](Write& write) { check.apply(write, env_.clock.now()); });
}

void Reconciliation::send_early() {
  // A consumer that pulls is sent nothing, but a dry run shows the pages that it would get.
  if (!sending_ || !(dry_run() ? dry_run()->sends : !reconciler().policy.pulled)) return;
  sending_ = attempt([&] {
    Delivery& delivery = delivery_.emplace(SendSetup{env_, reconciler(), *remote_, state_}, queue_.value(), shared_.run,
                                           shared_.connections.at(reconciler().remote->name), shared_.options.limit);
    if (known_to_be_current_) {
      hold_deletes_of_other_cases();
      // A large backlog is read again only once the remote has shown that it will take it.
      const bool is_worth_reading = known_to_be_current_->empty() || delivery.try_only(*known_to_be_current_);
      if (is_worth_reading && !attempt([&] { record_differences(true); })) return delivery.stop();
    }
    hold_deletes_of_other_cases();
    delivery.send_early();
  });
}

void Reconciliation::finish() {
  if (sending_ && delivery_) {
    attempt([&] { delivery_->send_rest(); });
  } else if (sending_ && !dry_run() && (!reconciler().needs.empty() || reconciler().policy.has_children)) {
    attempt([&] { env_.ledger.write([&](Write& write) { queue_.value().review(write, env_.clock.now()); }); });
  }
  if (sending_) attempt([&] { follow_lost_ids(env_, reconciler(), records_.value()); });
  if (delivery_) report_.counts += delivery_->counts();
  if (delivery_ && !delivery_->problem().empty()) {
    log(Level::warning, delivery_->problem());
    report_.add_problem(delivery_->problem(), Health::in_step);
  }
  if (!dry_run()) {
    attempt([&] { conclude(); });
    log_summary(env_.log, report_);
  }
  if (!dry_run() && records_ && report_.status.health != Health::misconfigured) {
    const Diff& found = report_.scan.diff;
    const int64_t work = found.create + found.update + found.remove + found.invalid + report_.counts.rows_requested;
    attempt([&] { prune(env_, *records_, state_, work, [&] { return lock_scan(false); }); });
  }
  delivery_.reset();
  queue_.reset();
  remote_.reset();
  records_.reset();
  lock_.reset();
}

void Reconciliation::conclude() {
  const Health so_far = report_.status.health;
  const Time now = env_.clock.now();
  const Policy policy = definition_.reconciler ? reconciler().policy : Policy{};
  report_.status = status_of(env_.ledger, definition_.name, policy, now);
  report_.status.health = worse(report_.status.health, so_far);
  if (!lock_) return;
  const RunSummary last = report_.status.last_run.value_or(RunSummary{});
  report_.long_unread =
      !scanned_at_ && so_far != Health::in_step && now - last.scanned_at.value_or(now) > policy.retry.stuck_after;
  const RunSummary summary{shared_.run,
                           now,
                           report_.counts,
                           report_.problems.empty() ? "" : report_.problems.front(),
                           scanned_at_ ? scanned_at_ : last.scanned_at,
                           report_.status.health == Health::in_step ? now : last.in_step_at};
  env_.ledger.write([&](Write& write) { write.add_summary(state_.id, summary); });
}

}  // namespace settle
