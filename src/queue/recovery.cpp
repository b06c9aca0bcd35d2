#include "queue/recovery.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/strings.h"
#include "queue/replies.h"

namespace settle {
namespace {

/// The records of a request whose run is dead. A probe has none, since it changed nothing.
Request lost_request(Records& records, const StoredRequest& intent) {
  Request request = request_of(records, intent);
  std::erase_if(request.members, [&](const Change& member) { return intent.probe || member.set == nullptr; });
  request.reply = {.kind = request.members.empty() ? Reply::Kind::never_left : Reply::Kind::lost,
                   .body = crash_verdict().detail};
  request.verdicts = {crash_verdict()};
  return request;
}

}  // namespace

void recover(Write& write, Records& records, Time now, Log& log) {
  std::vector<StoredRequest> intents = write.intents(records.id);
  const std::vector<RunId> live = intents.empty() ? std::vector<RunId>() : write.live_runs();
  std::erase_if(intents, [&](const StoredRequest& intent) { return std::ranges::count(live, intent.run) > 0; });
  if (intents.empty()) return;
  const ReconcilerState state = write.reconciler(records.name);
  int64_t in_doubt = 0;
  for (const StoredRequest& intent : intents) {
    Booking booking(write, records, now);
    ReplyBooking replies(booking, records, state, {});
    Request request = lost_request(records, intent);
    in_doubt += std::ssize(request.members);
    replies.add(std::array{&request});
    replies.flush();
  }
  log.write(Level::warning, records.name,
            fmt::format("an earlier run ended abruptly, leaving {} in doubt", counted(in_doubt, "record")));
}

UnrecoveredChanges::UnrecoveredChanges(Records& records) : policy_(records.policy) {
  if (records.ledger.is_locked(records.id)) return;
  for (const StoredRequest& intent : records.ledger.intents(records.id)) {
    if (intent.probe) continue;
    sent_at_ = intent.sent_at;
    for (std::optional<OpenChange>& member : records.changes_sending(intent.members)) {
      if (member && member->state() == State::waiting) changes_.emplace(member->latest.id, *member);
    }
  }
}

void UnrecoveredChanges::apply(Entry& entry) const {
  if (!entry.open || !changes_.contains(entry.latest.id)) return;
  settle::apply(
      entry, Replied{.sent = entry.sending(), .verdict = crash_verdict(), .sent_at = sent_at_, .answered_at = sent_at_},
      {policy_, sent_at_, sent_at_});
}

}  // namespace settle
