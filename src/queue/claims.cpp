#include "queue/claims.h"

#include <algorithm>

#include "queue/recovery.h"

namespace settle {

void IdSet::add(IdRange ids) {
  size_ += static_cast<size_t>(ids.last - ids.first + 1);
  if (const auto before = first_by_last_.extract(ids.first - 1)) ids.first = before.mapped();
  first_by_last_[ids.last] = ids.first;
}

void IdSet::remove(ChangeId id) {
  if (!contains(id)) return;
  const auto range = first_by_last_.lower_bound(id);
  if (range->second < id) first_by_last_[id - 1] = range->second;
  range->second = id + 1;
  if (range->first == id) first_by_last_.erase(range);
  --size_;
}

bool IdSet::contains(ChangeId id) const {
  const auto range = first_by_last_.lower_bound(id);
  return range != first_by_last_.end() && range->second <= id;
}

std::vector<IdRange> IdSet::ranges() const {
  std::vector<IdRange> all;
  for (const auto& [last, first] : first_by_last_) all.push_back({first, last});
  return all;
}

OthersClaims claims_of_others(Write& write, Records& records, RunId own, Time now, Log& log) {
  std::vector<Claim> claims = write.claims(records.id);
  std::erase_if(claims, [&](const Claim& claim) { return claim.run == own; });
  const std::vector<RunId> live = claims.empty() ? std::vector<RunId>() : write.live_runs();
  OthersClaims others;
  for (const Claim& claim : claims) {
    if (std::ranges::count(live, claim.run) > 0) {
      for (const IdRange& range : claim.changes) others.changes.add(range);
      continue;
    }
    recover(write, records, now, log);
    write.put_claim(records.id, {claim.run});
    others.recovered = true;
  }
  return others;
}

}  // namespace settle
