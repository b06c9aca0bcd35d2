#pragma once

#include "connectors/common/scratch/words.h"
#include "sql/sqlite.h"

namespace settle {

/// Throws at a bad value that the query computes with. Passed on as it is, such a value makes its record invalid;
/// but in a condition it would make the row vanish, and in an expression it would come out as something else.
void refuse_dirty_columns(sqlite::Database& database, const Words& words);

}  // namespace settle
