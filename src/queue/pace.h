#pragma once

#include "config/connection.h"
#include "ledger/ledger.h"

namespace settle {

/// A connection's `rate`, and its remote's Retry-After, at one moment. Both are kept in the ledger, so that they bind
/// every reconciler and process that uses the connection.
class Pace {
 public:
  /// A longer Retry-After is cut to this.
  static constexpr Duration longest_pause = 24h;

  Pace(LedgerReader& ledger, const Connection& connection, Time now);

  /// When the remote said to come back, if that is still to come.
  [[nodiscard]] std::optional<Time> paused_until() const;
  /// Whether the remote has acknowledged anything in the last hour.
  [[nodiscard]] bool is_acknowledging() const;

  /// Returns how many of `wanted` requests may leave now. If not all may, `next` is set to when to ask again.
  size_t allow(Write& write, size_t wanted, std::optional<Time>& next);
  /// Counts a request that is about to leave against the rate.
  void count(Write& write, const Request& leaving);
  /// Records when a request really left, and what its reply said about the connection.
  void note(Write& write, const Request& answered);

 private:
  const Connection& connection_;
  Time now_;
  ConnectionState state_;
};

}  // namespace settle
