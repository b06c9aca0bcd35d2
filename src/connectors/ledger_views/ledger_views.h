#pragma once

#include "interfaces/environment.h"

namespace settle {

/// The `ledger` source, with `records` and `problems`. They leave out the reconciler that reads them, whose every
/// change would otherwise call for another.
std::unique_ptr<Source> ledger_source(const Environment& env);

}  // namespace settle
