#include "run/catch_up.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/strings.h"
#include "deliver/batcher.h"
#include "queue/claims.h"
#include "queue/queue.h"
#include "queue/recovery.h"
#include "queue/replies.h"
#include "scan/scanner.h"

namespace settle {
namespace {

/// Tells runs on other hosts that the changes which they have in hand may have been altered.
void count_revision(Write& write, ReconcilerState& state) {
  if (!write.is_shared()) return;
  write.count_revision(state.id);
  ++state.revision;
}

/// Judges the stored replies of open changes by today's rules.
class SecondJudgement {
 public:
  SecondJudgement(Write& write, Queue& queue, Remote& remote, const ReconcilerState& state, Time now)
      : write_(write), queue_(queue), remote_(remote), state_(state), now_(now) {}

  Counts judge(const StoredRequest& stored) {
    Request request = request_of(queue_.records, stored);
    if (stored.reply.kind != Reply::Kind::answered || !goes_to_same_place(request)) return {};
    remote_.judge(request);
    if (!may_judge_again(stored.rule, request.rule)) return {};
    if (request.rule == Rule::results && stored.rule != Rule::results) write_.set_rule(stored.id, request.rule);
    request.answered_at = now_;
    Booking booking(write_, queue_.records, now_);
    ReplyBooking replies(booking, queue_.records, state_, {});
    for (size_t index = 0; Change & member : request.members) {
      Verdict verdict = request.verdict(index++);
      if (member.set == nullptr || !is_news(request, member, verdict)) continue;
      if (verdict.outcome == Outcome::acknowledged)
        verdict.detail = "its stored reply was judged again, by the edited rules";
      replies.add_verdict(request, member, verdict);
    }
    replies.flush();
    return booking.counts;
  }

 private:
  /// Whether today's definition would send these members with the same method to the same path.
  bool goes_to_same_place(const Request& request) {
    const auto open = std::ranges::find_if(request.members, [](const Change& member) { return member.set != nullptr; });
    if (open == request.members.end() || (request.probe && remote_.prober() == nullptr)) return false;
    std::array member{Change{open->open}};
    queue_.fill(member.front());
    reveal_remote_ids(remote_, member);
    Request today{.op = request.op};
    try {
      request.probe ? remote_.prober()->compose_probe(member.front(), today)
                    : static_cast<void>(remote_.codec().compose(member, today));
    } catch (const Unfit&) {
      return false;
    }
    return today.label == request.label;
  }

  /// Any reply may now acknowledge. Only the latest may say something else, and only something definite and new. None
  /// overrules a refusal that a client has sent since.
  bool is_news(const Request& request, const Change& member, const Verdict& verdict) {
    const Outcome outcome = verdict.outcome;
    const std::vector<HistoryLine> history = write_.history(member.open.sending().id);
    const auto refuses_later = [&](const HistoryLine& line) {
      return !line.is_request() && line.is(Outcome::refused) && line.at >= request.sent_at;
    };
    if (std::ranges::any_of(history, refuses_later)) return false;
    if (outcome == Outcome::acknowledged) return true;
    if (outcome != Outcome::refused && outcome != Outcome::retry && outcome != Outcome::conflict &&
        outcome != Outcome::accepted)
      return false;
    const auto said_so = [&](const HistoryLine& line) {
      // A ledger of format 1 has a 409 as a retry.
      return line.request == request.id &&
             (line.is(outcome) || (outcome == Outcome::conflict && line.is(Outcome::retry)));
    };
    return member.open.request() == request.id && std::ranges::none_of(history, said_so);
  }

