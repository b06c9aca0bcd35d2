#pragma once

#include "connectors/connector.h"

namespace settle {

/// An HTTP API is a remote, and also a source if its connection has `tables`.
const Connector& http_connector();

/// Reads each of the connection's `tables` that a query names, page by page.
std::unique_ptr<Source> http_source(const Connection& connection, TokenStore& tokens);

}  // namespace settle
