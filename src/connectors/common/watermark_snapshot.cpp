#include "connectors/common/watermark_snapshot.h"

#include <fmt/format.h>

namespace settle {

class WatermarkSnapshot::Read final : public TrackedRead {
 public:
  Read(const WatermarkSnapshot& snapshot, Watermark previous, bool full, Time began)
      : column_(snapshot.watermark_column()),
        column_name_(snapshot.column_name_),
        overlap_(snapshot.overlap_),
        scan_(std::move(previous), full, began, snapshot.horizon_) {}

  bool observe(std::span<const Value> row) override { return column_ && scan_.observe(row[*column_]); }
  [[nodiscard]] bool needs_full_read() const override { return !scan_.sortable(); }

  End finish(Time now) override {
    const Watermark next = scan_.finish(now, overlap_);
    if (scan_.sortable()) return {next.store()};
    return {next.store(), fmt::format("every scan is full, because the watermark {} does not sort by time: {}",
                                      column_name_, next.unsortable())};
  }

 private:
  std::optional<size_t> column_;
  std::string column_name_;
  Duration overlap_;
  WatermarkScan scan_;
};

std::optional<size_t> WatermarkSnapshot::watermark_column() const {
  return column_name_.empty() ? std::nullopt : Shape(facts.columns).find(column_name_);
}

std::unique_ptr<TrackedRead> WatermarkSnapshot::read_all(const ReadStart& start) {
  auto read = std::make_unique<Read>(*this, Watermark::parse(start.cursor, start.basis), true, start.began);
  read->rows = all();
  return read;
}

std::unique_ptr<TrackedRead> WatermarkSnapshot::read_changes(const ReadStart& start) {
  Watermark previous = Watermark::parse(start.cursor, start.basis);
  const auto column = watermark_column();
  const auto bound = previous.bound(start.began, bound_text_);
  if (!column || !bound) return nullptr;
  auto read = std::make_unique<Read>(*this, std::move(previous), false, start.began);
  read->rows = since(*column, *bound);
  return read;
}

std::string WatermarkSnapshot::missing_index() {
  const auto column = watermark_column();
  return column && can_be_indexed ? unindexed(*column) : "";
}

}  // namespace settle
