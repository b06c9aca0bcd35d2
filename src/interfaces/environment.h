#pragma once

#include <functional>

#include "base/log.h"
#include "base/time.h"
#include "config/project.h"
#include "interfaces/wiring.h"

namespace settle {

class Ledger;

/// Everything outside the engine. It is all passed in, which is how rehearsals and simulations run the real engine.
struct Environment {
  const Project& project;
  Ledger& ledger;
  Wiring& wiring;
  Clock& clock;
  Log& log;
  /// Once this is true, what is in flight is finished and recorded, and nothing more is begun.
  std::function<bool()> stop = [] { return false; };
  /// Without threads, the same replies always give the same run.
  bool threads = true;
};

}  // namespace settle
