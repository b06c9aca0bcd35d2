#pragma once

#include <map>

#include "connectors/database/undo.h"
#include "text/expression.h"

namespace settle {

/// Writes a request's records in one transaction, in which each is acknowledged or rolled back alone.
class BatchWriter {
 public:
  /// Throws at a mistake in an `ack`.
  explicit BatchWriter(const Reconciler& reconciler);
  void check_fields(const Shape& shape) const;

  using Save = std::function<void(const SavedRows&)>;
  /// Sets the request's reply and verdicts. Returns whether the target can take another request.
  bool run(Target& target, Request& request, const Save& save);

 private:
  void write(Target& target, Request& request);
  /// Gives the table whose row must be saved for undo before this change is written, or nothing.
  [[nodiscard]] std::string_view table_of(const Change& change) const;
  /// Applies the changes. If none is rejected, it saves the rows that they overwrote.
  std::optional<Target::Rejection> attempt(Target& target, std::span<const Change> changes);
  /// The first of `changes` that is not acknowledged, after they have been applied.
  std::optional<Target::Rejection> first_refused(std::span<const Change> changes, std::span<const int64_t> counts);

  const Reconciler& reconciler_;
  sqlite::Database expressions_ = expression_database();
  std::map<Op, Expression> acks_;
  std::map<std::string, SavedRows> saved_;  ///< By table.
};

}  // namespace settle
