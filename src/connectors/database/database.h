#pragma once

#include "connectors/connector.h"

namespace settle {

// Each kind of database is a source, and a remote to whose tables settle writes.
const Connector& sqlite_connector();
const Connector& postgres_connector();
const Connector& mysql_connector();

/// Opens the SQLite file read-only, afresh for each query.
std::unique_ptr<Source> sqlite_source(const Connection& connection);
/// Connects to PostgreSQL or MySQL afresh for each query.
std::unique_ptr<Source> server_source(const Connection& connection);

}  // namespace settle
