#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "base/time.h"
#include "support/scratch.h"

namespace settle {
class Transport;
struct Request;
}  // namespace settle

namespace settle::test {

/// What `settle status` says of one reconciler.
struct StatusView {
  int exit_code = 0;
  std::map<std::string, int64_t> open;  ///< How many records are in each open state. States with none are left out.
  int64_t to_confirm = 0;               ///< Records that a later run will confirm, since a request may land late.
  Strings for_a_person;                 ///< The causes that only a person can remove.
};

/// What a run says of one reconciler.
struct RunView {
  StatusView status;
  std::string scan;  ///< "none", "full" or "incremental".
  int64_t requested = 0;
  int64_t acknowledged = 0;
  int64_t affected = 0;
  Strings problems;
};

/// A record as `settle list` shows it.
struct RecordView {
  std::string key;  ///< The value of the key's one column.
  std::string state;
  std::string id;  ///< The `@id` of the version that goes next, or that went last.
  bool deletes = false;
  bool open = false;
  bool acknowledged = false;  ///< The version `id` is marked as sent.
  bool stopped = false;       ///< It is failed, or it is in doubt and no run will resolve that.
};

/// The part of a request that `settle plan --requests` must predict.
struct RequestView {
  std::string target;  ///< The method and the path, as in "POST /items".
  std::string body;
};

/// The version that a probe asks after. `value` and `item` are its fields as JSON, and "null" if it lacks them.
struct ProbedVersion {
  std::string id;
  bool deletes = false;
  std::string value;
  std::string item;
};
ProbedVersion probed_version(const Request& probe);

/// Runs settle's commands in this process, on the project in `home`. The simulation reaches the engine only through
/// this class, so a change to the engine's interfaces changes one file of the tests. A command that fails throws.
class EngineDriver {
 public:
  struct RunOrder {
    bool full = false;
    /// Once this is true, the run finishes what is in flight and ends, as it does on SIGTERM.
    std::function<bool()> stop = [] { return false; };
    /// Called before each of the run's write transactions, such as the one that stores what a scan found.
    std::function<void()> before_write = [] {};
  };

  /// Creates the ledger. Commands other than `run` use `transport` only to learn the remote's address.
  EngineDriver(const Scratch& home, bool on_postgres, Transport& transport, Clock& clock);
  ~EngineDriver();

  /// Reads the project's files again.
  void reload();
  /// Closes the connections to a SQLite ledger, which otherwise stay open between commands to save time.
  void disconnect();

  /// Gives each reconciler's result by name. The calls of `transport` and `order` may give any other command, which
  /// then has a connection of its own. On PostgreSQL that command may be a second run.
  std::map<std::string, RunView> run(Transport& transport, const RunOrder& order);
  /// Whether the ledger has the intent of a request that the innermost run is about to send.
  bool has_intent(const std::string& reconciler, const std::string& idempotency_key);

  std::vector<RequestView> plan_requests(const std::string& reconciler, bool full);
  /// `command` is "retry", "resend", "skip", "ack" or "approve". An empty `key` means every record. Returns the rows
  /// affected.
  int64_t repair(const std::string& reconciler, const std::string& command, const std::string& key = "",
                 const std::string& remote_id = "");
  /// Posts one answer, a JSON object, to /ack. Returns its result, such as "applied".
  std::string answer(const std::string& reconciler, const std::string& client, const std::string& json);
  /// Returns the body of the reply to GET /pull.
  std::string pull(const std::string& reconciler, const std::string& client, size_t limit);

  std::vector<RecordView> records(const std::string& reconciler);
  StatusView status(const std::string& reconciler);
  /// Explains every record, which throws if pruning has removed something that an explanation needs.
  void explain_all(const std::string& reconciler);
  /// All that scans have stored for a reconciler, in a form that is only good for comparing.
  Strings scanned_state(const std::string& reconciler);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace settle::test
