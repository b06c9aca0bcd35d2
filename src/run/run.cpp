#include "run/run.h"

#include <algorithm>
#include <condition_variable>
#include <map>
#include <thread>

#include "run/prune.h"
#include "run/reconciliation.h"

namespace settle {
namespace {

/// Whether a reconciler got nowhere last time, and how much it has open.
using Burden = std::pair<bool, int64_t>;

Burden burden_of(Ledger& ledger, const std::string& name) {
  const ReconcilerId id = ledger.reconciler(name).id;
  const auto last = ledger.last_summary(id);
  return {last && !last->problem.empty() && last->counts.rows_requested == 0, ledger.tally(id).total};
}

/// Takes the reconcilers through their three stages. Those on one connection form a lane, and go one
/// after another; lanes go side by side, and wait for each other only where `[needs]` says.
class Lanes {
 public:
  using Lane = std::vector<size_t>;

  Lanes(const Environment& env, const std::vector<const Definition*>& definitions, SharedByRun& shared,
        std::span<Report> reports)
      : definitions_(definitions), stages_done_(definitions.size()) {
    for (size_t index = 0; index < definitions.size(); ++index) {
      const auto& reconciler = definitions[index]->reconciler;
      members_.emplace_back(env, *definitions[index], shared, reports[index]);
      burdens_.push_back(burden_of(env.ledger, definitions[index]->name));
      lanes_[env.threads && reconciler ? reconciler->remote->name : ""].push_back(index);
    }
  }

  void run() {
    if (lanes_.empty()) return;
    std::vector<std::jthread> others;
    for (auto lane = std::next(lanes_.begin()); lane != lanes_.end(); ++lane)
      others.emplace_back([this, lane] { run(lane->second); });
    run(lanes_.begin()->second);
  }

 private:
  /// How many of its three stages a reconciler has been through.
  using Stage = int;
  static constexpr Stage scanned = 1;
  static constexpr Stage deleted = 2;
  static constexpr Stage finished = 3;

  void run(Lane lane) {
    // Those tied to no other go first, the lightest first, so that no one of them uses up every run.
    const auto tied = std::stable_partition(lane.begin(), lane.end(), [&](size_t index) { return !is_tied(index); });
    std::stable_sort(lane.begin(), tied, [&](size_t a, size_t b) { return burdens_[a] < burdens_[b]; });
    for (auto alone = lane.begin(); alone != tied; ++alone) run_together({alone, alone + 1});
    run_together({tied, lane.end()});
  }

  /// Parents come first, so every wait is for a stage that is earlier in all lanes.
  void run_together(const Lane& lane) {
    for (const size_t index : lane) take(index, scanned, &Reconciliation::scan);
    std::for_each(lane.rbegin(), lane.rend(), [&](size_t index) { take(index, deleted, &Reconciliation::send_early); });
    for (const size_t index : lane) take(index, finished, &Reconciliation::finish);
  }

  void take(size_t index, Stage stage, void (Reconciliation::*work)()) {
    std::unique_lock lock(mutex_);
    for (size_t other = 0; other < members_.size(); ++other) {
      const bool comes_first =
          stage == deleted ? needs(other, index) && members_[index].has_deletes() : needs(index, other);
      if (comes_first) moved_on_.wait(lock, [&] { return stages_done_[other] >= stage; });
    }
    lock.unlock();
    (members_[index].*work)();
    lock.lock();
    stages_done_[index] = stage;
    moved_on_.notify_all();
  }

  [[nodiscard]] bool is_tied(size_t index) const {
    for (size_t other = 0; other < members_.size(); ++other) {
      if (needs(index, other) || needs(other, index)) return true;
    }
    return false;
  }

  [[nodiscard]] std::span<const Need> needs_of(size_t index) const {
    const auto& reconciler = definitions_[index]->reconciler;
    return reconciler ? std::span(reconciler->needs) : std::span<const Need>();
  }

  [[nodiscard]] bool needs(size_t child, size_t parent) const {
    return child != parent && std::ranges::any_of(needs_of(child), [&](const Need& need) {
             return need.reconciler.text == definitions_[parent]->name;
           });
  }

  const std::vector<const Definition*>& definitions_;
  std::deque<Reconciliation> members_;
  std::vector<Burden> burdens_;
  std::map<std::string, Lane> lanes_;
  std::mutex mutex_;
  std::condition_variable moved_on_;
  std::vector<Stage> stages_done_;
};

/// Whether this reconciler or a parent of it reads the ledger's views, and so must run after the others.
bool goes_last(const Project& project, const std::optional<Reconciler>& reconciler) {
  return reconciler && (std::ranges::any_of(reconciler->sources(),
                                            [](const Connection* source) { return source->traits.reads_ledger; }) ||
                        std::ranges::any_of(reconciler->needs, [&](const Need& need) {
                          return need.reconciler.text != reconciler->name &&
                                 goes_last(project, project.select({&need.reconciler.text, 1}).front()->reconciler);
                        }));
}

}  // namespace

RunReport run(const Environment& env, const RunOptions& options) {
  std::vector<const Definition*> definitions = env.project.senders(options.names);
  const auto last = std::stable_partition(definitions.begin(), definitions.end(), [&](const Definition* one) {
    return !goes_last(env.project, one->reconciler);
  });
  RunReport report{env.ledger.begin_run(), std::vector<Report>(definitions.size())};
  SharedByRun shared{.run = report.run, .options = options};
  for (const auto& [name, connection] : env.project.connections()) shared.connections[name];
  Lanes(env, {definitions.begin(), last}, shared, report.reconcilers).run();
  Lanes(env, {last, definitions.end()}, shared,
        std::span(report.reconcilers).subspan(static_cast<size_t>(last - definitions.begin())))
      .run();
  try {
    if (!options.dry_run) prune_uploads(env);
  } catch (const Error& error) {  // The next run can do it.
    env.log.write(Level::warning, {}, error.what());
  }
  return report;
}

}  // namespace settle
