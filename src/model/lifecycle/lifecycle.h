#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/change.h"
#include "model/lifecycle/events.h"
#include "model/policy.h"

// The life of a change, as one state machine with two entry points:
//
//   next(change, policy, situation)   says what should be done with an open change now, and why.
//   apply(entry, event, context)      moves a record on, by something that has happened.
//
// Runs, pulls, late answers, repairs, `plan`, `status` and `explain` all call these, and decide nothing themselves.
// Neither function does any I/O or reads a clock. tests/unit/lifecycle_*_test.cpp spell out every case.
namespace settle {

enum class Action {
  send,     ///< Send the change, or offer it to a consumer that pulls.
  probe,    ///< Ask the remote whether it holds the change.
  advance,  ///< No request is needed: apply `Advanced`, and then ask `next` again.
  wait,     ///< Time or another record will free it.
  stop,     ///< Only a person, or an edit, will free it.
};

enum class Why {
  // For `send` and `probe`.
  due,
  // For `advance`.
  answer_overdue,     ///< `ack_within`, or the lease, has passed.
  clock_set_back,     ///< The wait would end later than a new one would.
  prior_given_up,     ///< The prior version cannot have its last try, so it makes way for the latest.
  no_longer_desired,  ///< The change is withdrawn.
  must_not_repeat,    ///< The change is in doubt, and the policy lets no run send it again.
  // For `wait`.
  awaited,
  backoff,
  rests,            ///< This run has tried it, and must not do so again.
  out_of_attempts,  ///< It gets one try an hour, while the remote acknowledges other records.
  other_record,     ///< A parent must arrive first, or a child must leave. See `Situation::obstacle`.
  // For `stop`.
  held,
  invalid,
  refused,
  in_doubt,
};

struct Next {
  Action action = Action::send;
  Why why = Why::due;
  std::optional<Time> until;  ///< When a wait ends, if time alone ends it.

  bool operator==(const Next&) const = default;
};

/// What `next` needs to know beside the change itself.
struct Situation {
  Time now;
  bool tried_in_this_run = false;
  bool remote_is_acknowledging = false;  ///< It has acknowledged some record within the last hour.
  bool obstacle = false;                 ///< Another record stands in this one's way. See model/needs.h.
};

Next next(const OpenChange& change, const Policy& policy, const Situation& situation);

/// What follows for a record when `next` has said `advance`.
struct Advanced {
  Why why = Why::due;
};

/// What `apply` needs to know beside the entry and the event.
struct Context {
  const Policy& policy;
  Time now;
  Time found_at;        ///< When the entry's open change was found. It is not read if the change has progress.
  ChangeId new_id = 0;  ///< The id for a new version, if the event calls for one.
};

/// How a late answer was taken. docs/server.md describes each.
enum class AnswerResult { applied, repeat, stale, unknown };
constexpr auto spellings(AnswerResult /*tag*/) {
  return std::to_array<std::string_view>({"applied", "repeat", "stale", "unknown"});
}

/// What an event calls for, beyond the change to the entry.
struct Effects {
  /// How the event's version ended, if the event acknowledged it.
  std::optional<Ending> acknowledged;
  Version acknowledged_version;
  /// The record's remote id from now on. An empty one is forgotten.
  std::optional<std::string> remote_id;
  bool keeps_known_remote_id = false;  ///< `remote_id` is stored only if the record has none.
  AnswerResult answer = AnswerResult::applied;
  const char* objection = nullptr;  ///< Why an answer, or a person's order, does not apply to this record.
};

// These events concern only the open change, so the rest of the entry need not be loaded.
void apply(OpenChange& change, const Offered& event, const Context& context);
void apply(OpenChange& change, const Obstructed& event, const Context& context);
void apply(OpenChange& change, const TwinChecked& event, const Context& context);
void apply(OpenChange& change, const RulesEdited& event, const Context& context);

/// Whether the event needs the whole entry. If not, `apply` reads and alters only the `OpenChange` and
/// `open`. Most replies are like that, which is what keeps a run fast.
bool needs_whole_entry(const OpenChange& change, const Replied& event);
bool needs_whole_entry(const OpenChange& change, const Answered& event);
Effects apply(Entry& entry, const Replied& event, const Context& context);
Effects apply(Entry& entry, const Answered& event, const Context& context);

Effects apply(Entry& entry, const Scanned& event, const Context& context);
Effects apply(Entry& entry, const FoundUnfit& event, const Context& context);
Effects apply(Entry& entry, const Advanced& event, const Context& context);
Effects apply(Entry& entry, const ConfirmationDue& event, const Context& context);
Effects apply(Entry& entry, const ParentLostId& event, const Context& context);
Effects apply(Entry& entry, const DeleteRouteProved& event, const Context& context);
Effects apply(Entry& entry, const Readdressed& event, const Context& context);
Effects apply(Entry& entry, const Repaired& event, const Context& context);
Effects apply(Entry& entry, const Audited& event, const Context& context);
Effects apply(Entry& entry, const Undone& event, const Context& context);

/// The verdict on a request whose run died before it recorded a reply.
const Verdict& crash_verdict();

/// Takes a delete's "no such record" for an acknowledgement where it can be believed, and otherwise says why not.
/// `route_is_proved`: the same `request` has acknowledged a delete before. Call it before `apply`.
void weigh_not_found(Verdict& verdict, const Entry& entry, bool route_is_proved);

/// Whether today's rule may judge a reply again that `earlier` judged when it came.
bool may_judge_again(Rule earlier, Rule today);

/// Who must act before open changes in this state can be finished.
enum class Mover { run, remote, person };
Mover mover_of(State shown, bool stopped, const Policy& policy);

/// The wait after a number of attempts. It is four times as long after each, and at most an hour. `seed` takes off up
/// to a quarter, so that records which failed together do not all return together.
Duration backoff(Duration first, int attempts, int64_t seed);

}  // namespace settle
