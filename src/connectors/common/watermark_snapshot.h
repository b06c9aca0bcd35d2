#pragma once

#include "interfaces/source.h"
#include "model/watermark.h"

namespace settle {

/// A snapshot whose cursor is a watermark: the value of the `watermark` column from which rows may have changed.
/// A source only has to say how to filter by that column. Without such a column, only a full read will do.
class WatermarkSnapshot : public Snapshot {
 public:
  std::unique_ptr<TrackedRead> read_all(const ReadStart& start) final;
  std::unique_ptr<TrackedRead> read_changes(const ReadStart& start) final;
  std::string missing_index() final;

  /// False if the tables are copies that settle made, to which nobody could add an index.
  bool can_be_indexed = true;

 protected:
  explicit WatermarkSnapshot(const QuerySpec& spec) : column_name_(spec.watermark), overlap_(spec.overlap) {}

  /// Gives the rows whose `column` is at or after `bound`, or is NULL. `bound` stays valid while they are read.
  virtual RowStream since(size_t column, const Value& bound) = 0;
  /// Gives "TABLE (COLUMN)", if that is where this column comes from and no index begins with it.
  virtual std::string unindexed(size_t column) = 0;

  /// The transactions that this snapshot cannot see, if the source can tell.
  std::optional<Horizon> horizon_;

 private:
  class Read;
  [[nodiscard]] std::optional<size_t> watermark_column() const;

  std::string column_name_;
  Duration overlap_;
  std::string bound_text_;
};

}  // namespace settle
