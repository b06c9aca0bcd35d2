#pragma once

#include <filesystem>
#include <memory>

#include "connectors/database/settings.h"
#include "interfaces/remote.h"

namespace settle {

/// A table or a statement in a database. A request is one transaction, and each record in it is acknowledged
/// by the number of rows that it matched. `stand_in`, if not empty, is a SQLite file to write instead.
std::unique_ptr<Remote> sql_remote(const Reconciler& reconciler, const std::filesystem::path& stand_in = {});

}  // namespace settle
