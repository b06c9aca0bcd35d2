#pragma once

#include "engine/plan.h"

namespace settle {

enum class Coverage {
  some_rows,  ///< The rows are of some keys only, and say nothing of the rest.
  all_rows,   ///< They are of every desired key. Those whose digest is as last seen need no thought.
  all_keys,   ///< Likewise, but every key is thought about afresh, because the rules may have changed.
};

/// Compares what was read with the ledger, and fills in the plan. Writes nothing.
void find_differences(Job& job, SortedRows& sorted, Coverage coverage, Plan& plan);

/// The operation that a reason calls for, if it opens a change.
Op op_for(Reason reason);

}  // namespace settle
