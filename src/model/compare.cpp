#include "model/compare.h"

namespace settle {
namespace {

/// Whether the latest change already stands for this content, and is either open or was skipped by a person.
bool is_recorded(const Entry& actual, Digest digest) {
  return actual.known() && actual.latest.op != Op::remove && actual.latest.digest == digest &&
         (actual.open || actual.ending == Ending::skipped);
}

Reason compare_desired(const Desired& desired, const Entry& actual, const Policy& policy) {
  if (is_recorded(actual, desired.digest)) return actual.is_leaving() ? Reason::reappeared : Reason::unchanged;
  if (!desired.problem.empty()) return Reason::invalid;
  const RemoteState remote = actual.at_remote();
  const Reason nothing_to_send = actual.open ? Reason::reverted : Reason::unchanged;
  if (policy.mode == Mode::once) {
    const bool sending = actual.open && is_put(actual.latest.op);
    if (sending && unresolved(actual) != nullptr) return actual.is_leaving() ? Reason::reappeared : Reason::under_way;
    if (!sending && remote.acknowledged != 0) return nothing_to_send;
  }
  if (remote.acknowledged == 0) return Reason::created;
  if (remote.digest != desired.digest || remote.doubt != 0) return Reason::updated;
  return desired.stale && !actual.open ? Reason::refreshed : nothing_to_send;
}

Reason compare_absent(const Entry& actual, const Policy& policy, bool edited) {
  const bool mirror = policy.mode == Mode::mirror;
  if (!actual.known()) return Reason::unchanged;
  if (actual.latest.op == Op::remove && (actual.open || actual.ending == Ending::skipped)) {
    return mirror || !actual.open ? Reason::unchanged : Reason::reverted;
  }
  const bool left_by_edit = edited && actual.seen;
  if (actual.open && is_put(actual.latest.op) && policy.keep_unsent && !left_by_edit) return Reason::unchanged;
  const RemoteState remote = actual.at_remote();
  if (mirror && (remote.acknowledged != 0 || remote.doubt != 0)) return Reason::removed;
  if (!actual.open || actual.is_leaving()) return Reason::unchanged;
  if (const Version* version = unresolved(actual)) {
    if (policy.of(version->op).in_doubt != DoubtPolicy::resend || actual.progress.value().awaited_until)
      return Reason::leaving;
  }
  // Neither was going to be sent, so there is nothing for a guard to protect.
  if (actual.latest.op == Op::none || (edited && actual.state() == State::held)) return Reason::reverted;
  return Reason::withdrawn;
}

}  // namespace

const Version* unresolved(const Entry& entry) {
  if (!entry.open || !entry.progress) return nullptr;
  const Progress& progress = *entry.progress;
  if (progress.prior) return &*progress.prior;
  return progress.unanswered_since && progress.state != State::failed ? &entry.latest : nullptr;
}

Reason compare(const std::optional<Desired>& desired, const Entry& actual, const Policy& policy, bool edited) {
  return desired ? compare_desired(*desired, actual, policy) : compare_absent(actual, policy, edited);
}

}  // namespace settle
