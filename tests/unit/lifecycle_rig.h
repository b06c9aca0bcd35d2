#pragma once

#include <doctest/doctest.h>

#include <functional>
#include <map>
#include <set>
#include <vector>

#include "model/lifecycle/lifecycle.h"

// One record for the tests of model/lifecycle/, the steps that can happen to it, and a line that describes it:
//
//   v2 update B in_doubt, then v3 update C -> send; remote A or B; v2 may land
//
// Rows are called A, B, C and D. Here version 2 is in doubt, version 3 waits behind it, and `next` says "send". The
// remote acknowledged A and may hold B instead. A request with version 2 got no answer, and may still take effect.
namespace settle::test::lifecycle {

constexpr Time start{1'000'000h};
constexpr char bad_row = 'X';  ///< A row that is invalid.
constexpr char no_row = '-';   ///< The key is not desired.

/// A record, with the little that the engine keeps around it. The remote is a mirror, and `in_doubt` is "resend".
struct Life {
  /// A version that the remote has been given.
  struct Given {
    Version version;
    bool elsewhere = false;
    bool acknowledged = false;
  };
  /// A request or a probe that has left, and has no reply yet.
  struct Flight {
    Version sent;
    bool probe = false;
    bool repeat = false;
  };

  Policy policy{.mode = Mode::mirror, .retry = {.attempts = 3}, .lands_within = 10min};
  Entry entry;
  Time now = start;
  char row = no_row;  ///< What the last scan found.
  bool obstacle = false;
  bool ever_acknowledged = false;
  std::optional<Flight> flight;
  std::map<int64_t, Given> given;           ///< By the version's number.
  std::map<ChangeId, char> rows{{0, '?'}};  ///< By the id of the content.
  std::map<ChangeId, int64_t> numbers;
  RequestId last_request = 0;
  std::string remote_id;

  Effects effects;                  ///< Of the last event.
  std::string said;                 ///< What the last step was told: a scan's reason, or an answer's result.
  std::string words = "words";      ///< The text of every verdict, problem and obstacle.
  bool loads_whole_entries = true;  ///< If false, an event gets only the `OpenChange` where that should be enough.

  [[nodiscard]] Next next() const {
    return settle::next(entry, policy, {.now = now, .remote_is_acknowledging = true, .obstacle = obstacle});
  }
  [[nodiscard]] bool is_next(Action action) const { return entry.open && next().action == action; }
  [[nodiscard]] Context context() const { return {policy, now, start, std::ssize(numbers) + 1}; }

  /// Returns true, so that a step can end with it.
  template <class Event>
  bool take(const Event& event) {
    if constexpr (requires { needs_whole_entry(entry, event); }) {
      if (!loads_whole_entries && entry.open && !needs_whole_entry(entry, event)) return take_without_entry(event);
    }
    if constexpr (std::is_void_v<decltype(settle::apply(entry, event, context()))>) {
      settle::apply(entry, event, context());
      return keep({});
    } else {
      return keep(settle::apply(entry, event, context()));
    }
  }

 private:
  template <class Event>
  bool take_without_entry(const Event& event) {
    Entry partial;
    static_cast<OpenChange&>(partial) = entry;
    partial.open = true;
    const Effects result = settle::apply(partial, event, context());
    static_cast<OpenChange&>(entry) = partial;
    entry.open = partial.open;
    return keep(result);
  }

  bool keep(const Effects& result) {
    effects = result;
    if (entry.known()) numbers[entry.latest.id] = entry.latest.number;
    if (result.remote_id && !(result.keeps_known_remote_id && !remote_id.empty())) remote_id = *result.remote_id;
    ever_acknowledged |= result.acknowledged.has_value();
    const auto found = given.find(result.acknowledged_version.number);
    if (found != given.end()) found->second.acknowledged = true;
    return true;
  }
};

std::string describe(const Life& life);

/// Something that happens to a record. `happen` returns false if the engine would never give that event here.
struct Step {
  std::string name;
  std::function<bool(Life&)> happen;
  bool may_overtake = false;  ///< It can happen while a request is in flight.

