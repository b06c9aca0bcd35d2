#pragma once

#include "scan/scanner.h"

namespace settle {

/// Suppose that `key = ["id"]` becomes `key = ["order_id"]`, and the values stay the same. Every record would look new,
/// and would lose its remote id. So when `key` has been edited, this scans the source, and looks whether the new keys
/// are the old ones under another name. If they are, it renames them throughout the ledger, and updates `state`.
/// The caller holds the reconciler's lock, and has read no payloads yet.
void follow_renamed_key(const ReadContext& context, const Reconciler& reconciler, ReconcilerState& state);

}  // namespace settle
