#pragma once

#include "queue/records.h"
#include "reading/query_reader.h"
#include "scan/plan.h"

namespace settle {

/// Whether the requests that a command makes to its sources are counted in the ledger, against their `rate`.
enum class Pacing { recorded, unrecorded };

ReadContext read_context(const Environment& env, const std::string& reconciler, Pacing pacing);
RecordHistory history_of(Records& records);
/// Stands for the names of a reconciler's key columns.
Digest key_digest_of(const Reconciler& reconciler);

/// Reads desired state, on one snapshot of the source, and finds how it differs from the ledger.
class Scanner {
 public:
  /// Reads the lookups, compiles the query, and checks the definition against the query's columns. `codec` may be null.
  Scanner(const ReadContext& context, const Reconciler& reconciler, Records& records, const ReconcilerState& state,
          Codec* codec);

  /// Null if the source has no rows to take columns from.
  [[nodiscard]] const Shape* shape() const { return facts_.shapeless ? nullptr : &shape_; }
  /// "TABLE (COLUMN)", if an index there would spare incremental scans from reading every row.
  std::string missing_index() { return query_->missing_index(); }
  /// The scan is incremental where that is safe. It writes nothing, so a read that fails has changed nothing.
  std::unique_ptr<Plan> scan(bool force_full, RunId run = 0);
  /// Tells the source which cursor the ledger now holds. Call it after the plan's transaction has committed.
  void committed(const Plan& plan) { query_.source().committed(plan.next.cursor); }

 private:
  [[nodiscard]] std::unique_ptr<Plan> new_plan(ScanKind kind) const;
  [[nodiscard]] bool refresh_is_due() const;
  std::unique_ptr<Plan> full();
  /// Null if it turns out that only a full scan can be trusted, or would be quicker.
  std::unique_ptr<Plan> incremental();

  const Environment& env_;
  const Reconciler& reconciler_;
  Records& records_;
  const ReconcilerState& state_;
  Codec* codec_;
  Time began_;
  Lookups lookups_;
  Digest lookups_digest_;
  QueryReader query_;
  Snapshot::Facts facts_;
  RowEncoder encoder_;
  const Shape& shape_;
  Digest desired_digest_ = 0;
  ReadStart start_;
};

}  // namespace settle
