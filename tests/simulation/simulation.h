#pragma once

#include "simulation/invariants.h"

namespace settle::test {

/// One random history. Its seed chooses a project and a kind of remote. Rounds of edits, repairs, waiting and runs
/// follow, with faults of every kind. Then the faults stop, and runs must converge.
class Simulation {
 public:
  Simulation(uint64_t seed, bool on_postgres);

  /// Plays the whole history, which then holds each invariant that was broken.
  const History& play();

  int plans_compared = 0;

 private:
  void play_round();
  void edit_definition();
  void let_consumers_pull();
  void drain_by_pulling();

  World::Run run(World::RunOptions options);
  void run_with_faults();
  void run_with_disk_trouble();
  void run_without_source();
  void run_as_planned();
  void remove_orphans();
  void converge();

  Dice& dice() { return world_.dice; }

  World world_;
  SourceEdits edits_{world_};
  bool on_postgres_;
  int accept_percent_ = 0;   ///< How many sound requests get 202, in the rounds that have faults.
  bool may_move_ = false;    ///< Whether the remote's address changes in this history.
  bool overtaken_ = false;   ///< A second worker, or a consumer, has acted in the middle of the present run.
  bool may_rejudge_ = true;  ///< The next run may judge stored replies again, since the definition was edited.
};

}  // namespace settle::test
