#pragma once

#include "engine/plan.h"
#include "reading/query_reader.h"

namespace settle {

/// Reads desired state, on one snapshot of the source, and finds how it differs from the ledger.
class Scanner {
 public:
  /// Reads the lookups, compiles the query, and checks the definition against its columns.
  explicit Scanner(Job& job);

  /// Null if the source has no rows to take columns from.
  [[nodiscard]] const Shape* shape() const { return facts_.shapeless ? nullptr : &shape_; }
  /// "TABLE (COLUMN)", if an index there would spare incremental scans from reading every row.
  std::string missing_index() { return query_->missing_index(); }
  /// Incremental where that is safe. Writes nothing, so a read that fails has changed nothing.
  std::unique_ptr<Plan> scan(bool force_full);
  /// Tells the source which cursor the ledger now holds. Call it after the plan's transaction has committed.
  void committed() { query_.source().committed(job_.state.watermark); }

 private:
  [[nodiscard]] std::unique_ptr<Plan> new_plan() const;
  [[nodiscard]] bool refresh_is_due() const;
  std::unique_ptr<Plan> full();
  /// Null if it turns out that only a full scan can be trusted, or would be quicker.
  std::unique_ptr<Plan> incremental();

  class Suspects;

  Job& job_;
  Time began_;
  Lookups lookups_;
  Digest lookups_digest_;
  QueryReader query_;
  Snapshot::Facts facts_;
  RowEncoder encoder_;
  const Shape& shape_;
  Digest key_digest_ = 0;
  Digest desired_digest_ = 0;
  ReadStart start_;
};

}  // namespace settle
