#pragma once

#include "interfaces/codec.h"
#include "queue/records.h"
#include "scan/plan.h"

namespace settle {

/// Which keys a scan has something to say about.
enum class Coverage {
  some_rows,  ///< The rows are of some keys only, and say nothing of the rest.
  all_rows,   ///< The rows are of every desired key. A key whose digest is as last seen is not looked at.
  all_keys,   ///< The rows are of every desired key, and every key is looked at, because the rules may have changed.
};

/// Compares the rows that were read with the ledger, and fills in the plan. It writes nothing. `codec`, if not null,
/// finds the rows of which no request can be made.
void find_differences(Records& records, const Reconciler& reconciler, Codec* codec, SortedRows& rows, Coverage coverage,
                      Plan& plan);

}  // namespace settle
