#pragma once

#include <memory>

#include "config/connection.h"
#include "interfaces/source.h"
#include "remotes/auth/token_store.h"

namespace settle {

/// For any connection that can be read, but the ledger. Throws at a mistake in its settings.
std::unique_ptr<Source> real_source(const Connection& connection, TokenStore& tokens);

/// Opens the file read-only, afresh for each query.
std::unique_ptr<Source> sqlite_source(const Connection& connection);
/// PostgreSQL or MySQL.
std::unique_ptr<Source> server_source(const Connection& connection);
std::unique_ptr<Source> files_source(const Connection& connection);
std::unique_ptr<Source> http_source(const Connection& connection, TokenStore& tokens);

}  // namespace settle
