#pragma once

#include <array>
#include <optional>
#include <string>

#include "base/digest.h"
#include "base/names.h"
#include "base/time.h"
#include "model/ids.h"

// The state of a record and of its changes. Only the functions of model/lifecycle/ alter these types.
namespace settle {

/// What a change asks of the remote. An invalid row makes a change with the operation `none`: it has nothing to send.
enum class Op : uint8_t { create, update, remove, none };
constexpr auto spellings(Op /*tag*/) { return std::to_array<std::string_view>({"create", "update", "delete", "none"}); }
inline constexpr std::array sendable_ops{Op::create, Op::update, Op::remove};
/// A "put" is a create or an update.
constexpr bool is_put(Op op) { return op == Op::create || op == Op::update; }

/// The states of a change that is open. docs/guarantees.md describes each.
enum class State : uint8_t { waiting, awaiting, in_doubt, failed, invalid, held };
constexpr auto spellings(State /*tag*/) {
  return std::to_array<std::string_view>({"waiting", "awaiting", "in_doubt", "failed", "invalid", "held"});
}
/// In the order in which output lists them.
inline constexpr std::array all_states{State::waiting, State::awaiting, State::in_doubt,
                                       State::failed,  State::invalid,  State::held};

/// How a change stopped being open. `remote` means that the remote itself acknowledged it.
enum class Ending : uint8_t { remote, baseline, manual, adopted, superseded, withdrawn, skipped };
constexpr auto spellings(Ending /*tag*/) {
  return std::to_array<std::string_view>(
      {"remote", "baseline", "manual", "adopted", "superseded", "withdrawn", "skipped"});
}
/// Whether the remote is taken to hold a change that ended this way.
constexpr bool is_acknowledged(Ending ending) {
  return ending == Ending::remote || ending == Ending::baseline || ending == Ending::manual ||
         ending == Ending::adopted;
}

/// Why changes are held. `address` and `renamed` hold a whole reconciler, and the others hold single changes.
enum class Guard : uint8_t {
  none,
  removals,
  empty,
  letter_case,
  keyless,
  redefined,
  rekeyed,
  history,
  max_changes,
  spelling,
  address,
  renamed
};
constexpr auto spellings(Guard /*tag*/) {
  return std::to_array<std::string_view>({"none", "removals", "empty", "letter_case", "keyless", "redefined", "rekeyed",
                                          "history", "max_changes", "spelling", "address", "renamed"});
}

/// The state that people see. An invalid change shows as invalid, and keeps its guard for the version that corrects it.
constexpr State shown_state(State state, Guard guard) {
  return guard == Guard::none || state == State::invalid ? state : State::held;
}

/// Something about an open change, beside its state, that alters what becomes of it.
enum class Condition : uint8_t {
  none,
  confirming,  ///< The remote probably holds this version already, so the probe is asked before it is sent.
  not_found,   ///< This delete got a 404, on a route that has never acknowledged a delete.
  blocked,     ///< It waits for another record that will not move until a person acts.
  sent_once,   ///< It is awaited, and no earlier request can have applied it. So a refusal leaves no doubt.
};
constexpr auto spellings(Condition /*tag*/) {
  return std::to_array<std::string_view>({"none", "confirming", "not_found", "blocked", "sent_once"});
}

/// One change to a record.
struct Version {
  ChangeId id = 0;
  int64_t number = 0;  ///< Counts the record's versions from 1.
  Op op = Op::create;
  ChangeId content = 0;  ///< The change whose payload it carries. A delete or a resend borrows an earlier one's.
  Digest digest = 0;     ///< Of that payload.

  bool operator==(const Version&) const = default;
};

/// What is known of an open change. A change that is waiting, and was never tried, needs no `Progress`.
struct Progress {
  State state = State::waiting;  ///< Never `held`. A hold is kept in `guard`, so approval restores the state.
  Guard guard = Guard::none;
  Condition condition = Condition::none;
  std::string cause;        ///< For people. No decision reads it.
  Time since;               ///< When the record fell out of step. A newer version inherits this time.
  std::optional<Time> due;  ///< When a run may next act. Without a time, only a person or an edit moves the change.
  int attempts = 0;
  RequestId request = 0;  ///< The last request that carried the change.
  /// The id of the last request, probe or offer that was about the change. The queue is ordered by it.
  RequestId last_tried = 0;
  bool rests = false;  ///< Its last reply claimed success without acknowledging it, so only a later run tries it again.

  /// Since when the remote may have applied `request` without saying so. While this is set, a repeat keeps the
  /// request's idempotency key.
  std::optional<Time> unanswered_since;
  /// When the wait for an accepted request's answer ends. This outlasts a spell in the state `invalid`.
  std::optional<Time> awaited_until;
  std::string holder;  ///< The client that has leased the change, if it was pulled.

  ChangeId doubt = 0;          ///< The last content that the remote may have applied.
  bool earlier_doubt = false;  ///< The remote may hold an earlier version that it never acknowledged.
  bool leaving = false;        ///< The record is no longer desired, but the change cannot be withdrawn yet.
  bool approved = false;       ///< A person has allowed this delete, whatever stands against it.
  /// An earlier version whose request is unanswered, and which must be resolved before the latest may go. While there
  /// is one, the state, attempts and request above are those of the prior version.
  std::optional<Version> prior;

