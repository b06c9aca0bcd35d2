#pragma once

#include "ledger/ledger.h"

namespace settle {

/// An entry that is being altered, with enough of what it was to know which rows to write.
struct Edit {
  Entry entry;
  Version was;
  Ending was_ending = Ending::remote;
  std::optional<State> was_open;

  /// Call this on the entry as it was loaded, before altering it.
  void begin() {
    was = entry.latest;
    was_ending = entry.open ? Ending::superseded : entry.ending;
    was_open = entry.open ? std::optional(entry.state()) : std::nullopt;
  }
  [[nodiscard]] bool is_new_version() const { return entry.latest.id != was.id; }
};

/// Writes the edits. The caller then opens the new versions itself, because a scan has a better order for that.
void write_edits(Write& write, ReconcilerId id, std::span<Edit* const> edits);

}  // namespace settle
