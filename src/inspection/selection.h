#pragma once

#include "config/definitions.h"
#include "queue/recovery.h"

namespace settle {

/// Which records a person means. Every part that is given must hold. With no part given, it means every record.
struct Selection {
  std::vector<std::string> key_values;  ///< Whole keys one after another, each in the order of `key`.
  std::string state;
  std::string where;

  [[nodiscard]] bool is_everything() const { return key_values.empty() && state.empty() && where.empty(); }
};

struct Selected {
  int64_t matched = 0;
  std::vector<std::string> unknown_keys;
};

/// Finds one reconciler's records for a person, and says what state each is in.
class RecordFinder {
 public:
  RecordFinder(Read& read, const Reconciler& definition);

  /// Visits the selected records a page at a time. With `only_open`, a record that is not open is passed over, unless
  /// it is named by its key.
  Selected select(const Selection& selection, bool only_open, const Records::VisitEntries& visit);

  /// One of the open states, or else "acknowledged", "deleted", "withdrawn" or "skipped".
  [[nodiscard]] std::string_view state_of(const Entry& entry) const;
  /// Why the record is open. It may be empty.
  [[nodiscard]] std::string cause_of(const Entry& entry) const;
  /// Whether a hold on the whole reconciler covers the record.
  [[nodiscard]] bool is_held_with_all(const Entry& entry) const {
    return state.hold != Guard::none && (entry.open || entry.seen);
  }

  const Reconciler& reconciler;
  const ReconcilerState state;
  Records records;

 private:
  std::vector<Entry> by_keys(std::vector<std::string> values, std::vector<std::string>& unknown);

  UnrecoveredChanges unrecovered_;
};

}  // namespace settle
