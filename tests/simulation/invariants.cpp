#include "simulation/invariants.h"

#include <fmt/format.h>

#include <algorithm>

namespace settle::test {
namespace {

std::set<std::string> open_paths(World& world) {
  std::set<std::string> open;
  for (const std::string& name : world.settings.reconcilers()) {
    for (const RecordView& record : world.engine.records(name)) {
      if (record.open || record.state == "held") open.insert(name + "/" + record.key);
    }
  }
  return open;
}

/// Says how the remote differs from one desired row, or returns nothing.
std::string difference(const World& world, const std::string& path, const World::Row& row) {
  const ModelRemote::Held* held = world.remote.find(path);
  if (held == nullptr) return path + " is desired, and the remote lacks it";
  if (world.settings.mode == "once" || (held->record.value == row.value && held->record.item == row.item)) return {};
  return fmt::format("{} should be {}, and the remote holds {}", path, row.value, held->record.label());
}

void check_table(World& world, const std::string& name, const std::set<std::string>& open, bool only_desired,
                 const std::string& invariant) {
  const auto desired = world.desired(name);
  for (const auto& [key, row] : desired) {
    const std::string path = name + "/" + key;
    if (open.contains(path)) continue;
    if (const std::string how = difference(world, path, row); !how.empty()) {
      world.history.violate(invariant, how);
    } else if (name == "parts" && !open.contains("items/" + row.item)) {
      const SentRecord& child = world.remote.find(path)->record;
      if (world.remote.item_with(child.parent) != row.item)
        world.history.violate("parent's id", child.label() + " points to an id that its parent does not have");
    }
  }
  for (const auto& [path, held] : world.remote.records()) {
    if (only_desired && held.record.table == name && !desired.contains(held.record.key) && !open.contains(path))
      world.history.violate(invariant, fmt::format("the remote holds {}, which is not desired", held.record.label()));
  }
}

/// Requests in a form in which a plan and a run can be compared.
class Comparable {
 public:
  /// No plan can know the remote id of a parent that the run sends first, since even an update may get a new one.
  Comparable(const std::set<std::string>& known_ids, const std::vector<RequestView>& planned,
             std::span<const Exchange> sent)
      : known_ids_(known_ids) {
    std::set<std::string> sent_paths;
    for (const Exchange& exchange : sent) {
      for (const SentRecord& record : exchange.records) sent_paths.insert(record.path());
    }
    for (const RequestView& request : planned) {
      for (const SentRecord& record : read_records(request.body)) {
        if (sent_paths.contains("items/" + record.item)) parent_unknown_.insert({record.key, record.version});
      }
    }
  }

  /// One text for each request.
  [[nodiscard]] Strings requests(const std::vector<RequestView>& views) const {
    Strings texts;
    for (const RequestView& view : views) texts.push_back(fmt::to_string(fmt::join(records({view}), " + ")));
    return texts;
  }

  /// One text for each record of each request, sorted if there are several requests.
  [[nodiscard]] Strings records(const std::vector<RequestView>& views) const {
    Strings texts;
    for (const RequestView& view : views) {
      for (SentRecord& record : read_records(view.body)) {
        if (parent_unknown_.contains({record.key, record.version})) record.parent = "?";
        texts.push_back(fmt::format("{} {}{}{}", view.target, record.label(),
                                    record.note.empty() ? "" : " " + record.note,
                                    known_ids_.contains(record.id) ? " @" + record.id.substr(0, 4) : ""));
      }
    }
    if (views.size() > 1) std::ranges::sort(texts);
    return texts;
  }

 private:
  const std::set<std::string>& known_ids_;
  std::set<std::pair<std::string, int64_t>> parent_unknown_;  ///< Keys and versions whose plan has a placeholder.
};

/// The texts of `some` that `others` lacks.
std::string only_in(Strings some, Strings others) {
  std::ranges::sort(some);
  std::ranges::sort(others);
  Strings rest;
  std::ranges::set_difference(some, others, std::back_inserter(rest));
  return fmt::format("[{}]", fmt::join(rest, "; "));
}

}  // namespace

void check_remote_is_right(World& world, const World::Run& run, const SourceEdits& edits) {
  bool in_step = true;
  for (const auto& [name, view] : run) {
    if (view.status.to_confirm > 0) return;
    in_step &= view.status.exit_code == 0 && view.status.open.empty();
  }
  if (!world.remote.is_idle()) return;
  const std::set<std::string> open = open_paths(world);
  // With keep_unsent, a record that has left the source is sent first, and only a later scan finds its delete.
  const bool deletes_at_once = world.settings.mode == "mirror" && !world.settings.keeps_unsent();
  for (const auto& [name, view] : run) {
    if (!edits.has_unseen_rows(name))
      check_table(world, name, open, deletes_at_once && !edits.has_unseen_deletes(name),
                  in_step ? "in step" : "wrong and not open");
  }
}

bool check_plan(World& world, const Plan& plan, const std::set<std::string>& known_ids,
                std::span<const Exchange> sent) {
  if (!std::ranges::all_of(sent, &Exchange::all_applied)) return false;
  for (const auto& [name, planned] : plan) {
    std::vector<RequestView> actual;
    for (const Exchange& exchange : sent) {
      if (exchange.records.front().table == name) actual.push_back({exchange.target, exchange.body});
    }
    const Comparable comparable(known_ids, planned, sent);
    const std::string not_sent = only_in(comparable.records(planned), comparable.records(actual));
    const std::string not_planned = only_in(comparable.records(actual), comparable.records(planned));
    if (not_sent != "[]" || not_planned != "[]") {
      world.history.violate("plan", fmt::format("only the plan has {}, and only the run {}", not_sent, not_planned));
    } else if (comparable.requests(planned) != comparable.requests(actual)) {
      world.history.violate("plan: batches and order",
                            fmt::format("the plan was [{}]", fmt::join(comparable.requests(planned), "; ")));
    }
  }
  return !sent.empty();
}

void check_report(World& world, const World::Run& run) {
  if (run.empty()) world.history.violate("no failure", "a run failed with a sound disk");
  for (const auto& [name, view] : run) {
    if (view.status.exit_code == 2 || view.scan == "none")
      world.history.violate("no failure", name + " failed with a sound disk");
    if (view.affected != view.acknowledged)
      world.history.violate("counts", name + " marked another number of records than were acknowledged");
    if (view.status.exit_code == 1 && view.status.for_a_person.empty())
      world.history.violate("converges", name + " exits 1, and names nothing for a person to do");
  }
}

void check_views(World& world) {
  for (const std::string& name : world.settings.reconcilers()) {
    std::map<std::string, int64_t> listed;
    for (const RecordView& record : world.engine.records(name)) {
      if (record.open) ++listed[record.state];
    }
    // When a whole reconciler is held, status counts all that is desired.
    const StatusView status = world.engine.status(name);
    if (status.open != listed && !(status.open.contains("held") && status.open.size() == 1))
      world.history.violate("counts", "status miscounts what is open in " + name);
    world.engine.explain_all(name);
  }
}

}  // namespace settle::test
