#pragma once

#include "engine/job.h"
#include "inspection/audit.h"
#include "repair/amender.h"
#include "repair/repair.h"

namespace settle {

/// Brings the ledger into line with an audit: `repair` queues the missing and different, and `adopt` records the
/// matched as acknowledged. Either notes that the remote has the different, so that they go as updates.
class AuditRepair {
 public:
  /// Takes the lock, so that nothing is sent while the remote is being listed.
  AuditRepair(Job& job, bool repair, bool adopt, std::string by);

  void note(Audit& audit, const Finding& finding);
  /// After the whole audit: scans, and writes, in one transaction.
  RepairReport apply();

 private:
  struct Noted {
    Digest digest = 0;
    Match match = Match::matched;
    bool same_key = false;
  };
  Amender::Objection mend(Amender& amender, Entry& entry, const Noted& noted, const std::string& remote_id);
  Amender::Objection queue(Amender& amender, Entry& entry, const Noted& noted);

  Job& job_;
  bool repair_;
  bool adopt_;
  std::string by_;
  int64_t held_ = 0;
  RemoteIds known_ids_;  ///< Of the entries being mended.
  Sorter noted_;         ///< In the query's order, which is that of the changes' ids.
};

}  // namespace settle
