#include "scan/apply.h"

#include <endian.h>
#include <fmt/format.h>

#include "base/prefetch.h"
#include "base/sorter.h"
#include "model/lifecycle/lifecycle.h"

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

/// The new changes of a plan, sorted from key order into the order in which they are sent.
class Openings {
 public:
  explicit Openings(const Plan& plan) : cells_(plan.cells) {}

  void add(const Entry& entry, const ScannedRow& row) {
    const Version& latest = entry.latest;
    const Opening opening{
        entry.origin, latest.number, latest.content, row.offset, latest.op == Op::remove ? 0 : row.size, latest.op};
    sorter_.add(bytes_of(htobe64(static_cast<uint64_t>(latest.id))),
                buffer_.assign(bytes_of(opening)).append(entry.key));
  }

  /// Gives the next change, without progress. `cells` is empty for a change that borrows its payload.
  bool next(OpenChange& change, std::string_view& key, std::string_view& cells) {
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

 private:
  Sorter sorter_;
  Spool::Reader cells_;
  std::string buffer_;
};

/// Passes each candidate to the state machine, with the id that its new change takes.
class Replayer {
 public:
  Replayer(Records& records, Plan& plan, const IdSet& claimed)
      : records_(records), plan_(plan), claimed_(claimed), next_delete_(plan.set.ids.first) {}

  void advance(Candidate& candidate) {
    Entry& entry = candidate.entry;
    if (entry.open && claimed_.contains(entry.latest.id)) return defer();
    const bool unsendable = candidate.reason == Reason::invalid || candidate.found.unfit;
    Scanned event{candidate.reason, candidate.seen(), unsendable ? candidate.problem : std::string_view(), plan_.holds,
                  plan_.findings.redefined};
    if (candidate.found.lost_key) event.holds.deletes = Guard::keyless;
    const Time now = plan_.set.found_at;
    const Time found_at = entry.open && !entry.progress ? records_.payloads.set_of(entry.latest.id).found_at : now;
    apply(entry, event, {records_.policy, now, found_at, op_for(candidate.reason) ? id_for(candidate) : 0});
  }

 private:
  void defer() {
    // A guard judges a scan as a whole, and what a later scan found alone would pass it.
    if (plan_.holds != Holds{}) {
      throw Error(
          Fault::unavailable,
          "the scan tripped a guard while another run was sending some of its records, and is left for the next run");
    }
    ++plan_.deferred;
  }

  /// An offer or an answer since the diff may call for a change that the plan has no id for, or leave an id unused.
  ChangeId id_for(const Candidate& candidate) {
    if (!candidate.found.has_id) return ++plan_.set.ids.last;
    if (candidate.reason == Reason::removed) return next_delete_++;
    return plan_.set.ids.first + plan_.findings.deletes + plan_.positions.rank(candidate.found.row.position);
  }

  Records& records_;
  Plan& plan_;
  const IdSet& claimed_;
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

void replay(Records& records, Plan& plan, const IdSet& claimed,
            const std::function<void(std::span<Candidate>)>& visit) {
  Replayer replayer(records, plan, claimed);
  Candidates candidates(records, plan, [&](std::span<Candidate> batch) {
    for (Candidate& candidate : batch) replayer.advance(candidate);
    visit(batch);
  });
  Spool::Reader reader(plan.candidates);
  for (std::string_view key, found; reader.next(key, found);) {
    candidates.add(key, from_bytes<Candidate::Found>(found), found.substr(sizeof(Candidate::Found)));
  }
  candidates.flush();
}

void apply(Write& write, Records& records, Plan& plan, Log& log) {
  const OthersClaims others = claims_of_others(write, records, plan.set.run, plan.set.found_at, log);
  Openings openings(plan);
  std::vector<Edit*> edits;
  size_t written = 0;
  replay(records, plan, others.changes, [&](std::span<Candidate> batch) {
    edits.clear();
    for (Candidate& candidate : batch) {
      edits.push_back(&candidate);
      if (candidate.is_new_version()) openings.add(candidate.entry, candidate.found.row);
    }
    write_edits(write, records.id, edits);
    log.progress(records.name, fmt::format("recorded {} changes", written += batch.size()));
  });
  PayloadPacker packer;
  Prefetch<OpeningBatch> batches([&](OpeningBatch& batch) { return fill(openings, packer, batch); });
  while (const OpeningBatch* batch = batches.next()) {
    write.open(batch->changes);
    for (const PayloadPage& page : batch->pages) write.add_payloads(page);
  }
  if (plan.set.ids.last >= plan.set.ids.first) write.add_change_set(plan.set);
  if (plan.deferred > 0) {  // The cursor stays behind, so that the next scan reads those rows again.
    const bool full = plan.report.kind == ScanKind::full;
    plan.next.cursor = full ? "" : write.reconciler(records.name).cursor;
    if (full) plan.next.swept_at.reset();
  }
  write.save(plan.next);
}

}  // namespace settle
