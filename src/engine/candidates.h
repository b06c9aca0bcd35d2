#pragma once

#include "engine/amendment.h"
#include "engine/plan.h"

namespace settle {

/// A key whose desired and actual state may differ.
struct Candidate : Amendment {
  /// What a plan's spool keeps of it, beside its key and `problem`.
  struct Found {
    ScannedRow sighting;
    bool maybe_known = false;
    bool has_id = false;    ///< The plan keeps one for its new change.
    bool unfit = false;     ///< `problem` is the remote's objection, and not a fault of the row itself.
    bool lost_key = false;  ///< It is absent, but a row with no key has its other values.
  };

  Found found;
  std::string problem;
  Reason reason = Reason::unchanged;

  [[nodiscard]] std::optional<Digest> seen() const {
    return found.sighting.present ? std::optional(found.sighting.digest) : std::nullopt;
  }
};

/// Looks candidates up in the ledger a batch at a time, and compares them.
class Candidates {
 public:
  using Visit = std::function<void(std::span<Candidate>)>;
  Candidates(Job& job, const Plan& plan, Visit visit) : job_(job), plan_(plan), visit_(std::move(visit)) {}

  void add(std::string_view key, const Candidate::Found& found, std::string_view problem);
  void flush();

 private:
  Job& job_;
  const Plan& plan_;
  Visit visit_;
  std::vector<Candidate> slots_;  ///< Kept between batches, with the room that their strings have grown.
  size_t used_ = 0;
};

/// When the version that the remote holds of a settled record was found. None if it holds none.
std::optional<Time> last_sent(Job& job, const Entry& entry);

}  // namespace settle
