#pragma once

#include <deque>

#include "interfaces/environment.h"

namespace settle {

/// A connection's `rate` and its server's Retry-After, as they bind every reconciler and process that uses it.
/// A command that does not write the ledger lets each request leave, and records nothing.
class SharedPace {
 public:
  virtual ~SharedPace() = default;
  /// Gives the time at which the server said to come back, if that is still to come.
  virtual std::optional<Time> paused_until(const Connection& connection) = 0;
  /// Returns whether the rate lets the request leave now, and if so counts it.
  virtual bool try_leave(const Connection& connection, const Request& request) = 0;
  /// Records when a request really left, and any pause that its reply asked for.
  virtual void note(const Connection& connection, const Request& answered) = 0;
};

/// What a reconciler needs in order to run a query on any of its sources.
struct ReadContext {
  const Environment& env;
  std::string reconciler;  ///< Its name.
  std::shared_ptr<SharedPace> pace;
};

/// Runs one query on one source. It keeps the source's requests within their rate, reads ahead on another thread,
/// reports progress, and stops when the command is interrupted.
class QueryReader final : private PagePace {
 public:
  using Batches = std::function<bool(const RowBatch&)>;

  /// Compiles the query and takes its snapshot. Throws Error.
  QueryReader(ReadContext context, const Connection& connection, QuerySpec spec);
  QueryReader(const QueryReader&) = delete;
  QueryReader& operator=(const QueryReader&) = delete;

  [[nodiscard]] Snapshot* operator->() const { return snapshot_.get(); }
  [[nodiscard]] Source& source() const { return *source_; }
  /// The source's address, which may hold a secret.
  [[nodiscard]] const std::string& address() const { return address_; }
  /// Gives each batch of `rows` to `visit`. If `visit` returns false, it stops early and returns false too.
  bool read(RowStream rows, const Batches& visit);
  /// Ends the snapshot. The source stays, so that it can be told when its cursor is committed.
  void close() { snapshot_.reset(); }

 private:
  void leave(Request& request) override;
  void note(const Request& answered) override;

  ReadContext context_;
  const Connection& connection_;
  /// When recent requests left, on the steady clock. This keeps the rate for a command that records nothing.
  std::deque<Duration> departures_;
  std::unique_ptr<Source> source_;
  std::unique_ptr<Snapshot> snapshot_;
  std::string address_;
};

}  // namespace settle
