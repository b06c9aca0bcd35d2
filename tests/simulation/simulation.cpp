#include "simulation/simulation.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "simulation/nonces.h"

namespace settle::test {
namespace {

constexpr int rounds = 10;

WorldSettings settings_for(uint64_t seed) {
  Dice dice(~seed);
  WorldSettings settings{.mode = dice.among({"once", "upsert", "mirror", "mirror"}),
                         .in_doubt = dice.among({"resend", "resend", "hold", "probe"}),
                         .batch = dice.among({1, 1, 3, 8}),
                         .concurrency = dice.among({1, 2, 8}),
                         .attempts = dice.among({1, 3, 12, 12}),
                         .atomic = dice.chance(50),
                         .watermark = dice.chance(50),
                         .lingers = dice.chance(35),
                         .probe = dice.chance(40),
                         .pulled = dice.chance(15),
                         .children = dice.chance(40),
                         .keep_history = dice.among({"90d", "90d", "15m", "0s"})};
  if (settings.pulled) settings.in_doubt = "resend";
  settings.probe |= settings.in_doubt == "probe";
  settings.children &= settings.mode != "once";
  if (dice.chance(15)) settings.more = fmt::format("keep_unsent = {}", settings.mode != "once");
  return settings;
}

/// A remote may only be as late as settle can put right under these settings.
ModelRemote::Traits traits_for(const WorldSettings& settings, Dice& dice) {
  const bool holds = settings.in_doubt == "hold";
  ModelRemote::Traits traits{.calls_back = dice.chance(65),
                             .delays_lost = dice.chance(75) && !holds,
                             .detects_repeats = dice.chance(60),
                             .finishes_when_seen = holds || settings.mode == "once",
                             .atomic = settings.atomic};
  traits.delays_accepted = traits.calls_back || !holds;
  // A callback that comes after its version was pruned means nothing to settle.
  traits.overruns = traits.calls_back && !traits.finishes_when_seen && settings.keep_history == "90d";
  return traits;
}

int worst_exit_code(const World::Run& run) {
  int worst = run.empty() ? 2 : 0;
  for (const auto& [name, view] : run) {
    const int code = view.status.exit_code;
    if (code != 0 && (worst == 0 || worst == 75 || code == 2)) worst = code;
  }
  return worst;
}

}  // namespace

Simulation::Simulation(uint64_t seed, bool on_postgres)
    : world_(seed, settings_for(seed), on_postgres), on_postgres_(on_postgres) {
  restart_nonces();
  const ModelRemote::Traits& traits = world_.remote.traits = traits_for(world_.settings, dice());
  accept_percent_ = traits.calls_back ? dice().among({10, 50, 100}) : dice().among({0, 0, 30});
  may_move_ = dice().chance(30) && !world_.settings.pulled;
}

const History& Simulation::play() {
  try {
    edits_.fill();
    for (int round = 0; round < rounds; ++round) play_round();
    converge();
  } catch (const std::exception& error) {
    world_.history.violate("no failure", error.what());
  }
  return world_.history;
}

void Simulation::play_round() {
  ModelRemote& remote = world_.remote;
  remote.fault_percent = dice().among({0, 20, 50, 80});
  remote.accept_percent = accept_percent_;
  edits_.edit(4);
  if (dice().chance(edits_.is_emptied() ? 70 : 4)) edits_.empty_or_restore();
  if (dice().chance(world_.settings.rule_has_typo ? 50 : 15)) edit_definition();
  if (may_move_ && dice().chance(15)) world_.move_remote();
  if (dice().chance(25)) world_.act_as_person();
  if (dice().chance(6)) {
    const std::string reconciler = world_.settings.children && dice().chance(50) ? "parts" : "items";
    world_.resend(reconciler, std::to_string(dice().pick(3)));
  }
  world_.pass(dice().among<Duration>({1ms, 2s, 2s, 20s, 1min, 11min, 11min, 2h}));
  if (dice().chance(3)) world_.set_clock(dice().among<Duration>({-3h, 0s, 3h}));
  edits_.note_clock();

  const WorldSettings& settings = world_.settings;
  if (remote.fault_percent == 0 && !settings.lingers && !settings.pulled && !settings.rule_has_typo) {
    run_as_planned();
  } else if (dice().chance(8)) {
    run_without_source();
  } else if (dice().chance(15) && !on_postgres_) {
    run_with_disk_trouble();
  } else {
    run_with_faults();
  }
  for (int turns = settings.pulled ? dice().pick(4) : 0; turns > 0; --turns) {
    let_consumers_pull();
    world_.pass(dice().among<Duration>({1s, 1s, 40s}));
  }
  world_.broken_promises();
}

void Simulation::edit_definition() {
  WorldSettings next = world_.settings;
  // The path /dry-run comes only with a typo in the rule. A sound rule would rightly take its replies at their word.
  const auto mend = [&] {
    next.rule_has_typo = false;
    if (next.path_prefix == "/dry-run") next.path_prefix.clear();
  };
  switch (next.rule_has_typo && dice().chance(70) ? -1 : dice().pick(next.pulled ? 3 : 9)) {
    case -1:
      mend();
      break;
    case 0:
      next.filter = next.filter == "1" ? "id % 3 <> 0" : "1";
      break;
    case 1:
      next.extra = next.extra.empty() ? ", 'x' AS extra" : "";
      break;
    case 2:
      next.template_note += "n";
      break;
    case 3:
      next.batch = 1 + dice().pick(5);
      break;
    case 4:
      next.path_prefix = next.path_prefix.empty() ? "/v2" : "";
      break;
    case 5:
      next.path_prefix = "/dry-run";
      [[fallthrough]];
    case 6:
      next.rule_has_typo = true;
      break;
    default:
      next.flat_rule = !next.flat_rule && !next.children;
  }
  world_.define(next);
  may_rejudge_ = true;
}

void Simulation::let_consumers_pull() {
  for (const std::string& name : world_.settings.reconcilers()) {
    const std::string client = dice().among({"north", "south"});
    world_.pull(name, client, dice().among<size_t>({1, 2, 4, 8}));
  }
}

void Simulation::drain_by_pulling() {
  for (size_t pulled = 1, turns = 0; pulled > 0 && turns < 10; ++turns) {
    pulled = 0;
    for (const std::string& name : world_.settings.reconcilers()) pulled += world_.pull(name, "north", 100);
    world_.pass(1s);
  }
}

/// Runs on a sound disk and source, and checks what must be true afterwards.
World::Run Simulation::run(World::RunOptions options) {
  const int64_t callbacks = world_.callbacks;
  const int64_t refusals = world_.refusals;
  const int64_t vouched = world_.remote.times_vouched;
  overtaken_ = false;
  options.keep_connections = true;
  World::Run result = world_.run(options);
  check_report(world_, result);
  int64_t acknowledged = 0;
  for (const auto& [name, view] : result) {
    acknowledged += view.acknowledged;
    if (!overtaken_) edits_.scanned(name, view.scan == "full");
  }
  // A refusal that overtakes a reply must not be counted as an acknowledgement.
  const bool rejudged = std::exchange(may_rejudge_, false);
  if (!rejudged && world_.refusals > refusals && acknowledged > world_.remote.times_vouched - vouched)
    world_.history.violate("counts", "the run counted more acknowledgements than the remote gave");
  // What comes in the middle of a run is the next run's to put right.
  if (!overtaken_ && world_.callbacks == callbacks) check_remote_is_right(world_, result, edits_);
  if (dice().chance(25)) check_views(world_);
  return result;
}

void Simulation::run_with_faults() {
  bool second_worker = on_postgres_ && dice().chance(60);
  const auto meanwhile = [&](bool waiting) {
    if (world_.settings.pulled && dice().chance(25)) {
      overtaken_ = true;
      let_consumers_pull();
      world_.pass(dice().among<Duration>({20ms, 1s}));
    }
    if (second_worker && waiting && dice().chance(40)) {
      second_worker = false;
      overtaken_ = true;
      edits_.edit(3);
      check_report(world_, world_.run_second_worker(500ms));
    }
  };
  run({.full = dice().chance(edits_.is_emptied() ? 80 : 12), .meanwhile = meanwhile});
}

void Simulation::run_with_disk_trouble() {
  using Trouble = Disk::Trouble;
  world_.engine.disconnect();
  const Trouble trouble = dice().among({Trouble::one_error, Trouble::full, Trouble::power_loss});
  world_.disk.arrange(trouble, 1 + dice().pick(100));
  world_.run({.full = dice().chance(12), .callbacks = false});
  world_.restart(dice().chance(50));
}

void Simulation::run_without_source() {
  const Strings before = world_.engine.scanned_state("items");
  const bool missing = dice().chance(50);
  world_.history.note(missing ? "the source is missing for one run" : "the items cannot be read whole, for one run");
  if (missing) std::filesystem::rename(world_.home / "shop.db", world_.home / "away.db");
  if (!missing) world_.home.sql("INSERT INTO items VALUES (100, 'poison', NULL, 0)");
  const World::Run result = world_.run({.full = dice().chance(50), .keep_connections = true});
  if (missing) std::filesystem::rename(world_.home / "away.db", world_.home / "shop.db");
  if (!missing) world_.home.sql("DELETE FROM items WHERE id = 100");
  if (result.empty() || result.at("items").status.exit_code == 0)
    world_.history.violate("failed read", "it passed for a success");
  if (world_.engine.scanned_state("items") != before)
    world_.history.violate("failed read", "it changed the ledger or moved the watermark");
}

/// Nothing may happen between the plan and the run, so no callback comes and replies take no time.
void Simulation::run_as_planned() {
  const bool full = dice().chance(12);
  std::set<std::string> known_ids;
  for (const Exchange& exchange : world_.transport.exchanges) {
    for (const SentRecord& record : exchange.records) known_ids.insert(record.id);
  }
  Plan plan;
  for (const std::string& name : world_.settings.reconcilers()) plan[name] = world_.engine.plan_requests(name, full);
  const size_t before = world_.transport.exchanges.size();
  world_.remote.accept_percent = 0;
  world_.transport.instant = true;
  run({.full = full, .callbacks = false});
  world_.transport.instant = false;
  plans_compared += check_plan(world_, plan, known_ids, std::span(world_.transport.exchanges).subspan(before)) ? 1 : 0;
}

void Simulation::remove_orphans() {
  if (!world_.settings.children) return;
  edits_.remove_orphans();
  // With keep_unsent, a part that has left the source goes on waiting for its parent.
  if (world_.settings.keeps_unsent()) world_.skip_undesired("parts");
}

void Simulation::converge() {
  world_.history.note("the faults stop");
  world_.remote.fault_percent = world_.remote.accept_percent = 0;
  if (WorldSettings sound = world_.settings; std::exchange(sound.rule_has_typo, false)) {
    sound.path_prefix.clear();
    world_.define(sound);
    may_rejudge_ = true;
  }
  if (world_.clock.offset != 0s && dice().chance(75)) world_.set_clock(0s);
  if (edits_.is_emptied()) edits_.empty_or_restore();
  edits_.remove_invalid_rows();

  int quiet_runs = 0;
  int unfinished_runs = 0;
  for (int round = 0; round < 16 && quiet_runs < 2 && unfinished_runs < 5; ++round) {
    world_.pass(25h);
    const size_t before = world_.transport.exchanges.size();
    const World::Run result = run({});
    const bool sent = world_.transport.exchanges.size() > before;
    if (quiet_runs > 0 && sent && !world_.settings.keeps_unsent())
      world_.history.violate("idle run", "with nothing changed, a run sent something");
    const int exit_code = worst_exit_code(result);
    const bool finished = std::ranges::all_of(
        result, [](const auto& one) { return one.second.status.open.empty() && one.second.status.to_confirm == 0; });
    quiet_runs = exit_code == 0 && finished && !sent ? quiet_runs + 1 : 0;
    unfinished_runs = exit_code == 75 ? unfinished_runs + 1 : 0;
    // A person acts only when asked to, and mends the source only when no command helps.
    if (exit_code == 1 && world_.act_as_person() == 0) remove_orphans();
    if (world_.settings.pulled) drain_by_pulling();
  }
  world_.broken_promises();
  check_views(world_);
  if (quiet_runs < 2) {
    world_.history.violate("converges", unfinished_runs == 5 ? "runs exit 75 for ever" : "runs never come into step");
  } else if (world_.settings.mode == "mirror" && !world_.remote_equals_desired()) {
    world_.history.violate("in step", "in the end, the remote does not hold just the desired items");
  }
}

}  // namespace settle::test
