#include "scan/candidates.h"

#include <utility>

namespace settle {
namespace {

constexpr size_t batch_size = 512;

}  // namespace

std::optional<Time> last_sent(Records& records, const Entry& entry) {
  const ChangeId content = entry.at_remote().acknowledged;
  if (entry.open || content == 0 || entry.ending == Ending::skipped) return std::nullopt;
  return records.payloads.set_of(is_acknowledged(entry.ending) ? entry.latest.id : content).found_at;
}

void Candidates::add(std::string_view key, const Candidate::Found& found, std::string_view problem) {
  Candidate& slot = used_ < slots_.size() ? slots_[used_] : slots_.emplace_back();
  slot.entry.reset(key);
  slot.found = found;
  slot.problem = problem;
  if (++used_ == batch_size) flush();
}

void Candidates::flush() {
  const std::span batch(slots_.data(), std::exchange(used_, 0));
  std::vector<Entry*> known;
  for (Candidate& candidate : batch) {
    if (candidate.found.maybe_known) known.push_back(&candidate.entry);
  }
  if (!known.empty()) records_.ledger.load(records_.id, known);
  for (Candidate& candidate : batch) {
    std::optional<Desired> desired;
    if (candidate.found.row.present) {
      desired = {candidate.found.row.digest, candidate.found.unfit ? std::string_view() : candidate.problem};
      const auto sent = plan_.stale_before ? last_sent(records_, candidate.entry) : std::nullopt;
      desired->stale = sent && (sent <= plan_.stale_before || sent > plan_.set.found_at);
    }
    candidate.begin();
    candidate.reason = compare(desired, candidate.entry, records_.policy, plan_.findings.edited);
  }
  visit_(batch);
}

}  // namespace settle
