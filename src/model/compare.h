#pragma once

#include <optional>
#include <string_view>

#include "model/change.h"
#include "model/policy.h"

namespace settle {

/// What a scan found for a key that is desired.
struct Desired {
  Digest digest = 0;
  std::string_view problem;  ///< Why the row is invalid, if it is.
  bool stale = false;        ///< It was last sent longer ago than `refresh_every`.
};

/// How a record's desired state differs from what the ledger has.
enum class Reason {
  unchanged,  ///< The ledger already says all that there is to say.
  under_way,  ///< The row changed, but its one delivery may already have happened.
  created,
  updated,
  refreshed,  ///< The row is unchanged, and is sent again for a remote that forgets.
  removed,
  invalid,
  reverted,    ///< Its open change is no longer needed.
  withdrawn,   ///< It is no longer desired, and was not sent yet.
  leaving,     ///< It is no longer desired, but its last request is unresolved.
  reappeared,  ///< It is desired again, after `leaving` or a withdrawal that was held.
};

/// The operation of the new change that a reason calls for. None if it calls for no new change.
constexpr std::optional<Op> op_for(Reason reason) {
  switch (reason) {
    case Reason::created:
      return Op::create;
    case Reason::updated:
    case Reason::refreshed:
      return Op::update;
    case Reason::removed:
      return Op::remove;
    case Reason::invalid:
      return Op::none;
    default:
      return std::nullopt;
  }
}

/// Compares a row, or its absence, with the ledger's entry. `edited` says that this is the first scan since the query
/// was edited.
Reason compare(const std::optional<Desired>& desired, const Entry& actual, const Policy& policy, bool edited);

/// The version whose request the remote may have applied without a word. Null if there is none.
const Version* unresolved(const Entry& entry);

}  // namespace settle
