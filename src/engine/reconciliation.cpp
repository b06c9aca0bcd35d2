#include "engine/reconciliation.h"

#include <fmt/format.h>

#include <utility>

#include "base/strings.h"
#include "engine/apply.h"
#include "engine/letter_case.h"
#include "engine/prune.h"
#include "engine/recovery.h"
#include "engine/scan.h"

namespace settle {
namespace {

constexpr size_t most_causes_logged = 5;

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

/// Some of what a plan found, and then the open changes that it read again.
std::vector<ChangeId> known_to_be_current(Job& job, const Plan& plan) {
  constexpr int64_t most_new = 1000;
  const bool only_deletes = count_early(job.ledger, job.state.id, most_new) == most_new;
  const int64_t count = only_deletes ? plan.findings.deletes : plan.set.ids.last - plan.set.ids.first + 1;
  const IdRange found{plan.set.ids.first, plan.set.ids.first + std::min(count, most_new) - 1};
  std::vector<ChangeId> ids;
  for (const Entry& entry : load_entries(job.ledger, job.state.id, plan.rechecked.value())) {
    if (only_deletes && entry.latest.op != Op::remove && !(entry.progress && entry.progress->prior)) continue;
    if (entry.open && (entry.latest.id < found.first || entry.latest.id > found.last)) ids.push_back(entry.latest.id);
  }
  // Before the last few, which are spread over the whole queue.
  auto place = ids.end() - std::min(std::ssize(ids), Queue::samples);
  for (ChangeId id = found.first; id <= found.last; ++id) place = ids.insert(place, id) + 1;
  return ids;
}

void log_summary(const Environment& env, const Report& report) {
  const auto log = [&](Level level, const std::string& message) { env.log.write(level, report.status.name, message); };
  const auto& [kind, rows_read, missed, diff] = report.scan;
  const auto& [requested, acknowledged, affected, flagged] = report.counts;
  const Status& status = report.status;
  log(Level::summary, fmt::format("scan={} rows_read={} create={} update={} delete={} withdrawn={} invalid={} "
                                  "rows_requested={} acknowledged={} "
                                  "rows_affected={} open={}",
                                  name_of(kind), rows_read, diff.create, diff.update, diff.remove, diff.withdrawn,
                                  diff.invalid, requested, acknowledged, affected, status.open.total()));
  if (acknowledged < requested) {
    log(Level::warning, fmt::format("{} of {} sent {} NOT ACKNOWLEDGED{}", requested - acknowledged,
                                    counted(requested, "record"), requested - acknowledged == 1 ? "was" : "were",
                                    status.open.total() == 0 ? ", but since replaced or withdrawn" : ""));
  }
  if (affected != acknowledged)
    log(Level::error, fmt::format("{} acknowledged, but {} MARKED in the ledger", acknowledged, affected));
  if (flagged > 0) log(Level::info, fmt::format("{} went flagged", counted(flagged, "record")));
  if (missed > 0)
    log(Level::warning, fmt::format("the sweep found {} that the watermark had missed", counted(missed, "change")));
  for (const Cause& cause : std::span(status.causes).first(std::min(status.causes.size(), most_causes_logged))) {
    log(cause.needs_person ? Level::error : Level::info,
        fmt::format("{} {}: {}", cause.records, name_of(cause.state), cause.text));
  }
  if (status.causes.size() > most_causes_logged) log(Level::info, "`settle status` shows the other causes");
  if (status.stuck) {
    log(Level::error, fmt::format("{} has been open since {}, which is longer than stuck_after",
                                  show_key(status.oldest.value().key), format_time(status.oldest.value().since)));
  }
}

}  // namespace

void log_invalid(const Job& job, const Plan& plan) {
  for (const auto& [key, why] : plan.invalid)
    job.log(Level::warning, fmt::format("invalid row {}: {}", show_key(key), why));
  if (const int64_t more = plan.report.diff.invalid - std::ssize(plan.invalid); more > 0) {
    job.log(Level::warning, fmt::format("and {} more; after a run, `settle list {} --state invalid` shows them all",
                                        more, job.definition.name));
  }
}

Reconciliation::Reconciliation(const Environment& env, const Definition& definition, Shared& shared, Report& report)
    : env_(env), definition_(definition), shared_(shared), report_(report) {
  report.status.name = definition.name;
}

bool Reconciliation::attempt(const std::function<void()>& step) {
  const auto fail = [&](const char* what, Health health) {
    env_.log.write(Level::error, definition_.name, what);
    report_.add_problem(what, health);
    return false;
  };
  try {
    step();
    return true;
  } catch (const Error& error) {
    return fail(error.what(), health_after(error));
  } catch (const std::exception& error) {  // Out of memory or of threads, say.
    return fail(error.what(), Health::needs_person);
  }
}

bool Reconciliation::prepare() {
  if (definition_.error) throw Error(*definition_.error);
  Job& job = job_.emplace(env_, definition_.reconciler.value());
  job.run = shared_.run;
  job.remote = env_.wiring.remote(job.definition);
  try {
    job.remote->codec().check_rules();
  } catch (const Error& lax) {  // Some remotes do acknowledge with an empty body, so only `check` refuses it.
    job.log(Level::warning, lax.what());
  }
  job.address = job.remote->address();
  job.remote->prepare(nullptr);
  if (!env_.stop() && job.lock(Right::send)) {
    recover(job);
    if (Undoer* undoer = job.remote->undoer())
      undoer->save_with(
          [&ledger = job.ledger, id = job.state.id](const SavedRows& saved) { ledger.add_saved_rows(id, saved); });
    return true;
  }
  const std::string why = env_.stop() ? "stopped before its turn" : "another run is busy with it";
  job.log(Level::warning, why);
  report_.add_problem(why, Health::work_remains);
  return false;
}

void Reconciliation::record_differences(bool full) {
  Job& job = job_.value();
  const auto scanning = job.lock_scan();
  // Children that vanished with their parent must be found before it is deleted.
  full |= job.definition.policy.mode == Mode::mirror && Needs(job).parents_are_deleting();
  const Guard hold = whole_hold(job);
  if (std::exchange(job.state.hold, hold) != hold) {
    job.ledger.save(job.state);
    full = true;
  }
  Scanner scanner(job);
  job.remote->prepare(scanner.shape());
  report_.counts += follow_edit(job);
  const std::scoped_lock turn(shared_.scanning);
  const std::unique_ptr<Plan> plan = scanner.scan(full);
  if (job.definition.policy.pulled || job.ledger.is_shared()) {  // Another may come for a delete at any moment.
    job.ledger.transact([&] {
      apply(job, *plan);
      hold_deletes_of_other_cases(job);
    });
  } else {
    apply(job, *plan);
  }
  scanner.committed();
  scanned_at_ = plan->set.found_at;
  if (plan->deferred > 0) {
    const std::string why = fmt::format("{} changed while another run was sending, and is left for the next",
                                        counted(plan->deferred, "record"));
    job.log(Level::info, why);
    report_.add_problem(why, Health::work_remains);
  }
  add(report_.scan, plan->report);
  only_ = plan->rechecked ? std::optional(known_to_be_current(job, *plan)) : std::nullopt;
  log_invalid(job, *plan);
}

/// After a failed read, what is open is as the last scan left it, and the definition must fit that.
void Reconciliation::check_without_source() {
  Job& job = job_.value();
  if (job.ledger.tally(job.state.id).total == 0) return;
  job.remote->codec().check_fields(job.ledger.change_set(IdRange::of(job.state.id).last).value().shape);
  const auto scanning = job.lock_scan();
  report_.counts += follow_edit(job);
}

bool Reconciliation::reads_closed_inbox() const {
  const auto is_closed = [&](const Connection* source) {
    if (source->traits.switched_off.empty() || shared_.options.every_inbox) return false;
    job_.value().log(Level::info, "not scanned, " + source->traits.switched_off);
    return true;
  };
  return std::ranges::any_of(job_.value().definition.sources(), is_closed);
}

void Reconciliation::scan() {
  attempt([&] { sending_ = prepare(); });
  if (sending_ && reads_closed_inbox()) {
    sending_ = attempt([&] { check_without_source(); });
  } else if (sending_ && !attempt([&] { record_differences(shared_.options.full); })) {
    // A source that is down holds up nothing that is already open.
    sending_ = report_.status.health == Health::work_remains && attempt([&] { check_without_source(); });
  }
  sending_ = sending_ && job_.value().state.hold == Guard::none && !job_.value().definition.policy.pulled &&
             attempt([&] { has_deletes_ = count_early(env_.ledger, job_.value().state.id, 1) > 0; });
}

void Reconciliation::delete_first() {
  sending_ =
      sending_ && attempt([&] {
        Job& job = job_.value();
        Delivery& delivery =
            delivery_.emplace(job, shared_.links.at(job.definition.remote->name), shared_.options.limit);
        // A large backlog is read again only once the remote has shown that it will take it.
        if (only_ && (only_->empty() || delivery.try_only(*only_)) && !attempt([&] { record_differences(true); }))
          return delivery.stop();
        delivery.clear_the_way();
      });
}

void Reconciliation::finish() {
  if (sending_) attempt([&] { delivery_.value().finish(); });
  if (delivery_) report_.counts += delivery_->counts();
  if (delivery_ && !delivery_->problem().empty()) {
    job_.value().log(Level::warning, delivery_->problem());
    report_.add_problem(delivery_->problem(), Health::in_step);
  }
  attempt([&] { conclude(); });
  log_summary(env_, report_);
  const Diff& found = report_.scan.diff;
  if (job_ && job_->held_lock && report_.status.health != Health::misconfigured)
    attempt([&] {
      prune(*job_, found.create + found.update + found.remove + found.invalid + report_.counts.rows_requested);
    });
  delivery_.reset();
  job_.reset();
}

void Reconciliation::conclude() {
  const Health so_far = report_.status.health;
  const Time now = env_.clock.now();
  report_.status = status_of(env_.ledger, definition_.name, job_ ? job_->definition.policy : Policy{}, now);
  report_.status.health = std::max(report_.status.health, so_far);
  if (!job_ || !job_->held_lock) return;
  const RunSummary last = report_.status.last_run.value_or(RunSummary{});
  report_.long_unread = !scanned_at_ && so_far != Health::in_step &&
                        now - last.scanned_at.value_or(now) > job_->definition.policy.retry.stuck_after;
  env_.ledger.add_summary(
      job_->state.id,
      {shared_.run, now, report_.counts, report_.problems.empty() ? "" : report_.problems.front(),
       scanned_at_ ? scanned_at_ : last.scanned_at, report_.status.health == Health::in_step ? now : last.in_step_at});
}

}  // namespace settle
