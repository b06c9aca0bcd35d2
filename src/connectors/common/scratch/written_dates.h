#pragma once

#include "sql/sqlite.h"

namespace settle {

/// Turns the dates of a scratch database's `date` and `timestamp` columns into ISO 8601. Whether day or month
/// comes first is the same throughout a table. Throws if that matters and nothing tells.
void read_written_dates(sqlite::Database& database);

}  // namespace settle