  Write& write_;
  Queue& queue_;
  Remote& remote_;
  const ReconcilerState& state_;
  Time now_;
};

/// Gives each stopped change a new budget. Returns the requests to today's address that carried any open change.
std::set<RequestId> revive_stopped(Booking& booking, Records& records, const ReconcilerState& state) {
  std::set<RequestId> requests;
  records.for_each_open([&](std::vector<OpenChange>& page) {
    std::vector<ChangeId> sent;
    for (OpenChange& change : page) {
      if (change.progress && change.latest.op != Op::none) sent.push_back(change.sending().id);
      if (change.progress) booking.apply(change, RulesEdited{});
    }
    for (const Histories history_of = booking.write.histories(sent); const ChangeId version : sent) {
      for (const HistoryLine& line : history_of(version)) {
        if (line.is_request() && line.request > state.last_address_after) requests.insert(line.request);
      }
    }
    booking.flush();
    return true;
  });
  return requests;
}

/// Visits the keys of the records whose late request is due, or seems to be further off than any can be.
void for_each_due(Records& records, Time now, const std::function<bool(std::vector<std::string>&)>& visit) {
  constexpr size_t page_size = 1000;
  const std::array<std::pair<LatePosition, Time>, 2> spans{
      {{{}, now}, {{now + records.policy.longest_landing() + 1ms}, Time::max()}}};
  for (auto [after, until] : spans) {
    for (std::vector<std::string> keys;
         !(keys = records.ledger.late_requests(records.id, after, until, page_size)).empty();) {
      if (!visit(keys)) return;
    }
  }
}

bool any_is_due(Records& records, Time now) {
  bool found = false;
  for_each_due(records, now, [&](const std::vector<std::string>& /*keys*/) { return !(found = true); });
  return found;
}

}  // namespace

std::unique_ptr<LedgerLock> lock_reconciler(Ledger& ledger, const std::string& name, Right right,
                                            ReconcilerState& state) {
  if (ledger.reconciler(name).id == 0) ledger.write([&](Write& write) { write.enrol(name); });
  std::unique_ptr<LedgerLock> lock = ledger.try_lock(ledger.reconciler(name).id, right);
  state = ledger.reconciler(name);
  return lock;
}

void recover(const Environment& env, const ReconcilerState& state, const Policy& policy) {
  if (env.ledger.intents(state.id).empty()) return;
  env.ledger.write([&](Write& write) {
    Records records(write, state, policy);
    recover(write, records, env.clock.now(), env.log);
  });
}

Guard whole_hold(LedgerReader& ledger, const Project& project, const ReconcilerState& state, std::string_view address) {
  if (!state.address.empty()) return state.address == address ? Guard::none : Guard::address;
  if (address.empty() || (state.desired_digest && state.hold != Guard::renamed)) return Guard::none;
  const bool orphan = std::ranges::any_of(ledger.reconcilers(), [&](const ReconcilerState& other) {
    return other.address == address && std::ranges::count(project.definitions(), other.name, &Definition::name) == 0;
  });
  return orphan ? Guard::renamed : Guard::none;
}

bool must_scan_in_full(const Project& project, const Reconciler& reconciler, Records& records,
                       const ReconcilerState& state, std::string_view address) {
  if (whole_hold(records.ledger, project, state, address) != state.hold) return true;
  // Children that vanished with their parent must be found before the parent is deleted.
  return records.policy.mode == Mode::mirror && Parents(project, reconciler, records, address, false).are_deleting();
}

void begin_address(Write& write, ReconcilerState& state, const std::string& address) {
  state.last_address = address;
  state.last_address_after = write.last_request(state.id);
  write.set_address(state);
  count_revision(write, state);
}

void follow_address(const Environment& env, Records& records, ReconcilerState& state, const std::string& address) {
  if (state.last_address == address || (!state.address.empty() && state.address != address)) return;
  env.ledger.write([&](Write& write) {
    // An answer may have acknowledged the first record just now, in which case the reconciler is to be held.
    state.address = write.reconciler(state.name).address;
    if (!state.address.empty() && state.address != address) return;
    begin_address(write, state, address);
    if (!state.address.empty()) return;
    Booking booking(write, records, env.clock.now());
    records.for_each_open([&](const std::vector<OpenChange>& page) {
      std::vector<std::string> keys;
      for (const OpenChange& change : page) {
        if (change.progress) keys.push_back(records.key_of(change));
      }
      booking.load(keys);
      for (const std::string& key : keys) booking.apply(key, Readdressed{});
      booking.flush();
      return true;
    });
  });
}

Counts follow_edit(const Environment& env, const Reconciler& reconciler, Records& records, Remote& remote,
                   ReconcilerState& state) {
  Counts counts;
  if (state.rules_digest == reconciler.digest || state.hold == Guard::address) return counts;
  env.ledger.write([&](Write& write) {
    Booking booking(write, records, env.clock.now());
    Queue queue(env.project, reconciler, records, state.last_address);
    SecondJudgement second(write, queue, remote, state, booking.now);
    for (const RequestId id : revive_stopped(booking, records, state)) {
      if (const auto stored = write.request(id)) counts += second.judge(*stored);
    }
    count_revision(write, state);
    state.rules_digest = reconciler.digest;
    write.save(state);
  });
  if (counts.acknowledged > 0) {
    env.log.write(
        Level::info, state.name,
        fmt::format("by the edited rules, stored replies acknowledge {}", counted(counts.acknowledged, "record")));
  }
  return counts;
}

void follow_lost_ids(const Environment& env, const Reconciler& reconciler, Records& records) {
  if (!reconciler.policy.has_children || !env.ledger.has_lost_ids(records.id)) return;
  env.ledger.write(
      [&](Write& write) { Children(env.project, reconciler, records).tell_of_lost_ids(write, env.clock.now()); });
}

void confirm_late_requests(const Environment& env, Records& records, RunId run) {
  const Time now = env.clock.now();
  if (!any_is_due(records, now)) return;
  env.ledger.write([&](Write& write) {
    const IdSet claimed = claims_of_others(write, records, run, now, env.log).changes;
    Booking booking(write, records, now, run);
    for_each_due(records, now, [&](const std::vector<std::string>& keys) {
      booking.load(keys);
      for (const std::string& key : keys) {
        if (!claimed.contains(booking.entry(key).latest.id)) booking.apply(key, ConfirmationDue{});
      }
      booking.flush();
      return true;
    });
  });
}

bool has_catching_up(const Reconciler& reconciler, Records& records, const ReconcilerState& state,
                     std::string_view address, Time now) {
  if (state.key_digest && state.key_digest != key_digest_of(reconciler)) return true;
  const bool edited = state.rules_digest != reconciler.digest || state.last_address != address;
  if (edited && !records.ledger.tally(records.id).groups.empty()) return true;
  if (reconciler.policy.has_children && records.ledger.has_lost_ids(records.id)) return true;
  return any_is_due(records, now) || !UnrecoveredChanges(records).changes().empty();
}

}  // namespace settle
