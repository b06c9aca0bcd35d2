#pragma once

#include "interfaces/environment.h"
#include "ledger/ledger.h"

namespace settle {

enum class Health { in_step, work_remains, needs_person, misconfigured };

constexpr int exit_code(Health health) {
  switch (health) {
    case Health::in_step:
      return 0;
    case Health::work_remains:
      return 75;
    case Health::needs_person:
      return 1;
    default:
      return 2;
  }
}

constexpr bool calls_for_person(Health health) {
  return health == Health::needs_person || health == Health::misconfigured;
}

constexpr Health worse(Health one, Health other) {
  for (const Health bad : {Health::misconfigured, Health::needs_person, Health::work_remains}) {
    if (one == bad || other == bad) return bad;
  }
  return Health::in_step;
}

inline Health health_after(const Error& error) {
  return error.fault() == Fault::unavailable ? Health::work_remains : Health::misconfigured;
}

/// Open changes with one cause.
struct Cause {
  State state = State::waiting;
  int64_t records = 0;
  std::string text;
  bool needs_person = false;
  bool is_work = true;  ///< False if only the remote has something to do.
};

struct Status {
  struct Oldest {
    std::string key;
    Time since;
  };

  std::string name;
  OpenCounts open;
  std::vector<Cause> causes;  ///< The largest first.
  ToConfirm to_confirm;       ///< These records are not open.
  std::optional<Oldest> oldest;
  bool stuck = false;
  std::string paused_by;
  bool running = false;
  std::optional<RunSummary> last_run;
  std::vector<Calls> callers;
  std::optional<Duration> lease;  ///< Set if the reconciler is pulled.
  std::string problem;            ///< What is wrong with its definition.
  Health health = Health::in_step;
};

/// "2 to confirm: ...".
std::string words_for(const ToConfirm& to_confirm);

/// What is open and why, from the ledger alone. It reads counts, and no record but those with a late request.
Status status_of(Ledger& ledger, const std::string& name, const Policy& policy, Time now);
/// The status of the named reconcilers. If none is named, of all, including any whose file is gone while work is open.
std::vector<Status> statuses_of(const Environment& env, std::span<const std::string> names = {});

}  // namespace settle