  bool operator()(Life& life) const {
    life.said.clear();
    life.effects = {};
    return (may_overtake || !life.flight) && happen(life);
  }
};

// Settings, and time.

inline Step setting(const std::string& name, const std::function<void(Policy&)>& edit) {
  return {name, [=](Life& life) {
            edit(life.policy);
            return true;
          }};
}
inline Step use(Mode mode) {
  return setting("mode " + std::string(name_of(mode)), [=](Policy& policy) { policy.mode = mode; });
}
inline Step use(DoubtPolicy in_doubt) {
  return setting("in_doubt " + std::string(name_of(in_doubt)), [=](Policy& policy) {
    for (Policy::PerOp& op : policy.ops) op.in_doubt = in_doubt;
    policy.can_probe |= in_doubt == DoubtPolicy::probe;
  });
}
inline Step use_probe() {
  return setting("there is a probe", [](Policy& policy) { policy.can_probe = true; });
}
inline Step use_pull() {
  return setting("the remote pulls", [](Policy& policy) { policy = {.mode = policy.mode, .pulled = true}; });
}
inline Step after(Duration span) {
  return {"after " + format_duration(span), [=](Life& life) {
            life.now += span;
            return true;
          }};
}

// Scans.

struct ScanOptions {
  Guard guard = Guard::none;  ///< It holds whatever the scan finds.
  bool edited = false;        ///< This is the first scan since the query was edited.
  bool stale = false;         ///< `refresh_every` has passed.
};

inline Step scan(char row, ScanOptions options = {}) {
  static constexpr std::array reasons{"unchanged", "under_way", "created",   "updated", "refreshed", "removed",
                                      "invalid",   "reverted",  "withdrawn", "leaving", "reappeared"};
  std::string name = std::string("scan ") + row + (options.edited ? " edited" : "") + (options.stale ? " stale" : "");
  if (options.guard != Guard::none) name += " held by " + std::string(name_of(options.guard));
  return {name, [=](Life& life) {
            const std::string_view problem = row == bad_row ? life.words : std::string_view();
            const auto desired = row == no_row ? std::nullopt : std::optional(Desired{row, problem, options.stale});
            const Reason reason = compare(desired, life.entry, life.policy, options.edited);
            life.rows[life.context().new_id] = life.row = row;
            life.said = reasons.at(static_cast<size_t>(reason));
            const Holds holds{options.guard, options.guard, options.guard};
            return life.take(Scanned{reason, desired ? std::optional<Digest>(row) : std::nullopt,
                                     reason == Reason::invalid ? problem : "", holds, options.edited});
          }};
}

// Requests, pulls and answers.

/// Sends a request or a probe, after waiting for the end of any backoff.
inline bool take_off(Life& life, Action action) {
  if (!life.entry.open || life.policy.pulled) return false;
  const Time before = life.now;
  if (const Next now = life.next(); now.why != Why::awaited) life.now = now.until.value_or(before);
  if (!life.is_next(action)) {
    life.now = before;
    return false;
  }
  const Version sent = life.entry.sending();
  life.flight = {sent, action == Action::probe, life.entry.progress && life.entry.progress->unanswered_since};
  if (action == Action::send) life.given[sent.number] = {sent};
  return true;
}

inline bool land(Life& life, Action action, Verdict verdict) {
  if (!life.flight && !take_off(life, action)) return false;
  const Life::Flight flight = life.flight.value();
  if (flight.probe != (action == Action::probe)) return false;
  life.flight.reset();
  verdict.detail = life.words;
  weigh_not_found(verdict, life.entry, false);
  const bool acknowledged = life.given.contains(flight.sent.number) && life.given.at(flight.sent.number).acknowledged;
  return life.take(Replied{flight.sent, verdict, ++life.last_request, life.now, life.now, flight.probe, flight.repeat,
                           acknowledged});
}

/// A request leaves, and stays in flight until the next `reply`.
inline Step request_leaves() {
  return {"a request leaves", [](Life& life) { return take_off(life, Action::send); }};
}
/// The reply to the request in flight. If there is none, one is sent first.
inline Step reply(Outcome outcome, const std::string& remote_id = "") {
  return {"reply " + std::string(name_of(outcome)),
          [=](Life& life) {
            return outcome != Outcome::absent && land(life, Action::send, {outcome, "", remote_id});
          },
          true};
}
inline Step reply_404() {
  return {"reply 404", [](Life& life) {
            return life.entry.sending().op == Op::remove &&
                   land(life, Action::send, {.outcome = Outcome::refused, .not_found = true});
          }};
}
inline Step probe_says(Outcome outcome) {
  return {"probe says " + std::string(name_of(outcome)),
          [=](Life& life) { return land(life, Action::probe, {outcome}); }};
}
inline Step pull() {
  return {"pull", [](Life& life) {
            if (!life.policy.pulled || !life.is_next(Action::send)) return false;
            life.given[life.entry.sending().number] = {life.entry.sending()};
            return life.take(Offered{"consumer", ++life.last_request});
          }};
}

struct AnswerOptions {
  int64_t version = 0;  ///< If 0, the last version that the remote was given.
  bool by_key_alone = false;
  const char* remote_id = "";
};

/// An answer that comes apart from any request. The outcome `accepted` stands for a note of progress.
inline Step answer(Outcome outcome, AnswerOptions options = {}) {
  const auto happen = [=](Life& life) {
    const int64_t number = options.version != 0 || life.given.empty() ? options.version : life.given.rbegin()->first;
    if (!life.given.contains(number)) return false;
    const Life::Given given = life.given.at(number);
    const Verdict verdict{outcome, life.words, options.remote_id};
    life.take(Answered{given.version, verdict, Ending::remote, options.by_key_alone, given.elsewhere,
                       given.acknowledged, "consumer", ++life.last_request});
    life.said = name_of(life.effects.answer);
    return true;
  };
  const std::string about = options.version != 0 ? " to v" + std::to_string(options.version) : "";
  return {"answer " + std::string(name_of(outcome)) + about + (options.by_key_alone ? " by key" : ""), happen, true};
}

// What a run does by itself.

inline Step advance() {
  return {"advance", [](Life& life) { return life.is_next(Action::advance) && life.take(Advanced{life.next().why}); }};
}
inline Step confirmation_due() {
  return {"confirmation due", [](Life& life) { return life.entry.known() && life.take(ConfirmationDue{}); }};
}
inline Step rules_edited() {
  return {"rules edited", [](Life& life) { return life.entry.open && life.take(RulesEdited{}); }};
}
inline Step found_unfit() {
  return {"found unfit", [](Life& life) { return life.is_next(Action::send) && life.take(FoundUnfit{life.words}); }};
}
inline Step probe_unfit() {
  return {"probe unfit", [](Life& life) {
            return life.is_next(Action::probe) && life.take(FoundUnfit{life.words, true});
          }};
}
inline Step twin_checked(bool has_twin) {
  return {has_twin ? "twin found" : "no twin found", [=](Life& life) {
            return life.entry.open && life.entry.latest.op == Op::remove && life.take(TwinChecked{has_twin});
          }};
}
inline Step route_proved() {
  return {"route proved",
          [](Life& life) { return life.entry.state() == State::failed && life.take(DeleteRouteProved{}); }};
}
/// The queue has found the other record to be `ready`, or to be in the way until `later`, or for ever.
inline Step other_record(Readiness readiness) {
  return {"other record's readiness " + std::to_string(static_cast<int>(readiness)), [=](Life& life) {
            life.obstacle = readiness != Readiness::ready;
            const Obstacle obstacle{life.words, "other", readiness == Readiness::never};
            if (!life.is_next(Action::send) && !(life.entry.open && life.next().why == Why::other_record)) return true;
            return life.take(Obstructed{life.obstacle ? std::optional(obstacle) : std::nullopt});
          }};
}
inline Step parent_lost_id(char row) {
  return {std::string("the parent of ") + row + " lost its id", [=](Life& life) {
            for (const auto& [number, given] : life.given) {
              if (life.rows.at(given.version.content) == row) life.take(ParentLostId{given.version.content});
            }
            return life.entry.known();
          }};
}
/// Unless a person says that it is another system, a run follows a new address only if nothing is acknowledged yet.
inline Step readdressed(bool other_system) {
  return {other_system ? "another system" : "another address", [=](Life& life) {
            if (!life.entry.known() || (!other_system && (life.ever_acknowledged || !life.entry.progress)))
              return false;
            for (auto& [number, given] : life.given) given.elsewhere = true;
            return life.take(Readdressed{other_system});
          }};
}

// What a person does.

template <class Event>
bool take_order(Life& life, const Event& event) {
  if (!life.entry.known()) return false;
  life.take(event);
  if (life.effects.objection != nullptr) life.said = "objection";
  return true;
}
inline Step order(Repair repair, const std::string& remote_id = "") {
  return {"settle " + std::string(name_of(repair)), [=](Life& life) {
            return take_order(life, Repaired{repair, remote_id});
          }};
}
/// An audit of today's row, unless `event` has the digest of another.
inline Step audit(const Audited& event) {
  constexpr std::array findings{"same", "different", "missing"};
  return {std::string("settle audit finds ") + findings.at(static_cast<size_t>(event.found)) +
              (event.repair ? " --repair" : "") + (event.adopt ? " --adopt" : ""),
          [=](Life& life) {
            Audited audited = event;
            if (audited.digest == 0) audited.digest = static_cast<unsigned char>(life.row);
            return life.row != no_row && life.row != bad_row && take_order(life, audited);
          }};
}
inline Step undo(int64_t number) {
  return {"settle undo v" + std::to_string(number), [=](Life& life) {
            if (!life.given.contains(number)) return false;
            const Life::Given given = life.given.at(number);
            return given.acknowledged && !given.elsewhere &&
                   take_order(life, Undone{given.version.id, given.version.op == Op::create});
          }};
}

// Tables. lifecycle_rig.cpp names the situations from which they start.

/// A situation is an earlier situation, and the steps that lead on from it.
struct NamedSituation {
  std::string name;
  std::string earlier;
  std::vector<Step> steps;
};
const std::vector<NamedSituation>& situations();
/// Brings about a named situation, and then takes any further steps.
Life given(const std::string& name, const std::vector<Step>& steps = {});

/// After these steps the record has the expected description, or is "as before". What the last step was told comes
/// first, as in "stale: as before".
struct Sequence {
  std::string given;
  std::vector<Step> steps;
  std::string expected;
};
/// Checks each sequence, and that each step of `complete_for` has one in each situation in which it can happen.
void check_sequences(const std::vector<Sequence>& sequences, const std::vector<Step>& complete_for = {});

template <class Item>
struct OneOrMore {
  OneOrMore(Item one) : items{one} {}
  OneOrMore(std::initializer_list<Item> more) : items(more) {}

  std::vector<Item> items;
};

/// In each of these situations, each of these events has the expected result.
template <class Event>
struct Row {
  OneOrMore<const char*> given;
  OneOrMore<Event> events;
  std::string expected;
};

template <class Enum>
std::vector<Enum> every() {
  std::vector<Enum> values;
  for (size_t index = 0; index < spellings(Enum{}).size(); ++index) values.push_back(static_cast<Enum>(index));
  return values;
}

/// Checks each row, and that there is exactly one for each of `events` in each situation in which it can happen.
template <class Event, class StepFor>
void check_complete_table(const std::vector<Event>& events, StepFor step_for, const std::vector<Row<Event>>& rows) {
  std::vector<Sequence> sequences;
  for (const Row<Event>& row : rows) {
    for (const char* name : row.given.items) {
      for (const Event event : row.events.items) sequences.push_back({name, {step_for(event)}, row.expected});
    }
  }
  std::vector<Step> steps;
  for (const Event event : events) steps.push_back(step_for(event));
  check_sequences(sequences, steps);
}

}  // namespace settle::test::lifecycle
