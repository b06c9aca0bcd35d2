#pragma once

#include "ledger/ledger.h"

namespace settle {

/// An entry that is being changed, with enough of what it was to know what to write.
struct Amendment {
  Entry entry;
  Version was;
  Ending was_ending = Ending::remote;
  std::optional<State> was_open;

  /// Call it on the entry as loaded.
  void begin() {
    was = entry.latest;
    was_ending = entry.open ? Ending::superseded : entry.ending;
    was_open = entry.open ? std::optional(entry.state()) : std::nullopt;
  }
  [[nodiscard]] bool is_new_version() const { return entry.latest.id != was.id; }
};

inline OpenChange open_change_of(const Entry& entry) { return {entry.origin, entry.latest, entry.progress}; }

/// Writes amendments, within a transaction. The caller opens new versions, since a scan has a better
/// order for that than this one. Returns how many open changes were closed or replaced.
int64_t write_amendments(Ledger& ledger, ReconcilerId id, std::span<Amendment* const> amendments);

/// Loads one entry, lets `change` amend it without making a new version, and writes it.
void amend(Ledger& ledger, ReconcilerId id, std::string_view key, const std::function<void(Entry&)>& change);

}  // namespace settle
