#pragma once

#include <memory>

#include "connectors/common/auth/token_store.h"
#include "connectors/http/settings.h"
#include "interfaces/transport.h"

namespace settle {

/// Carries HTTP requests on libcurl, with connections kept alive and TLS verified.
std::unique_ptr<Transport> curl_transport(const Connection& connection, TokenStore& store);

}  // namespace settle
