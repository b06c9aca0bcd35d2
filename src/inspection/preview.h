#pragma once

#include <map>

#include "inspection/dry_wiring.h"
#include "run/run.h"

namespace settle {

/// What a run would find. `status.open` is what would be open after its scan, before anything is sent.
struct Preview : Report {
  struct Example {
    std::string key;
    std::string action;               ///< An operation, or "withdraw".
    std::vector<std::string> fields;  ///< For an update, those that changed.
    std::string present;              ///< What the remote holds now, as JSON, if it can say.
  };

  std::map<std::string, int64_t> changed_fields;  ///< In how many updates.
  std::vector<LookupReport> lookups;
  std::vector<Example> examples;  ///< The first few.
};

struct PreviewOptions {
  std::vector<std::string> names;  ///< Empty for all.
  bool full = false;
  bool offline = false;  ///< Look at no remote, not even at a database's columns, and wait for no parent.
  /// Takes each request that a run would send, in order, if every request were acknowledged.
  DryWiring::Show on_request;
};

/// Says what a run would do now, and neither writes to the ledger nor sends anything.
///
/// Most plans need only the scan. For anything beyond that, such as the requests, the real run is made on a scratch
/// copy of the ledger. So a plan has no rules of its own that could differ from a run's.
std::vector<Preview> preview(const Environment& env, const PreviewOptions& options);

}  // namespace settle
