#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "model/value.h"

namespace settle {

/// How far a reconciler's scans have read. It only saves reading: the ledger decides what is sent.
class Watermark {
 public:
  static Watermark parse(std::string_view stored);
  [[nodiscard]] std::string store() const;

  /// What the next scan may start from, spelled as the source spells it. May point into `scratch`.
  [[nodiscard]] std::optional<Value> bound(Time now, std::string& scratch) const;
  /// Why the column cannot be used, if it cannot.
  [[nodiscard]] const std::string& unsortable() const { return unsortable_; }

 private:
  friend class WatermarkScan;
  /// A number, or a time in microseconds. Exact for every 64-bit integer and every double.
  using Position = long double;
  struct Observation {
    Position greatest = 0;
    Time at;
  };

  std::string sample_;  ///< A value of the column, which shows its spelling; "0" for numbers.
  std::optional<Position> bound_;
  std::vector<Observation> recent_;  ///< Greatest values that are not yet `overlap` old, ascending.
  std::string unsortable_;
};

/// Watches the column during one scan, and gives the watermark that follows if the scan completes.
class WatermarkScan {
 public:
  WatermarkScan(Watermark previous, bool full, Time began);

  /// Returns whether an incremental scan would have passed over this row.
  bool observe(const Value& value);
  [[nodiscard]] bool sortable() const { return next_.unsortable_.empty(); }
  [[nodiscard]] Watermark finish(Time now, Duration overlap) const;

 private:
  using Position = Watermark::Position;
  std::optional<Position> position_of(const Value& value);

  Watermark next_;
  std::string previous_sample_;
  std::optional<Timestamp> spelling_;
  bool full_;
  Time began_;
  std::optional<Position> greatest_;
};

}  // namespace settle
