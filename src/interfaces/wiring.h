#pragma once

#include <memory>

#include "config/definitions.h"
#include "interfaces/remote.h"
#include "interfaces/source.h"

namespace settle {

struct Environment;

/// Gives the engine its sources and remotes, so that the engine never learns their kinds. The program's wiring gives
/// real ones, and a rehearsal's gives stand-ins. Any thread may call it.
class Wiring {
 public:
  virtual ~Wiring() = default;
  /// Gives a source for any connection that can be read, including `ledger`. The source must not outlive `env`.
  /// It connects to nothing yet, and throws Error at a mistake in the connection's settings.
  virtual std::unique_ptr<Source> source(const Environment& env, const Connection& connection) = 0;
  /// Compiles the reconciler's templates and rules, and throws Error at a mistake in them. It connects to nothing yet.
  virtual std::unique_ptr<Remote> remote(const Reconciler& reconciler) = 0;
};

}  // namespace settle
