#pragma once

#include "queue/claims.h"
#include "scan/candidates.h"

namespace settle {

/// Gives the entries that a plan alters, as they will be, in key order. It writes nothing. Changes in `claimed` are
/// left as they are.
void replay(Records& records, Plan& plan, const IdSet& claimed, const std::function<void(std::span<Candidate>)>& visit);

/// Writes a plan, and with it the source's cursor. Afterwards the reconciler's state is `plan.next`.
void apply(Write& write, Records& records, Plan& plan, Log& log);

}  // namespace settle
