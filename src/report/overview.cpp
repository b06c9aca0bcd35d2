#include "report/overview.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/strings.h"

namespace settle {

Overview overview_of(const Environment& env, std::span<const std::string> names) {
  Overview overview{env.clock.now()};
  std::vector<std::string> reconcilers;
  std::ranges::copy_if(names, std::back_inserter(reconcilers), [&](const std::string& name) {
    return env.project.inbox(name) == nullptr ||
           std::ranges::count(env.project.definitions(), name, &Definition::name) > 0;
  });
  if (names.empty() || !reconcilers.empty()) overview.reconcilers = statuses_of(env, reconcilers);
  for (const auto& [name, connection] : env.project.connections()) {
    if (!connection.traits.takes_uploads || (!names.empty() && std::ranges::count(names, name) == 0)) continue;
    overview.inboxes.push_back({name, connection.traits.switched_off.empty(), env.ledger.callers(name)});
    std::erase_if(overview.inboxes.back().callers, [](const Calls& calls) { return calls.kind != CallKind::upload; });
  }
  return overview;
}

std::vector<Consumer> consumers_of(const Status& status, Time now) {
  std::vector<Consumer> consumers;
  for (const Calls& calls : status.callers) {
    if (consumers.empty() || consumers.back().name != calls.client) consumers.push_back({calls.client});
    (calls.kind == CallKind::pull ? consumers.back().pulls : consumers.back().acks) = calls;
  }
  for (Consumer& consumer : consumers) {
    const auto& since = consumer.pulls.unanswered_since;
    consumer.silent = since && (consumer.acks.rows_affected == 0 || now - *since > status.lease);
  }
  return consumers;
}

std::string Consumer::doings(Time now) const {
  std::vector<std::string> parts;
  if (pulls.calls > 0)
    parts.push_back(fmt::format("pulled {} in {}, last {}", pulls.rows_requested, counted(pulls.calls, "call"),
                                ago(pulls.last_at, now)));
  if (acks.calls > 0)
    parts.push_back(fmt::format("answered {}, of which {} applied, last {}", acks.rows_requested, acks.rows_affected,
                                ago(acks.last_at, now)));
  if (silent) {
    parts.push_back(acks.rows_affected == 0 ? "it pulls, but has never acknowledged"
                                            : "it has acknowledged nothing since its pull at " +
                                                  format_time(pulls.unanswered_since.value()));
  }
  return fmt::to_string(fmt::join(parts, "; "));
}

std::string doings_of(const Calls& uploads, Time now) {
  return fmt::format("{} with {}, of which {} new or changed, last {}", counted(uploads.calls, "upload"),
                     counted(uploads.rows_requested, "record"), uploads.rows_affected, ago(uploads.last_at, now));
}

std::string_view words_for(Health health) {
  return std::array{"in step", "work remains", "needs a person", "misconfigured"}.at(static_cast<size_t>(health));
}

std::pair<std::string, Health> headline_of(const Status& status) {
  const Health health = status.problem.empty() ? status.health : Health::misconfigured;
  std::pair headline(std::string(words_for(health)), health);
  if (health == Health::in_step && (!status.last_run || !status.last_run->problem.empty()))
    headline = {status.last_run ? "last run failed" : "not run yet", Health::work_remains};
  if (!status.paused_by.empty()) headline.first += ", paused";
  return headline;
}

std::string ago(Time then, Time now) {
  return format_duration(std::max<Duration>(std::chrono::floor<std::chrono::seconds>(now - then), 0s)) + " ago";
}

}  // namespace settle
