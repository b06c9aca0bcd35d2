#pragma once

#include "engine/job.h"

namespace settle {

/// Puts in doubt whatever a dead run may have sent. The job holds the lock.
void recover(Job& job);

/// After an edit of the definition: judges the stored replies of open records again, and gives what
/// had stopped a new budget. Returns what that acknowledged.
Counts follow_edit(Job& job);

}  // namespace settle
