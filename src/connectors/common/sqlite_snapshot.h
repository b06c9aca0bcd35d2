#pragma once

#include "connectors/common/watermark_snapshot.h"
#include "sql/sqlite.h"

namespace settle {

/// Compiles a query, and begins its snapshot. `shown` names the source in errors. Throws Error.
std::unique_ptr<WatermarkSnapshot> sqlite_snapshot(sqlite::Database database, const std::string& shown,
                                                   const QuerySpec& spec);

/// Makes the error for a source that cannot be read now. `shown` names the source.
Error cannot_read(const std::string& shown, std::string_view why);

}  // namespace settle
