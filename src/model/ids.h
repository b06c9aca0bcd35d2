#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

namespace settle {

using ReconcilerId = int64_t;
using RunId = int64_t;
/// Changes and requests are numbered from 1 within a block of ids that belongs to their reconciler, so that one
/// reconciler's rows lie together in the ledger. The id 0 means "none".
using ChangeId = int64_t;
using RequestId = int64_t;

/// The ids from `first` to `last`, both included.
struct IdRange {
  int64_t first = 0;
  int64_t last = 0;

  static constexpr unsigned block_bits = 40;
  /// The block of ids that belongs to a reconciler.
  static IdRange of(ReconcilerId id) { return {id << block_bits, ((id + 1) << block_bits) - 1}; }

  [[nodiscard]] bool contains(int64_t id) const { return first <= id && id <= last; }
};

/// Adds `id` to a list of ranges. If it follows the last range directly, that range grows.
inline void extend(std::vector<IdRange>& ranges, int64_t id) {
  if (!ranges.empty() && ranges.back().last + 1 == id) {
    ranges.back().last = id;
  } else {
    ranges.push_back({id, id});
  }
}

inline bool contains(std::span<const IdRange> ranges, int64_t id) {
  return std::ranges::any_of(ranges, [id](const IdRange& range) { return range.contains(id); });
}

/// Sorts ranges that do not overlap, and joins those that touch.
inline std::vector<IdRange> joined(std::vector<IdRange> ranges) {
  std::ranges::sort(ranges, {}, &IdRange::first);
  std::vector<IdRange> result;
  for (const IdRange& range : ranges) {
    extend(result, range.first);
    result.back().last = range.last;
  }
  return result;
}

}  // namespace settle
