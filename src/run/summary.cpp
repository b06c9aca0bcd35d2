#include "run/summary.h"

#include <fmt/format.h>

#include "base/strings.h"

namespace settle {

void log_summary(Log& out, const Report& report) {
  constexpr size_t most_causes_logged = 5;
  const auto log = [&](Level level, const std::string& message) { out.write(level, report.status.name, message); };
  const auto& [kind, rows_read, missed, diff] = report.scan;
  const auto& [requested, acknowledged, affected, flagged] = report.counts;
  const Status& status = report.status;
  log(Level::summary, fmt::format("scan={} rows_read={} create={} update={} delete={} withdrawn={} invalid={} "
                                  "rows_requested={} acknowledged={} "
                                  "rows_affected={} open={}",
                                  name_of(kind), rows_read, diff.create, diff.update, diff.remove, diff.withdrawn,
                                  diff.invalid, requested, acknowledged, affected, status.open.total()));
  if (acknowledged < requested) {
    log(Level::warning, fmt::format("{} of {} sent {} NOT ACKNOWLEDGED{}", requested - acknowledged,
                                    counted(requested, "record"), requested - acknowledged == 1 ? "was" : "were",
                                    status.open.total() == 0 ? ", but since replaced or withdrawn" : ""));
  }
  if (affected != acknowledged)
    log(Level::error, fmt::format("{} acknowledged, but {} MARKED in the ledger", acknowledged, affected));
  if (flagged > 0) log(Level::info, fmt::format("{} went flagged", counted(flagged, "record")));
  if (missed > 0)
    log(Level::warning, fmt::format("the sweep found {} that the watermark had missed", counted(missed, "change")));
  for (const Cause& cause : std::span(status.causes).first(std::min(status.causes.size(), most_causes_logged))) {
    log(cause.needs_person ? Level::error : Level::info,
        fmt::format("{} {}: {}", cause.records, name_of(cause.state), cause.text));
  }
  if (status.causes.size() > most_causes_logged) log(Level::info, "`settle status` shows the other causes");
  if (status.stuck) {
    log(Level::error, fmt::format("{} has been open since {}, which is longer than stuck_after",
                                  show_key(status.oldest.value().key), format_time(status.oldest.value().since)));
  }
}

void log_invalid(Log& log, const std::string& reconciler, const Plan& plan) {
  for (const auto& [key, why] : plan.invalid)
    log.write(Level::warning, reconciler, fmt::format("invalid row {}: {}", show_key(key), why));
  if (const int64_t more = plan.report.diff.invalid - std::ssize(plan.invalid); more > 0) {
    log.write(
        Level::warning, reconciler,
        fmt::format("and {} more; after a run, `settle list {} --state invalid` shows them all", more, reconciler));
  }
}

}  // namespace settle
