#pragma once

#include "support/databases.h"
#include "support/served.h"

namespace settle::test {

/// The project in tests/ledgers/1-open, with its ledger as format 1 left it: with records in every open state.
/// `record.py` in that folder says which record is in which. settle has not opened the ledger yet.
class OpenLedger : public Served {
 public:
  /// The ledger is a SQLite file, unless `postgres` is given.
  explicit OpenLedger(const ServerDatabase* postgres = nullptr);

  /// Checks that `settle check` is clean, and that each reconciler has as many records in each state as it had.
  void check_it_is_whole();
  /// Runs, and checks that each request that was perhaps applied goes again with its idempotency key and its body.
  /// Returns every request of the run.
  std::vector<Received> check_repeats_are_the_same();

  /// What the program of format 1 sent and offered.
  const Json recorded;
};

}  // namespace settle::test
