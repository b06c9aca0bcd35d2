#include "scan/sorted_rows.h"

#include <fmt/format.h>

#include <limits>
#include <utility>

namespace settle {

void SortedRows::add(const EncodedRow& row, bool behind) {
  if (rows_ == std::numeric_limits<uint32_t>::max())
    throw Error(Fault::usage, fmt::format("the query gives more than the limit of {} rows", rows_));
  const ScannedRow scanned{
      row.digest, cells_.size(), static_cast<uint32_t>(row.cells.size()), static_cast<uint32_t>(rows_++),
      !row.gone,  behind};
  cells_.append(row.cells);
  sorter_.add(row.key, row.problem.empty() ? bytes_of(scanned) : buffer_.assign(bytes_of(scanned)).append(row.problem));
}

void SortedRows::advance() { more_ = sorter_.next(next_key_, next_value_); }

bool SortedRows::next() {
  if (!std::exchange(started_, true)) advance();
  if (!more_) return false;
  const auto take = [&] {
    row_ = from_bytes<ScannedRow>(next_value_);
    problem_ = next_value_.substr(sizeof(ScannedRow));
  };
  take();
  if (is_keyless(next_key_)) {  // Each such row is listed, even if another is just like it.
    occurrence_ = key_.starts_with(next_key_) ? occurrence_ + 1 : 0;
    key_ = fmt::format("{}.{:08x}", next_key_, occurrence_);
    advance();
    return true;
  }
  key_ = next_key_;
  for (advance(); more_ && next_key_ == key_; advance()) {
    const auto other = from_bytes<ScannedRow>(next_value_);
    if (!row_.present) {
      take();
    } else if (other.present && other.digest != row_.digest) {
      problem_ = "a different row has the same key";
      row_.duplicate = true;
      row_.digest = digest_of(problem_);
      row_.behind &= other.behind;
    }
  }
  return true;
}

}  // namespace settle
