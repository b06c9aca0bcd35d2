#include "engine/apply.h"

#include <endian.h>
#include <fmt/format.h>

#include "base/prefetch.h"
#include "engine/diff.h"
#include "model/transition.h"

namespace settle {
namespace {

struct Opening {
  ChangeId origin;
  int64_t version;
  ChangeId content;
  size_t offset;
  uint32_t size;
  Op op;
};

struct OpeningBatch {
  std::vector<OpenChange> changes;
  std::vector<PayloadPage> pages;
};

class Replayer {
 public:
  Replayer(Job& job, Plan& plan) : job_(job), plan_(plan), next_delete_(plan.set.ids.first) {}

  void advance(Candidate& candidate) {
    Entry& entry = candidate.entry;
    if (entry.open && plan_.claimed.contains(entry.latest.id)) {
      // A guard judges a scan as a whole, and what a later one found alone would pass it.
      if (plan_.holds != Holds{}) {
        throw Error(
            Fault::unavailable,
            "the scan tripped a guard while another run was sending some of its records, and is left for the next run");
      }
      ++plan_.deferred;
      return;
    }
    const Time since = entry.open ? job_.payloads.set_of(entry.latest.id).found_at : plan_.set.found_at;
    if (opens_change(candidate.reason)) {
      open_version(candidate, since);
    } else if (candidate.reason == Reason::reverted ||
               (candidate.reason == Reason::withdrawn && plan_.holds.withdrawals == Guard::none)) {
      close(entry, Ending::withdrawn);
    } else if (candidate.reason != Reason::unchanged) {
      follow_leaving(candidate.reason, progress_of(entry.progress, since));
    } else if (entry.ending == Ending::skipped && candidate.seen() && candidate.seen() != entry.latest.digest) {
      entry.ending = Ending::withdrawn;  // The row has changed, back to what the remote holds, which ends a skip.
    }
    // What reappeared may differ from its change under way, and later scans must go on noticing that.
    entry.seen = candidate.reason == Reason::reappeared ? entry.latest.digest : candidate.seen();
  }

 private:
  void follow_leaving(Reason reason, Progress& progress) const {
    progress.leaving = reason != Reason::reappeared;
    if (reason == Reason::withdrawn && progress.guard == Guard::none) progress.guard = plan_.holds.withdrawals;
    if (reason == Reason::reappeared && !outlasts_versions(progress.guard)) progress.guard = Guard::none;
    if (reason == Reason::leaving && progress.state == State::invalid) {
      progress.guard = Guard::none;
      progress.attempts = 0;
      resume_doubt(progress, job_.definition.policy, plan_.set.found_at);
      progress.cause = "it is no longer desired, but was perhaps applied";
    }
  }

  [[nodiscard]] Guard guard_for(const Candidate& candidate) const {
    if (candidate.reason == Reason::removed) return candidate.found.lost_key ? Guard::keyless : plan_.holds.deletes;
    const Guard earlier = candidate.entry.progress ? candidate.entry.progress->guard : Guard::none;
    if (outlasts_versions(earlier) && !plan_.findings.redefined) return earlier;
    return candidate.reason == Reason::created || candidate.reason == Reason::updated ? plan_.holds.puts : Guard::none;
  }

  /// An offer or an answer since the diff may call for a change that the plan has no id for, or leave one unused.
  ChangeId id_for(const Candidate& candidate) {
    const bool deleting = candidate.reason == Reason::removed;
    if (!candidate.found.has_id) return ++plan_.set.ids.last;
    return deleting
               ? next_delete_++
               : plan_.set.ids.first + plan_.findings.deletes + plan_.positions.rank(candidate.found.sighting.position);
  }

  void open_version(Candidate& candidate, Time since) {
    Entry& entry = candidate.entry;
    const ScannedRow& sighting = candidate.found.sighting;
    const Time now = plan_.set.found_at;
    const Op op = op_for(candidate.reason);
    const ChangeId id = id_for(candidate);
    const Guard guard = guard_for(candidate);
    supersede(entry, {.id = id, .op = op, .content = id, .digest = sighting.digest}, job_.definition.policy, since,
              now);
    if (guard != Guard::none) progress_of(entry.progress, now).guard = guard;
    if (op == Op::none || candidate.found.unfit) set_invalid(progress_of(entry.progress, now), candidate.problem);
  }

