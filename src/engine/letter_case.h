#pragma once

#include "engine/job.h"

namespace settle {

/// Holds each open delete whose key is still desired in another letter case, and frees those for which
/// that has stopped being true. On a remote that ignores case, such a delete removes the live record.
void hold_deletes_of_other_cases(Job& job);

}  // namespace settle
