#pragma once

#include "interfaces/environment.h"

namespace settle {

/// Answers calls until a signal. `reader` is a second connection to the ledger, so that the status page waits for
/// no commit. An empty `address` is the project's. Throws Error if it cannot begin.
void serve(const Environment& env, Ledger& reader, const std::string& address,
           const std::function<void(const std::string& url)>& on_ready);

}  // namespace settle