  Job& job_;
  Plan& plan_;
  ChangeId next_delete_;
};

bool fill(Openings& openings, PayloadPacker& packer, OpeningBatch& batch) {
  constexpr size_t most_changes = 1024;
  constexpr size_t most_bytes = size_t{256} << 10U;
  batch.changes.clear();
  batch.pages.clear();
  for (size_t bytes = 0; batch.changes.size() < most_changes && bytes < most_bytes;) {
    std::string_view key;
    std::string_view cells;
    if (!openings.next(batch.changes.emplace_back(), key, cells)) {
      batch.changes.pop_back();
      packer.finish(batch.pages);
      return false;
    }
    if (cells.empty()) continue;
    packer.add(batch.changes.back().latest.id, key, cells, batch.pages);
    bytes += cells.size();
  }
  return true;
}

}  // namespace

void replay(Job& job, Plan& plan, const std::function<void(std::span<Candidate>)>& visit) {
  Replayer replayer(job, plan);
  Candidates candidates(job, plan, [&](std::span<Candidate> batch) {
    for (Candidate& candidate : batch) replayer.advance(candidate);
    visit(batch);
  });
  Spool::Reader reader(plan.candidates);
  for (std::string_view key, found; reader.next(key, found);) {
    candidates.add(key, from_bytes<Candidate::Found>(found), found.substr(sizeof(Candidate::Found)));
  }
  candidates.flush();
}

void Openings::add(const Entry& entry, const ScannedRow& sighting) {
  const Version& latest = entry.latest;
  const Opening opening{
      entry.origin, latest.number, latest.content, sighting.offset, latest.op == Op::remove ? 0 : sighting.size,
      latest.op};
  sorter_.add(bytes_of(htobe64(static_cast<uint64_t>(latest.id))), buffer_.assign(bytes_of(opening)).append(entry.key));
}

bool Openings::next(OpenChange& change, std::string_view& key, std::string_view& cells) {
  std::string_view id;
  std::string_view value;
  if (!sorter_.next(id, value)) return false;
  const auto opening = from_bytes<Opening>(value);
  change.origin = opening.origin;
  change.latest = {static_cast<ChangeId>(be64toh(from_bytes<uint64_t>(id))), opening.version, opening.op,
                   opening.content};
  key = value.substr(sizeof opening);
  cells = opening.size == 0 ? std::string_view() : cells_.at(opening.offset, opening.size);
  return true;
}

void apply(Job& job, Plan& plan) {
  Ledger& ledger = job.ledger;
  const ReconcilerId id = job.state.id;
  if (plan.candidates.size() == 0 && plan.next == job.state) return;
  ledger.transact([&] {
    bool recovered = false;
    plan.claimed = claimed_by_others(job, recovered);
    Openings openings(plan);
    std::vector<Amendment*> amendments;
    size_t written = 0;
    replay(job, plan, [&](std::span<Candidate> batch) {
      amendments.clear();
      for (Candidate& candidate : batch) {
        amendments.push_back(&candidate);
        if (candidate.is_new_version()) openings.add(candidate.entry, candidate.found.sighting);
      }
      write_amendments(ledger, id, amendments);
      job.env.log.progress(job.definition.name, fmt::format("recorded {} changes", written += batch.size()));
    });
    PayloadPacker packer;
    Prefetch<OpeningBatch> batches([&](OpeningBatch& batch) { return fill(openings, packer, batch); });
    while (const OpeningBatch* batch = batches.next()) {
      ledger.open(batch->changes);
      for (const PayloadPage& page : batch->pages) ledger.add_payloads(page);
    }
    if (plan.set.ids.last >= plan.set.ids.first) ledger.add_change_set(plan.set);
    if (plan.deferred > 0) {  // So that the next scan reads those rows again.
      const bool full = plan.report.kind == ScanKind::full;
      plan.next.watermark = full ? "" : job.state.watermark;
      if (full) plan.next.swept_at.reset();
    }
    ledger.save(plan.next);
  });
  job.state = plan.next;
}

}  // namespace settle
