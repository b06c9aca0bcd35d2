#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/change.h"
#include "model/compare.h"
#include "model/guard.h"
#include "model/needs.h"
#include "model/outcome.h"

// Everything that can happen to a record. `apply`, in lifecycle.h, has an overload for each of these.
namespace settle {

/// A scan has compared the record's row, or its absence, with the entry.
struct Scanned {
  Reason reason = Reason::unchanged;
  std::optional<Digest> seen;  ///< The row's digest. None if the record is not desired.
  std::string_view problem;    ///< Why the row cannot be sent, if it cannot.
  Holds holds;                 ///< What the guards made of the scan as a whole.
  bool redefined = false;      ///< This is the first scan since desired state was redefined.
};

/// A request or a probe has had its reply, or will never have one.
struct Replied {
  Version sent;  ///< The version that it was about. An answer may have closed that version in the meantime.
  const Verdict& verdict;
  RequestId request = 0;
  Time sent_at;
  Time answered_at;  ///< A backoff counts from here.
  bool probe = false;
  bool repeat = false;               ///< An earlier request with this version was unanswered when this one left.
  bool acknowledged_before = false;  ///< An answer has acknowledged the version already.
};

/// A client has said something about a version that it was given, apart from any request.
struct Answered {
  Version about;
  const Verdict& verdict;  ///< Acknowledged, refused, or accepted for a note of progress.
  Ending ending = Ending::remote;
  bool by_key_alone = false;         ///< The answer names neither the version's id nor its number.
  bool elsewhere = false;            ///< The version went to another address than today's.
  bool acknowledged_before = false;  ///< The version has been acknowledged already.
  std::string_view client;
  RequestId lease = 0;  ///< For a note from a consumer that pulls, the id of the lease that the note begins.
};

/// A consumer has pulled the change.
struct Offered {
  std::string_view client;
  RequestId lease = 0;
};

/// The queue has looked at the records that this one waits for.
struct Obstructed {
  const std::optional<Obstacle>& obstacle;  ///< None if the way is free.
};

/// The request or probe that `next` asked for cannot be composed, as when a template needs a value that is NULL.
struct FoundUnfit {
  std::string_view why;
  bool probe = false;
};

/// A run has looked whether the key of this delete is still desired in another letter case.
struct TwinChecked {
  bool has_twin = false;
};

/// The reconciler's settings have been edited, so whatever had stopped deserves a new budget.
struct RulesEdited {};

/// The record's `LateRequest` has landed, or has had its time to land.
struct ConfirmationDue {};

/// The parent that one of this record's payloads points to no longer has the remote id that went with that payload.
struct ParentLostId {
  ChangeId content = 0;
  bool being_sent = false;  ///< A run has the record's open change in hand, and may have given it that id.
};

/// The route that answered this delete with 404 has now acknowledged another delete, so the 404 was true.
struct DeleteRouteProved {};

/// The reconciler sends to another address from now on.
struct Readdressed {
  bool other_system = false;  ///< A person has said so. Otherwise it may be the same system under another name.
};

enum class Repair { retry, resend, skip, ack, baseline, approve };
constexpr auto spellings(Repair /*tag*/) {
  return std::to_array<std::string_view>({"retry", "resend", "skip", "ack", "baseline", "approve"});
}

/// A person has given one of the repair commands.
struct Repaired {
  Repair repair = Repair::retry;
  std::string_view remote_id;  ///< For `ack` and `retry`, the record's remote id as a cell. It may be empty.
};

/// An audit has looked for the record at the remote.
struct Audited {
  enum class Found { same, different, missing };

  Found found = Found::same;
  Digest digest = 0;           ///< Of the desired row that was compared.
  bool findable = true;        ///< An update would reach the record that the audit found.
  std::string_view remote_id;  ///< As the remote lists it, if the ledger has none or another.
  bool repair = false;         ///< Send what is missing or different.
  bool adopt = false;          ///< Record what is the same as acknowledged.
};

/// `settle undo` has put back the row that a change overwrote.
struct Undone {
  ChangeId change = 0;
  bool row_removed = false;  ///< The change had made the row, so undoing it took the row away.
};

}  // namespace settle
