#pragma once

#include <map>

#include "base/log.h"
#include "queue/records.h"

// On a shared ledger, a run claims the changes that it takes from the queue. Until it has booked them, or has died, no
// other run sends them and no scan replaces them. That is all that keeps one request per key in flight.
namespace settle {

/// A set of change ids, kept as ranges.
class IdSet {
 public:
  /// None of the ids may be in the set already.
  void add(IdRange ids);
  void remove(ChangeId id);
  [[nodiscard]] bool contains(ChangeId id) const;
  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] std::vector<IdRange> ranges() const;

 private:
  std::map<ChangeId, ChangeId> first_by_last_;
  size_t size_ = 0;
};

/// The changes that other runs have claimed.
struct OthersClaims {
  IdSet changes;
  bool recovered = false;  ///< A run had died, and its changes are free again.
};

/// Reads the claims of all runs but `own`, and recovers from those runs that have died.
OthersClaims claims_of_others(Write& write, Records& records, RunId own, Time now, Log& log);

}  // namespace settle
