#pragma once

#include <span>

#include "fields/field_rules.h"
#include "fields/record_history.h"

namespace settle {

/// One row of the query, as the ledger would keep it.
struct EncodedRow {
  std::string key;
  std::string cells;
  Digest digest = 0;
  Digest compared = 0;  ///< A digest of the fields that were given to `compare_on`.
  std::string problem;  ///< Why it is invalid, if it is.
  bool gone = false;    ///< Its `deleted` column is true.
};

/// Turns a query's rows into records, with canonical keys and digests.
class RowEncoder {
 public:
  /// Throws if the definition names a column that the query lacks.
  RowEncoder(const Reconciler& reconciler, const Snapshot::Facts& facts, Lookups& lookups, RecordHistory history);
  RowEncoder(const RowEncoder&) = delete;
  RowEncoder& operator=(const RowEncoder&) = delete;

  [[nodiscard]] const Shape& shape() const { return shape_; }
  /// The positions of the key's columns in the query's rows.
  [[nodiscard]] const std::vector<size_t>& key_columns() const { return key_columns_; }
  [[nodiscard]] const KeyFormat& key_format() const { return key_format_; }

  /// Whether a key may be other than the source spells it, so that the source cannot find it.
  [[nodiscard]] bool converts_key() const { return converts_key_; }

  /// The fields that are kept, though not sent, because a client's scope names them.
  [[nodiscard]] std::vector<std::string> unsent() const;
  [[nodiscard]] bool computes_key() const { return computes_key_; }

  /// Chooses the fields that `EncodedRow::compared` digests.
  void compare_on(const Shape& fields);

  /// The result is valid until the next call.
  const EncodedRow& encode(std::span<const Value> values);

 private:
  struct Field {
    size_t column = 0;
    std::optional<ColumnType> type;
    Digest name_digest = 0;
    size_t start = 0;  ///< Of its cell in the current row.
    size_t size = 0;
    bool mistyped = false;
    bool compared = false;
  };

  void choose_fields(const Reconciler& reconciler, const Shape& all,
                     const std::vector<std::optional<ColumnType>>& types);
  std::string previous(std::span<const Value> row) const;
  [[nodiscard]] std::string_view cell_of(size_t field) const {
    return {row_.cells.data() + fields_[field].start, fields_[field].size};
  }
  void object(size_t field, std::string_view why);
  void write_cells(std::span<const Value> values);
  void write_digest();
  void write_key();
  void read_deleted(const Value& value);
  void add_faults();
  void add_unsent(std::span<const Value> values, bool after_faults);

  Shape shape_;
  std::vector<Field> fields_;
  std::vector<std::pair<std::string, Field>> unsent_;  ///< Those that a scope names.
  std::vector<size_t> key_columns_;
  std::vector<size_t> key_fields_;
  KeyFormat key_format_;
  std::optional<size_t> watermark_column_;
  std::optional<size_t> deleted_column_;
  std::string deleted_name_;
  std::optional<FieldRules> rules_;
  bool converts_key_ = false;
  bool computes_key_ = false;
  RecordHistory history_;

  EncodedRow row_;
  size_t faulty_column_ = 0;
  std::string_view faulty_field_;
  std::string scratch_;
};

}  // namespace settle
