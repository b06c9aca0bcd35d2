#include "repair/audit_repair.h"

#include <endian.h>
#include <fmt/format.h>

#include "base/strings.h"
#include "engine/apply.h"
#include "engine/scan.h"
#include "engine/status.h"
#include "model/cell.h"

namespace settle {
namespace {

constexpr size_t page_size = 1000;

}  // namespace

AuditRepair::AuditRepair(Job& job, bool repair, bool adopt, std::string by)
    : job_(job), repair_(repair), adopt_(adopt), by_(std::move(by)) {
  job.remote = job.env.wiring.remote(job.definition);
  lock_for_a_person(job);
  job.address = job.remote->address();
  if (const Guard hold = whole_hold(job); hold == Guard::address || (hold != Guard::none && !adopt))
    throw Error(Fault::usage,
                fmt::format("all of {} is held: {}", job.definition.name, explain_guard(hold, job.definition.name)));
  job.state.hold = Guard::none;
}

void AuditRepair::note(Audit& audit, const Finding& finding) {
  const Match match = finding.match;
  if (match > Match::missing || (match == Match::matched && !adopt_) || (match == Match::missing && !repair_)) return;
  const bool there = match != Match::missing;
  std::string value(bytes_of(
      Noted{finding.desired->plain.digest, match, there && finding.actual.front().key == finding.desired->key}));
  if (there && audit.actual().shape().find("remote_id")) {
    if (const std::string_view id = audit.actual().record(finding.actual.front()).cell("remote_id"); id != cell::null)
      value += id;
  }
  noted_.add(std::string(bytes_of(htobe64(finding.desired->plain.offset))) + finding.desired->key, value);
}

Amender::Objection AuditRepair::mend(Amender& amender, Entry& entry, const Noted& noted, const std::string& remote_id) {
  const bool once = job_.definition.policy.mode == Mode::once;
  if (entry.seen != noted.digest || (entry.open && entry.latest.digest != noted.digest))
    return "its row changed during the audit, or an earlier version is under way";
  std::string& known_id = known_ids_[entry.origin];
  const bool new_id = !remote_id.empty() && remote_id != known_id;
  if (new_id) amender.set_remote_id(entry, known_id = remote_id);
  const bool there = noted.match != Match::missing;
  const bool findable = noted.same_key || (job_.definition.send(Op::update).sends_remote_id && !known_id.empty());
  if (there && !findable && !once && entry.open) {
    amender.begun(entry).guard = Guard::spelling;
    ++held_;
    return nullptr;
  }
  if (noted.match == Match::matched || (once && there && adopt_ && entry.open)) {
    if (!entry.open) return new_id ? nullptr : "already settled";
    close(entry, Ending::adopted);
    return nullptr;
  }
  if (there && !findable) return "the remote spells its key otherwise, so it might be made twice";
  return queue(amender, entry, noted);
}

Amender::Objection AuditRepair::queue(Amender& amender, Entry& entry, const Noted& noted) {
  const bool there = noted.match == Match::different;
  if (!entry.open && (!repair_ || entry.ending == Ending::skipped))
    return repair_ ? "skipped; `settle resend` sends it" : "different; --repair sends it";
  if (!entry.open && job_.definition.policy.mode == Mode::once && (there || entry.latest.digest != noted.digest))
    return "changed since its one delivery";
  if (entry.open && (entry.state() == State::awaiting || (entry.progress && entry.progress->prior)))
    return "its last request is unanswered";
  if (!entry.open) amender.open_again(entry, Op::update, content_of(entry), noted.digest);
  // What the remote holds is no version of ours, so no return to an earlier value may cancel this.
  const ChangeId base = entry.before.base != 0 ? entry.before.base : entry.latest.content;
  entry.before = there ? Standing{base, entry.before.digest, base} : Standing{};
  entry.latest.op = there ? Op::update : Op::create;
  if (!there) amender.set_remote_id(entry, {});
  if (repair_ && entry.progress && entry.state() != State::invalid)
    entry.progress = Progress{.guard = entry.progress->guard, .since = entry.progress->since, .due = amender.now()};
  return nullptr;
}

RepairReport AuditRepair::apply() {
  Scanner scanner(job_);
  const std::unique_ptr<Plan> plan = scanner.scan(true);
  RepairReport report;
  job_.ledger.transact([&] {
    settle::apply(job_, *plan);
    Amender amender(job_, "audit", by_);
    for (bool more = true; more;) {
      std::vector<std::string> keys;
      std::vector<std::string> values;
      for (std::string_view key, value; keys.size() < page_size && (more = noted_.next(key, value));) {
        keys.emplace_back(key.substr(sizeof(uint64_t)));
        values.emplace_back(value);
      }
      report.rows_requested += std::ssize(keys);
      std::vector<Entry> entries = load_entries(job_.ledger, job_.state.id, std::move(keys));
      known_ids_ = job_.ledger.remote_ids(entries);
      amender.amend(entries, [&, next = values.begin()](Entry& entry) mutable {
        const std::string& value = *next++;
        return mend(amender, entry, from_bytes<Noted>(value), value.substr(sizeof(Noted)));
      });
    }
    report.rows_affected = amender.finish(report.notes) - held_;
    if (held_ > 0)
      report.notes.push_back(
          fmt::format("{} held: {}", counted(held_, "record"), explain_guard(Guard::spelling, job_.definition.name)));
    if (adopt_ && report.rows_affected > 0) job_.keep_address();
    job_.ledger.save(job_.state);
  });
  scanner.committed();
  return report;
}

}  // namespace settle
