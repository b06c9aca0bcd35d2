#pragma once

#include "support/served.h"

namespace settle::test {

/// One change to an order, as a `KeepingRemote` received it.
struct Arrival {
  std::string id;  ///< Its `@id`.
  std::string op;  ///< "create", "update", "delete" or "probe".
  int order = 0;
  int total = 0;
  std::string remote_id;        ///< "null" if settle knows none.
  std::string idempotency_key;  ///< Empty if a program relayed the change.
};

/// What a `KeepingRemote` does with a request. Only `apply` changes what the remote holds.
enum class Treatment {
  apply,
  accept,    ///< 202: the answer comes later.
  conflict,  ///< 409: try again.
  refuse,    ///< 402: do not try again.
  hang_up,
};

/// An HTTP remote that keeps the total of each order. A test can make it put a request off, and apply that request
/// at any later time.
class KeepingRemote {
 public:
  /// The remote id of order 7 is `prefix` followed by 7.
  explicit KeepingRemote(std::string prefix = "R-");

  [[nodiscard]] std::string url() const { return server_.url(); }
  /// `choose` sees the first change of each request. Probes are always answered truthfully.
  void treat(std::function<Treatment(const Arrival&)> choose);
  void treat(Treatment always);
  /// Returns false for the delete of an order that the remote lacks.
  bool apply(const Arrival& change);

  /// Each order with its total, such as "1=10 2=20".
  std::string holds();
  /// What has arrived since the last call of `take` or `take_text`.
  std::vector<Arrival> take();
  /// The same as `take`, as text such as "create 1=10", "delete 1" and "probe 1".
  Strings take_text();

 private:
  Answer answer_probe(int order);
  Answer answer_changes(const Received& request);

  std::string prefix_;
  std::mutex mutex_;
  std::function<Treatment(const Arrival&)> choose_;
  std::map<int, int> totals_;
  std::vector<Arrival> arrivals_;
  HttpServer server_;  ///< Last, so that its threads end before the other members do.
};

/// A project whose reconciler `orders` pushes to the `KeepingRemote` `target`, and takes late answers.
class Pushing : public Served {
 public:
  enum class Route { single, batch, program };
  explicit Pushing(Route route);

  /// Points the reconciler's connection at `to`. `settings` continue the connection's table.
  void connect(const KeepingRemote& to, const std::string& settings = "");
  /// `send` continues `[send]`, and `tail` follows it.
  void redefine(const std::string& send, const std::string& tail = at_once, const std::string& head = mirror);
  /// A `[probe]` that compares an order's total.
  static const std::string probe;

  void remove(int order);
  /// Runs once, and requires that `target` applies and acknowledges everything.
  void deliver();
  /// Runs once while `target` treats every request in this way. Returns the last change that arrived.
  Arrival send_one(Treatment treatment);
  /// Runs once, with any exit code. Returns what `target` received.
  Strings run_once();
  /// Runs until a run exits 0 with nothing open, and fails the test if five runs do not get there.
  void converge();

  /// Answers by `@id`, with `more` members. Returns the status and the result, such as "200 applied".
  std::string answer_to(const Arrival& change, const std::string& more = "");
  /// Applies the change at `target`, and then acknowledges it.
  std::string land(const Arrival& change, const std::string& more = "");

  KeepingRemote target;

 private:
  Route route_;
};

/// Sends one HTTP request for each record.
struct Singly : Pushing {
  Singly() : Pushing(Route::single) {}
};

/// Sends batches over HTTP, and judges them with `results`.
struct InBatches : Pushing {
  InBatches() : Pushing(Route::batch) {}
};

/// Sends to an `exec` connection, whose program relays its input to the remote and prints the reply.
struct ByProgram : Pushing {
  ByProgram() : Pushing(Route::program) {}
};

/// How many records are open in all, by a reconciler's part of `run --json` or `status --json`.
int open_records(const Json& summary);

}  // namespace settle::test
