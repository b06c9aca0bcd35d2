#pragma once

#include <memory>

#include "config/connection.h"
#include "interfaces/transport.h"
#include "remotes/auth/token_store.h"

namespace settle {

/// HTTP on libcurl, with connections kept alive and TLS verified.
std::unique_ptr<Transport> curl_transport(const Connection& connection, TokenStore& store);

}  // namespace settle
