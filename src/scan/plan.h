#pragma once

#include <bit>
#include <memory>
#include <utility>

#include "fields/lookups.h"
#include "ledger/rows.h"
#include "model/guard.h"
#include "scan/sorted_rows.h"

namespace settle {

enum class ScanKind { none, full, incremental };
constexpr auto spellings(ScanKind /*tag*/) { return std::to_array<std::string_view>({"none", "full", "incremental"}); }

/// What a scan newly found.
struct Diff {
  int64_t create = 0;
  int64_t update = 0;
  int64_t remove = 0;
  int64_t withdrawn = 0;
  int64_t unchanged = 0;
  int64_t invalid = 0;
};

struct ScanReport {
  ScanKind kind = ScanKind::none;
  int64_t rows_read = 0;
  int64_t missed_by_watermark = 0;
  Diff diff;
};

/// Which of the query's rows become changes, so that their ids can be dense and in the query's order.
class Positions {
 public:
  void add(uint32_t position) {
    if (words_.size() <= position / 64) words_.resize(position / 64 + 1);
    words_[position / 64] |= uint64_t{1} << (position % 64);
  }
  /// Returns how many there are. Call it once, after the last `add`.
  int64_t seal() {
    int64_t total = 0;
    for (const uint64_t word : words_) before_.push_back(std::exchange(total, total + std::popcount(word)));
    return total;
  }
  [[nodiscard]] int64_t rank(uint32_t position) const {
    return before_[position / 64] + std::popcount(words_[position / 64] & ((uint64_t{1} << (position % 64)) - 1));
  }

 private:
  std::vector<uint64_t> words_;
  std::vector<int64_t> before_;
};

/// The result of a complete scan. Nothing of it is in the ledger yet.
struct Plan {
  ScanReport report;
  Findings findings;
  Holds holds;
  std::vector<std::pair<std::string, std::string>> invalid;  ///< The first few newly invalid keys, with why.
  std::vector<LookupReport> lookups;
  ReconcilerState next;  ///< The reconciler, once this plan is applied.
  /// If there were too many open records to read again, the keys of those that were.
  std::optional<std::vector<std::string>> rechecked;

  ChangeSet set;  ///< Deletes come first in it, then the rows in the query's order.
  const Shape* shape = nullptr;
  std::optional<Time> stale_before;  ///< For `refresh_every`: a record last sent before this is sent again.
  bool computed_keys =
      false;  ///< `[[fields]]` computes the key, so a row that has lost its key may have lost other values too.
  bool paged = false;  ///< A row that was read twice may have pushed another off the pages.
  Spool cells;         ///< The content of the rows that were read.
  Spool candidates;    ///< The keys that need a write, in order.
  Positions positions;
  /// How many records were left as they were when the plan was applied, because another run had claimed them.
  int64_t deferred = 0;
};

}  // namespace settle
