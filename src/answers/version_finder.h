#pragma once

#include <map>

#include "answers/answering.h"
#include "queue/records.h"

namespace settle {

/// Works out which version of which record an answer means.
class VersionFinder {
 public:
  VersionFinder(Records& records, const Answerer& who, Time now) : records_(records), who_(who), now_(now) {}

  /// Reads in a few queries what `find` will need for these answers. Returns the changes that they most likely mean.
  std::vector<IdRange> read_ahead(std::span<const Answer> answers);
  /// The version's id, or 0 if the answer means none.
  ChangeId find(const Answer& answer) { return answer.id.empty() ? by_key(answer) : by_id(answer.id); }

 private:
  /// What has happened to some records.
  struct Pasts {
    std::map<std::string, std::vector<PastVersion>> versions;  ///< By the `numeric_key` of an answer.
    Histories history_of;
  };

  [[nodiscard]] bool is_ours(ChangeId id) const { return records_.id != 0 && IdRange::of(records_.id).contains(id); }
  ChangeId by_id(const std::string& name);
  ChangeId by_key(const Answer& answer);
  Pasts pasts_of(const std::vector<const Answer*>& answers);
  [[nodiscard]] std::optional<bool> has_answered(const std::vector<HistoryLine>& history) const;

  Records& records_;
  const Answerer& who_;
  Time now_;
  std::optional<ChangeSet> last_set_;
  Pasts read_ahead_;
};

}  // namespace settle
