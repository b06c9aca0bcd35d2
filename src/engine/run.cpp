#include "engine/run.h"

#include <atomic>
#include <map>
#include <ranges>
#include <set>
#include <thread>

#include "engine/reconciliation.h"

namespace settle {
namespace {

constexpr size_t most_threads = 64;

/// Reconcilers that `[needs]` ties together, parents first.
using Family = std::vector<size_t>;
/// Families that send over the same connections, and so go one after another.
using Lane = std::vector<Family>;

std::vector<Family> families_of(const std::vector<const Definition*>& definitions) {
  std::map<std::string, size_t> head_of;
  for (size_t index = 0; index < definitions.size(); ++index) {
    const Definition& definition = *definitions[index];
    head_of[definition.name] = index;
    for (const Need& need : definition.reconciler ? std::span(definition.reconciler->needs) : std::span<const Need>()) {
      const auto parent = head_of.find(need.reconciler.text);
      if (parent != head_of.end()) std::ranges::replace(head_of | std::views::values, size_t{parent->second}, index);
    }
  }
  std::map<size_t, Family> by_head;
  for (size_t index = 0; index < definitions.size(); ++index)
    by_head[head_of[definitions[index]->name]].push_back(index);
  const auto families = by_head | std::views::values;
  return {families.begin(), families.end()};
}

std::vector<Lane> lanes_of(const std::vector<const Definition*>& definitions) {
  std::map<std::set<std::string>, Lane> by_connections;
  for (Family& family : families_of(definitions)) {
    std::set<std::string> connections;
    for (const size_t index : family) {
      if (const auto& reconciler = definitions[index]->reconciler) connections.insert(reconciler->remote->name);
    }
    by_connections[connections].push_back(std::move(family));
  }
  const auto lanes = by_connections | std::views::values;
  return {lanes.begin(), lanes.end()};
}

}  // namespace

RunReport run(const Environment& env, const RunOptions& options) {
  const std::vector<const Definition*> definitions = env.project.select(options.names);
  RunReport report{env.ledger.begin_run(env.clock.now()), std::vector<Report>(definitions.size())};
  Shared shared{.run = report.run, .options = options};
  for (const auto& [name, connection] : env.project.connections()) shared.links[name];

  const auto reconcile = [&](const Family& family) {
    std::deque<Reconciliation> members;
    for (const size_t index : family)
      members.emplace_back(env, *definitions[index], shared, report.reconcilers[index]).scan();
    for (Reconciliation& member : std::views::reverse(members)) member.delete_first();
    for (Reconciliation& member : members) member.finish();
  };
  const std::vector<Lane> lanes = lanes_of(definitions);
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t lane = 0; (lane = next++) < lanes.size();) std::ranges::for_each(lanes[lane], reconcile);
  };
  std::vector<std::jthread> helpers;
  while (env.threads && helpers.size() + 1 < std::min(lanes.size(), most_threads)) helpers.emplace_back(work);
  work();
  helpers.clear();
  return report;
}

}  // namespace settle
