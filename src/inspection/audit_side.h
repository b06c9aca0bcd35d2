#pragma once

#include "base/sorter.h"
#include "fields/row_encoder.h"
#include "reading/query_reader.h"

namespace settle {

/// The rows of one side of an audit, sorted by their normalised keys.
class AuditSide {
 public:
  struct Row {
    struct Plain {
      Digest digest;
      Digest compared;
      size_t offset;
      uint32_t size;
      uint32_t key_size;
    };
    Plain plain;
    std::string key;      ///< As it is spelled.
    std::string problem;  ///< Why it is invalid, if it is.
  };

  /// Compiles the query. `before_encoding` may still fit the definition to its columns.
  AuditSide(const ReadContext& context, const Reconciler& reconciler, const RecordHistory& history,
            const Connection& source, const QuerySpec& spec, const Setting& normalize,
            const std::function<void(const Snapshot::Facts&)>& before_encoding = {});

  [[nodiscard]] const Shape& shape() const { return encoder_->shape(); }
  /// Reads and sorts every row, and returns how many there are.
  int64_t read(const Shape& compared);

  /// The normalised key of the next group of rows. None at the end.
  [[nodiscard]] std::optional<std::string_view> key() const { return more_ ? std::optional(key_) : std::nullopt; }
  /// Takes the next rows that have one normalised key. A row with no key is a group by itself.
  void take(std::vector<Row>& group);
  /// The record is valid until the next call.
  Record record(const Row& row) { return {shape(), reader_.value().at(row.plain.offset, row.plain.size)}; }

 private:
  const std::string& normalized(const EncodedRow& row);

  Lookups lookups_;
  std::optional<QueryReader> query_;
  std::optional<RowEncoder> encoder_;
  sqlite::Database expressions_ = expression_database();
  Expression normalize_;
  FieldReader key_fields_;
  std::string normalized_;

  Spool cells_;
  std::optional<Spool::Reader> reader_;
  Sorter sorter_;
  bool more_ = false;
  std::string_view key_;
  std::string_view value_;
};

}  // namespace settle
