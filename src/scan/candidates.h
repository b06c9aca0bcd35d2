#pragma once

#include "model/compare.h"
#include "queue/edit.h"
#include "queue/records.h"
#include "scan/plan.h"

namespace settle {

/// A key whose desired and actual state may differ.
struct Candidate : Edit {
  /// What a plan's spool keeps of a candidate, beside its key and its `problem`.
  struct Found {
    ScannedRow row;
    bool maybe_known = false;  ///< The ledger may have an entry for the key.
    bool has_id = false;       ///< The plan keeps an id for its new change.
    bool unfit = false;        ///< `problem` is the remote's objection, and not a fault of the row itself.
    bool lost_key = false;     ///< Its row is absent, but a row with no key has its other values.
  };

  Found found;
  std::string problem;
  Reason reason = Reason::unchanged;

  [[nodiscard]] std::optional<Digest> seen() const {
    return found.row.present ? std::optional(found.row.digest) : std::nullopt;
  }
};

/// Looks candidates up in the ledger a batch at a time, and compares each with its entry.
class Candidates {
 public:
  using Visit = std::function<void(std::span<Candidate>)>;
  Candidates(Records& records, const Plan& plan, Visit visit)
      : records_(records), plan_(plan), visit_(std::move(visit)) {}

  void add(std::string_view key, const Candidate::Found& found, std::string_view problem);
  void flush();

 private:
  Records& records_;
  const Plan& plan_;
  Visit visit_;
  std::vector<Candidate> slots_;  ///< They are used again for each batch, so that their strings keep their memory.
  size_t used_ = 0;
};

/// When the version that the remote holds of a settled record was found. None if it holds none.
std::optional<Time> last_sent(Records& records, const Entry& entry);

}  // namespace settle
