#pragma once

#include "support/disk.h"
#include "support/engine_driver.h"
#include "support/model_transport.h"
#include "support/world_settings.h"

namespace settle::test {

/// The real engine, ledger and SQLite source, with a virtual clock, a model remote, a disk that can fail, and a person
/// who repairs. Whatever happens goes into `history`, and so does each promise that a request breaks.
class World {
 public:
  struct RunOptions {
    bool full = false;
    bool callbacks = true;          ///< Callbacks may arrive in the middle of the run.
    bool keep_connections = false;  ///< Quicker, but the run does not open and close the ledger as a process would.
    /// Called each time that the run waits for replies, and before each of its writes.
    std::function<void(bool waiting)> meanwhile = [](bool) {};
  };
  /// The result of each reconciler, by name. It is empty if the ledger failed before the run began.
  using Run = std::map<std::string, RunView>;

  /// A valid desired row.
  struct Row {
    std::string value;
    std::string item;  ///< For a part, the key of its parent.
  };

  World(uint64_t seed, const WorldSettings& first, bool on_postgres = false);
  void define(const WorldSettings& next);
  /// Points the project at a new, empty remote.
  void move_remote();
  /// Makes the wall clock wrong by `offset`.
  void set_clock(Duration offset);
  /// Lets time pass, in which writes land and callbacks arrive.
  void pass(Duration span);

  Run run(const RunOptions& options);
  Run run() { return run({}); }
  /// Runs another worker while the first waits for replies. It is stopped after `patience`, because it may be waiting
  /// for deletes that the first has claimed.
  Run run_second_worker(Duration patience);
  /// Ends the disk's trouble, as a restart of the machine would. With `lucky`, some unsynced writes survive.
  void restart(bool lucky);
  /// A consumer pulls up to `limit` records. Returns how many it got.
  size_t pull(const std::string& reconciler, const std::string& client, size_t limit);

  /// Approves what is held, looks at the remote, and settles what is failed or left in doubt. Returns how many records
  /// that changed.
  int64_t act_as_person();
  void resend(const std::string& reconciler, const std::string& key);
  /// Skips the open creates and updates of rows that have left the source.
  void skip_undesired(const std::string& reconciler);

  [[nodiscard]] std::map<std::string, Row> desired(const std::string& reconciler) const;
  /// Whether the remote holds just the desired items, with their values.
  [[nodiscard]] bool remote_equals_desired() const;
  /// Checks the promises that hold at every moment, and returns all that are broken so far.
  Strings broken_promises();

  Dice dice;
  Scratch home;
  Disk disk;
  VirtualClock clock{std::chrono::sys_days(std::chrono::year(2026) / 6 / 1)};
  History history{clock};
  ModelRemote remote{clock, dice, history};
  TrafficChecks checks{clock, remote, history};
  ModelTransport transport{remote, checks, clock, dice, history};
  EngineDriver engine;
  WorldSettings settings;
  int64_t callbacks = 0;  ///< How many have arrived.
  int64_t refusals = 0;   ///< How many of those refused a record.

 private:
  Run run_on(ModelTransport& connection, const std::string& worker, const EngineDriver::RunOrder& order);
  int64_t repair(const std::string& reconciler, const std::string& command, const std::string& key = "",
                 const std::string& remote_id = "");
  int64_t settle_by_hand(const std::string& reconciler, const RecordView& record);
  void take_callback(const ModelRemote::Callback& callback);
  void check_request(const Exchange& exchange);
  void check_has_no_children(const SentRecord& record);
  void check_acknowledgements(const std::string& reconciler);

  bool on_postgres_;
  std::set<std::string> marked_sent_;  ///< Each `@id` that the ledger has been seen to mark as sent.
};

}  // namespace settle::test
