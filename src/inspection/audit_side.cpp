#include "inspection/audit_side.h"

#include <fmt/format.h>

#include "model/cell.h"

namespace settle {

AuditSide::AuditSide(const ReadContext& context, const Reconciler& reconciler, const RecordHistory& history,
                     const Connection& source, const QuerySpec& spec, const Setting& normalize,
                     const std::function<void(const Snapshot::Facts&)>& before_encoding)
    : lookups_(reconciler) {
  if (!normalize.empty()) {
    normalize_ = Expression::scalar(expressions_, normalize, "`normalize`", {{"@value"}});
    if (!normalize_.fields().empty()) throw Error(normalize.place, "`normalize` must be an expression of @value alone");
  }
  for (const Setting& column : reconciler.key) key_fields_.add(column.text);
  lookups_.load(context);
  const Snapshot::Facts& facts = query_.emplace(context, source, spec)->facts;
  if (before_encoding) before_encoding(facts);
  encoder_.emplace(reconciler, facts, lookups_, history);
}

const std::string& AuditSide::normalized(const EncodedRow& row) {
  if (!normalize_ || is_keyless(row.key)) return row.key;
  key_fields_.load(Record(shape(), row.cells));
  std::string scratch;
  bool usable = true;
  try {
    encoder_.value().key_format().spell(normalized_, [&](size_t part) {
      const Value given = cell::value(key_fields_.cell(part), scratch);
      const Value value = normalize_.evaluate(std::span<const Value>(), {&given, 1});
      std::string text = cell::canonical_of(value);
      usable &= !value.is_null() && !text.empty();
      return text;
    });
  } catch (const sqlite::Failure& failure) {
    throw Error(normalize_.place(), fmt::format("`normalize` failed on {}: {}", show_key(row.key), failure.what()));
  }
  return usable ? normalized_ : row.key;
}

int64_t AuditSide::read(const Shape& compared) {
  RowEncoder& encoder = encoder_.value();
  QueryReader& query = query_.value();
  encoder.compare_on(compared);
  int64_t rows = 0;
  std::string value;
  query.read(query->all(), [&](const RowBatch& batch) {
    for (size_t index = 0; index < batch.size(); ++index) {
      const EncodedRow& row = encoder.encode(batch[index]);
      if (row.gone) continue;
      const std::string& key = normalized(row);
      const std::string_view own_key = key == row.key ? std::string_view() : row.key;
      const Row::Plain plain{row.digest, row.compared, cells_.size(), static_cast<uint32_t>(row.cells.size()),
                             static_cast<uint32_t>(own_key.size())};
      cells_.append(row.cells);
      sorter_.add(key, value.assign(bytes_of(plain)).append(own_key).append(row.problem));
      ++rows;
    }
    return true;
  });
  query.close();
  reader_.emplace(cells_);
  more_ = sorter_.next(key_, value_);
  return rows;
}

void AuditSide::take(std::vector<Row>& group) {
  normalized_ = key_;
  size_t count = 0;
  do {
    Row& row = count < group.size() ? group[count] : group.emplace_back();
    ++count;
    row.plain = from_bytes<Row::Plain>(value_);
    const std::string_view rest = value_.substr(sizeof row.plain);
    row.key = row.plain.key_size == 0 ? key_ : rest.substr(0, row.plain.key_size);
    row.problem = rest.substr(row.plain.key_size);
  } while ((more_ = sorter_.next(key_, value_)) && key_ == normalized_ && !is_keyless(key_));
  group.resize(count);
}

}  // namespace settle
