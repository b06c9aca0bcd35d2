#pragma once

#include <string>

#include "model/change.h"
#include "model/policy.h"

namespace settle {

/// What a scan found, as far as the guards care.
struct Findings {
  int64_t puts = 0;  ///< Creates and updates, less refreshes.
  int64_t deletes = 0;
  int64_t withdrawals = 0;
  int64_t desired_before = 0;  ///< At the last full scan.
  bool no_rows = false;
  bool first_scan = false;
  bool redefined = false;  ///< By an edit, or by other columns behind a `*`.
  bool edited = false;
  bool rekeyed = false;
  bool unsure_of_keys = false;  ///< A newly invalid row may be any record that seems to be gone.
};

/// The guard that holds each kind of change in one scan.
struct Holds {
  Guard puts = Guard::none;
  Guard deletes = Guard::none;
  Guard withdrawals = Guard::none;

  bool operator==(const Holds&) const = default;
};

Holds apply_guards(const Findings& found, const Policy& policy);

/// Whether a newer version of a held record is held too. Only an edit or a person lifts such a guard.
constexpr bool outlasts_versions(Guard guard) {
  return guard == Guard::redefined || guard == Guard::rekeyed || guard == Guard::history ||
         guard == Guard::max_changes || guard == Guard::spelling;
}

/// Why a guard holds, and the command that decides it.
std::string explain_guard(Guard guard, std::string_view reconciler);

}  // namespace settle
