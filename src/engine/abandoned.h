#pragma once

#include <unordered_map>

#include "ledger/ledger.h"

namespace settle {

/// The changes that a dead run may have sent. Until the next run recovers them, the ledger has only
/// their intents, so the commands that write nothing put them in doubt as they read them.
class Abandoned {
 public:
  static constexpr std::string_view cause = "a run ended before it recorded a reply";

  Abandoned() = default;
  /// None while a run has the reconciler.
  Abandoned(Ledger& ledger, ReconcilerId id);

  /// Each as the ledger has it, by its id.
  [[nodiscard]] const std::unordered_map<ChangeId, OpenChange>& changes() const { return changes_; }
  /// Makes `entry` what recovery will.
  void apply(Entry& entry, const Policy& policy) const;

 private:
  std::unordered_map<ChangeId, OpenChange> changes_;
  Time sent_at_;
};

}  // namespace settle
