#include "scan/diff.h"

#include <unordered_set>

#include "base/prefetch.h"
#include "model/cell.h"
#include "scan/candidates.h"

namespace settle {
namespace {

constexpr size_t most_invalid_listed = 10;

class Differ {
 public:
  Differ(Records& records, const Reconciler& reconciler, Codec* codec, Plan& plan)
      : records_(records),
        key_(reconciler.key_columns()),
        codec_(codec),
        plan_(plan),
        cells_(plan.cells),
        candidates_(records, plan, [this](std::span<Candidate> batch) {
          for (Candidate& candidate : batch) consider(candidate);
        }) {}

  /// Looks up every key that was seen.
  void look_up(SortedRows& seen) {
    while (seen.next()) candidates_.add(seen.key(), {seen.row(), true}, seen.problem());
    candidates_.flush();
  }

  /// Walks the rows and the ledger side by side, both in key order. Returns how many keys are desired.
  int64_t merge(SortedRows& seen, bool every_key) {
    std::string after;
    Prefetch<Fingerprints> known([&](Fingerprints& page) {
      const bool more = records_.ledger.fingerprints(records_.id, after, page);
      if (more) after = page.key(page.size() - 1);
      return more;
    });
    int64_t desired = 0;
    bool more = seen.next();
    const auto advance = [&] {
      desired += seen.row().present ? 1 : 0;
      if (is_keyless(seen.key()) && seen.row().present) keyless_.insert(without_key(record_of(seen.row())));
      more = seen.next();
    };
    const auto add_unknown = [&] {
      if (seen.row().present) candidates_.add(seen.key(), {seen.row(), false}, seen.problem());
      advance();
    };
    while (const Fingerprints* page = known.next()) {
      for (size_t index = 0; index < page->size(); ++index) {
        const std::string_view key = page->key(index);
        int order = 1;
        while (more && (order = std::string_view(seen.key()).compare(key)) < 0) add_unknown();
        const bool matched = more && order == 0;
        compare_known(key, page->seen(index), matched ? &seen : nullptr, every_key);
        if (matched) advance();
      }
    }
    while (more) add_unknown();
    candidates_.flush();
    return desired;
  }

 private:
  void compare_known(std::string_view key, const std::optional<Digest>& last_seen, const SortedRows* seen,
                     bool every_key) {
    const bool present = seen != nullptr && seen->row().present;
    if (!every_key && (present ? last_seen == seen->row().digest : !last_seen)) {
      plan_.report.diff.unchanged += present ? 1 : 0;
    } else if (seen != nullptr) {
      candidates_.add(key, {seen->row(), true}, seen->problem());
    } else {
      candidates_.add(key, {{}, true}, {});
    }
  }

  Record record_of(const ScannedRow& row) { return {*plan_.shape, cells_.at(row.offset, row.size)}; }

  [[nodiscard]] Digest without_key(const Record& record) const {
    Digest digest = 0;
    std::string scratch;
    for (const std::string& name : plan_.shape->names()) {
      if (!key_.find(name)) digest = digest_of(cell::canonical(record.cell(name), scratch), digest);
    }
    return digest;
  }

  void screen(Candidate& candidate) {
    const Op op = op_for(candidate.reason).value_or(Op::none);
    if (!is_put(op) || codec_ == nullptr || !codec_->screens(op)) return;
    const Change change{
        .open = {.latest = {.op = op}}, .payload = {.record = record_of(candidate.found.row)}, .set = &plan_.set};
    try {
      codec_->screen(change);
    } catch (const Unfit& unfit) {
      candidate.problem = unfit.what();
      candidate.found.unfit = true;
    }
  }

  void count(const Candidate& candidate) {
    Diff& diff = plan_.report.diff;
    const Reason reason = candidate.found.unfit ? Reason::invalid : candidate.reason;
    const bool edited = reason == Reason::created || reason == Reason::updated;
    plan_.findings.puts += edited ? 1 : 0;
    plan_.findings.withdrawals += reason == Reason::withdrawn ? 1 : 0;
    const ScannedRow& row = candidate.found.row;
    if ((edited || reason == Reason::removed) && row.behind && !candidate.was_open) ++plan_.report.missed_by_watermark;
    if (reason == Reason::invalid) {
      ++diff.invalid;
      plan_.findings.unsure_of_keys |=
          (plan_.computed_keys && is_keyless(candidate.entry.key)) || (plan_.paged && row.duplicate);
      if (plan_.invalid.size() < most_invalid_listed)
        plan_.invalid.emplace_back(candidate.entry.key, candidate.problem);
    } else if (op_for(reason)) {
      ++(reason == Reason::created ? diff.create : reason == Reason::removed ? diff.remove : diff.update);
    } else if (reason == Reason::withdrawn || (reason == Reason::reverted && candidate.was.op != Op::none)) {
      ++diff.withdrawn;
    } else if (row.present) {
      ++diff.unchanged;
    }
  }

  void consider(Candidate& candidate) {
    screen(candidate);
    count(candidate);
    const Entry& entry = candidate.entry;
    if (candidate.reason == Reason::removed && !keyless_.empty()) {
      candidate.found.lost_key = keyless_.contains(without_key(records_.payloads.payload(entry.latest.content).record));
    }
    if (candidate.reason == Reason::unchanged && plan_.stale_before && candidate.seen()) {
      if (const auto sent = last_sent(records_, entry))
        plan_.next.oldest_sent_at = std::min(plan_.next.oldest_sent_at, sent);
    }
    // A change that is under way is left unnoted, so that later scans think about it again.
    if (candidate.reason == Reason::under_way ||
        (candidate.reason == Reason::unchanged && entry.seen == candidate.seen()))
      return;
    if (op_for(candidate.reason) && candidate.reason != Reason::removed)
      plan_.positions.add(candidate.found.row.position);
    candidate.found.maybe_known = entry.known();
    candidate.found.has_id = op_for(candidate.reason).has_value();
    const std::string_view found = bytes_of(candidate.found);
    plan_.candidates.append_pair(entry.key,
                                 candidate.problem.empty() ? found : buffer_.assign(found).append(candidate.problem));
  }

  Records& records_;
  Shape key_;
  Codec* codec_;
  Plan& plan_;
  Spool::Reader cells_;
  Candidates candidates_;
  std::string buffer_;
  std::unordered_set<Digest> keyless_;  ///< The rows with no key. They sort first, so all are known before any delete.
};

}  // namespace

void find_differences(Records& records, const Reconciler& reconciler, Codec* codec, SortedRows& rows, Coverage coverage,
                      Plan& plan) {
  Differ differ(records, reconciler, codec, plan);
  if (coverage == Coverage::some_rows) {
    differ.look_up(rows);
  } else {
    plan.next.desired = differ.merge(rows, coverage == Coverage::all_keys);
  }
  plan.report.rows_read = static_cast<int64_t>(rows.rows());
  plan.findings.deletes = plan.report.diff.remove;
  plan.findings.no_rows = coverage != Coverage::some_rows && rows.rows() == 0;
  plan.holds = apply_guards(plan.findings, records.policy);

  const auto last_set = records.ledger.last_change_set(records.id);
  const ChangeId last = last_set ? last_set->ids.last : IdRange::of(records.id).first;
  plan.set.ids = {last + 1, last + plan.findings.deletes + plan.positions.seal()};
}

}  // namespace settle