  [[nodiscard]] State shown() const { return shown_state(state, guard); }
  /// Whether runs alone will never finish the change.
  [[nodiscard]] bool is_stopped() const { return !due || condition == Condition::blocked; }
  bool operator==(const Progress&) const = default;
};

/// The part of a record's state that sending needs. The ledger finds it by the change's id, which is much quicker than
/// finding a whole `Entry` by its key.
struct OpenChange {
  ChangeId origin = 0;  ///< The record's first change, which names the record for good. 0 for an unknown key.
  Version latest;       ///< Its digest is filled in only in an `Entry`.
  std::optional<Progress> progress;

  [[nodiscard]] State state() const { return progress ? progress->shown() : State::waiting; }
  /// The version that goes next: the prior one if there is one, and otherwise the latest.
  [[nodiscard]] const Version& sending() const { return progress && progress->prior ? *progress->prior : latest; }
  /// Whether the version that goes next has gone before, and was perhaps applied.
  [[nodiscard]] bool is_repeat() const { return progress && progress->unanswered_since; }
  /// Whether the remote may have applied a version of this record without acknowledging it.
  [[nodiscard]] bool perhaps_applied() const { return progress && (progress->doubt != 0 || progress->earlier_doubt); }
  /// Deletes and prior versions are sent before all other changes.
  [[nodiscard]] bool is_early() const { return latest.op == Op::remove || (progress && progress->prior); }
  [[nodiscard]] RequestId request() const { return progress ? progress->request : 0; }
  [[nodiscard]] RequestId last_tried() const { return progress ? progress->last_tried : 0; }
  bool operator==(const OpenChange&) const = default;
};

/// What the remote holds for a key, as far as the ledger knows.
struct RemoteState {
  ChangeId acknowledged = 0;  ///< The content that the remote acknowledged, and has not deleted since.
  Digest digest = 0;          ///< Of that content.
  /// If not 0, the remote may hold something else, most likely this content. It equals `acknowledged` if the remote may
  /// have lost the record, or altered it.
  ChangeId doubt = 0;

  bool operator==(const RemoteState&) const = default;
};

/// A request that may take effect after a newer version of its record, and so undo that version. For example, version 1
/// times out, version 2 is acknowledged, and then a proxy delivers version 1.
struct LateRequest {
  ChangeId version = 0;  ///< If there are several such requests, the oldest version among them.
  ChangeId content = 0;
  Time lands_by;  ///< After this time it is taken never to land.
  /// The remote is known to be wrong, so the next run does not wait for `lands_by`. Either an answer has shown that the
  /// request took effect, or it carried a remote id that the record's parent has since lost.
  bool landed = false;

  bool operator==(const LateRequest&) const = default;
};

/// Everything that the ledger knows about one key. If `open` is false, `latest` has ended and there is no `progress`.
struct Entry : OpenChange {
  std::string key;
  std::optional<Digest> seen;  ///< The digest that the last scan found. None if the record is not desired.
  RemoteState before;          ///< What the remote held before `latest`. `at_remote` gives what it holds now.
  bool open = false;
  Ending ending = Ending::remote;  ///< How `latest` ended, once it is not open.
  std::optional<LateRequest> late;

  /// Becomes the entry of an unknown key, without giving up the memory that `key` has.
  void reset(std::string_view unknown_key) {
    key = unknown_key;
    origin = 0;
    latest = {};
    progress.reset();
    seen.reset();
    before = {};
    open = false;
    ending = Ending::remote;
    late.reset();
  }

  bool operator==(const Entry&) const = default;
  [[nodiscard]] bool known() const { return origin != 0; }
  [[nodiscard]] bool is_leaving() const { return progress && progress->leaving; }

  /// What the remote holds now.
  [[nodiscard]] RemoteState at_remote() const {
    RemoteState remote = before;
    if (open && progress && progress->doubt != 0) remote.doubt = progress->doubt;
    if (!open && known() && is_acknowledged(ending))
      remote = latest.op == Op::remove ? RemoteState{} : RemoteState{latest.content, latest.digest};
    if (remote.doubt == 0 && late && late->landed) remote.doubt = late->content;
    return remote;
  }

  /// Whether the last change was withdrawn because the row went back to what the remote holds.
  [[nodiscard]] bool was_reverted() const {
    return !open && ending == Ending::withdrawn && before.acknowledged != 0 && seen;
  }
  /// Whether the row has gone back to what the remote acknowledged before `latest`, however `latest` has ended.
  [[nodiscard]] bool is_back_at_before() const {
    const bool latest_is_desired = is_put(latest.op) && latest.digest == seen && is_acknowledged(ending);
    return was_reverted() || (!open && before.acknowledged != 0 && seen == before.digest && !latest_is_desired);
  }
  /// The content that stands for the record: what is to be sent, or else what the remote should hold.
  [[nodiscard]] ChangeId content() const { return is_back_at_before() ? before.acknowledged : latest.content; }
  [[nodiscard]] Digest content_digest() const { return is_back_at_before() ? before.digest : latest.digest; }
};

/// A version that has ended, as a record's history keeps it.
struct PastVersion {
  std::string key;
  Version version;
  Ending ending = Ending::superseded;
};

/// How many changes are open in each state.
class OpenCounts {
 public:
  int64_t& operator[](State state) { return counts_.at(static_cast<size_t>(state)); }
  int64_t operator[](State state) const { return counts_.at(static_cast<size_t>(state)); }
  [[nodiscard]] int64_t total() const {
    int64_t sum = 0;
    for (const int64_t count : counts_) sum += count;
    return sum;
  }

 private:
  std::array<int64_t, all_states.size()> counts_{};
};

}  // namespace settle
