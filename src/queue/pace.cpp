#include "queue/pace.h"

#include <algorithm>

namespace settle {
namespace {

/// A request counts from the latest moment at which the remote can have seen it begin.
constexpr Duration time_to_arrive = 50ms;

}  // namespace

Pace::Pace(LedgerReader& ledger, const Connection& connection, Time now)
    : connection_(connection), now_(now), state_(ledger.connection(connection_.name)) {}

std::optional<Time> Pace::paused_until() const {
  if (!state_.paused_until || *state_.paused_until <= now_) return std::nullopt;
  // If the clock has been set back past the start of the pause, there is no telling how much is left.
  return state_.paused_at > now_ + 1min ? std::nullopt : state_.paused_until;
}

bool Pace::is_acknowledging() const { return state_.acknowledged_at > now_ - longest_backoff; }

void Pace::note(Write& write, const Request& answered) {
  if (connection_.rate) {
    write.put_pace(connection_.name, answered.id,
                   std::min(answered.answered_at + 1ms, answered.sent_at + answered.connecting + time_to_arrive));
  }
  if (answered.retry_after > 0ms) {
    state_.paused_until =
        std::max(paused_until(), std::optional(answered.answered_at + std::min(*answered.retry_after, longest_pause)));
    state_.paused_at = now_;
    write.save_connection(connection_.name, state_);
  }
  const bool noted = state_.acknowledged_at && std::chrono::abs(now_ - *state_.acknowledged_at) < 1min;
  if (!noted && std::ranges::count(answered.verdicts, Outcome::acknowledged, &Verdict::outcome) > 0) {
    state_.acknowledged_at = now_;
    write.save_connection(connection_.name, state_);
  }
}

size_t Pace::allow(Write& write, size_t wanted, std::optional<Time>& next) {
  if (!connection_.rate || wanted == 0) return wanted;
  const auto [requests, period] = *connection_.rate;
  const PaceWindow window = write.pace(connection_.name, now_ - period, now_ + time_to_arrive);
  const auto allowed = std::min(wanted, static_cast<size_t>(std::max<int64_t>(requests - window.requests, 0)));
  if (allowed < wanted) next = (window.requests > 0 ? window.oldest : now_) + period;
  return allowed;
}

void Pace::count(Write& write, const Request& leaving) {
  if (connection_.rate) write.put_pace(connection_.name, leaving.id, now_ + time_to_arrive);
}

}  // namespace settle
