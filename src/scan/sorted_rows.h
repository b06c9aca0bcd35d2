#pragma once

#include "base/sorter.h"
#include "base/spool.h"
#include "fields/row_encoder.h"

namespace settle {

/// What a scan read under one key. It is sorted as raw bytes, so it must stay trivially copyable.
struct ScannedRow {
  Digest digest = 0;
  size_t offset = 0;  ///< Of its cells, in the scan's spool.
  uint32_t size = 0;
  uint32_t position = 0;   ///< In the query's order.
  bool present = false;    ///< False for a row marked deleted, or for none at all.
  bool behind = false;     ///< A read from the last cursor would have passed over this row.
  bool duplicate = false;  ///< A different row has the same key.
};

/// Takes a scan's rows in any order, and gives them back by key, in bounded memory.
class SortedRows {
 public:
  /// Cells go to `cells`, in the order of arrival.
  explicit SortedRows(Spool& cells) : cells_(cells) {}

  /// Adds a row. All rows must be added before the first call of `next`.
  void add(const EncodedRow& row, bool behind);
  [[nodiscard]] size_t rows() const { return rows_; }

  /// Moves to the next key. Identical rows count as one; different rows with one key are invalid.
  bool next();
  [[nodiscard]] const std::string& key() const { return key_; }
  [[nodiscard]] const ScannedRow& row() const { return row_; }
  [[nodiscard]] const std::string& problem() const { return problem_; }

 private:
  void advance();

  Spool& cells_;
  Sorter sorter_;
  size_t rows_ = 0;
  std::string buffer_;

  bool started_ = false;
  bool more_ = false;
  std::string_view next_key_;
  std::string_view next_value_;
  size_t occurrence_ = 0;
  std::string key_;
  ScannedRow row_;
  std::string problem_;
};

}  // namespace settle
