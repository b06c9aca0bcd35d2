#pragma once

#include <algorithm>
#include <array>
#include <optional>

#include "model/change.h"

namespace settle {

enum class Mode { once, upsert, mirror };
constexpr auto spellings(Mode /*tag*/) { return std::to_array<std::string_view>({"once", "upsert", "mirror"}); }

/// What to do about a request that was perhaps applied.
enum class DoubtPolicy { resend, hold, probe };
constexpr auto spellings(DoubtPolicy /*tag*/) { return std::to_array<std::string_view>({"resend", "hold", "probe"}); }

constexpr Duration longest_backoff = 1h;

struct RetryPolicy {
  int attempts = 12;
  Duration backoff = 1s;
  Duration linger = 10s;
  Duration stuck_after = 24h;
};

struct GuardLimits {
  int64_t min_records = 10;
  double max_share = 0.2;
  std::optional<int64_t> max_changes;
};

/// At most `requests` in any `period`.
struct Rate {
  int64_t requests = 0;
  Duration period{};
};

/// The settings of a reconciler that decide what becomes of a change.
struct Policy {
  struct PerOp {
    DoubtPolicy in_doubt = DoubtPolicy::resend;
    Duration ack_within = 1h;
  };

  Mode mode = Mode::upsert;
  bool keep_unsent = false;
  std::optional<Duration> refresh_every;
  RetryPolicy retry;
  GuardLimits guard;
  std::array<PerOp, sendable_ops.size()> ops;
  bool can_probe = false;
  bool has_children = false;  ///< Some reconciler names this one in `[needs]`, or is broken and so might.
  bool pulled = false;        ///< The remote comes for its records, and `ack_within` is its lease.
  std::optional<Duration> idempotency_window;
  /// How long a request that got no answer may still be applied. Zero if the remote cannot apply one late.
  Duration lands_within{};
  /// A digest of the `request` that deletes. 0 for a remote that has no routes.
  Digest delete_route = 0;

  /// The longest that any request is given to land.
  [[nodiscard]] Duration longest_landing() const {
    return lands_within + std::ranges::max(ops, {}, &PerOp::ack_within).ack_within;
  }
  [[nodiscard]] const PerOp& of(Op op) const { return ops.at(static_cast<size_t>(op)); }
};

}  // namespace settle
