#include "report/metrics.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/strings.h"

namespace settle {
namespace {

std::string label(std::string_view name, std::string_view value) {
  std::string text = excerpt(value);
  replace_all(text, "\\", "\\\\");
  replace_all(text, "\"", "\\\"");
  return fmt::format(R"({}="{}")", name, text);
}

int64_t seconds(std::optional<Time> time) { return time ? time->time_since_epoch() / 1s : 0; }

/// The format wants each metric's samples together.
class Metrics {
 public:
  void add(std::string_view name, std::string_view help, std::string_view labels, int64_t value) {
    auto family = std::ranges::find(families_, name, &Family::first);
    if (family == families_.end()) {
      family = families_.emplace(family, name,
                                 fmt::format("# HELP settle_{0} {1}\n# TYPE settle_{0} {2}\n", name, help,
                                             name.ends_with("_total") ? "counter" : "gauge"));
    }
    family->second += fmt::format("settle_{}{{{}}} {}\n", name, labels, value);
  }

  void add_calls(const std::string& subject, const Calls& calls) {
    const std::string labels =
        fmt::format("{},{},{}", subject, label("client", calls.client), label("call", name_of(calls.kind)));
    add("calls_total", "Calls to the server.", labels, calls.calls);
    add("call_rows_requested_total", "Records that they pulled, answered or uploaded.", labels, calls.rows_requested);
    add("call_rows_affected_total", "Those that changed the ledger.", labels, calls.rows_affected);
    add("last_call_timestamp_seconds", "When the last of them was made.", labels, seconds(calls.last_at));
  }

  [[nodiscard]] std::string text() const {
    std::string all;
    for (const auto& [name, lines] : families_) all += lines;
    return all;
  }

 private:
  using Family = std::pair<std::string_view, std::string>;
  std::vector<Family> families_;
};

}  // namespace

std::string metrics_of(const Overview& overview) {
  Metrics metrics;
  for (const Status& status : overview.reconcilers) {
    const std::string own = label("reconciler", status.name);
    const RunSummary last = status.last_run.value_or(RunSummary{});
    for (const State state : all_states)
      metrics.add("open_records", "Records that are not acknowledged.", own + ',' + label("state", name_of(state)),
                  status.open[state]);
    metrics.add("oldest_open_age_seconds", "How long the oldest of them has been open.", own,
                status.oldest ? (overview.now - status.oldest->since) / 1s : 0);
    metrics.add("needs_person", "Whether something will not mend without a person.", own,
                calls_for_person(headline_of(status).second) ? 1 : 0);
    metrics.add("paused", "Whether a person has paused it.", own, status.paused_by.empty() ? 0 : 1);
    metrics.add("last_run_timestamp_seconds", "When a run last ended, or 0.", own, seconds(last.finished_at));
    metrics.add("last_scan_timestamp_seconds", "When the source was last read whole, or 0.", own,
                seconds(last.scanned_at));
    metrics.add("last_success_timestamp_seconds", "When a run last left it in step, or 0.", own,
                seconds(last.in_step_at));
    metrics.add("rows_requested", "Records that the last run sent.", own, last.counts.rows_requested);
    metrics.add("rows_acknowledged", "Those that the remote confirmed.", own, last.counts.acknowledged);
    metrics.add("rows_affected", "Those that this marked in the ledger.", own, last.counts.rows_affected);
    for (const Calls& calls : status.callers) metrics.add_calls(own, calls);
    for (const Consumer& consumer : consumers_of(status, overview.now))
      metrics.add("client_silent", "Whether a client pulls and does not answer.",
                  own + ',' + label("client", consumer.name), consumer.silent ? 1 : 0);
  }
  for (const InboxStatus& inbox : overview.inboxes) {
    for (const Calls& calls : inbox.callers) metrics.add_calls(label("inbox", inbox.name), calls);
  }
  return metrics.text();
}

}  // namespace settle
