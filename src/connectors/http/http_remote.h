#pragma once

#include <memory>

#include "connectors/http/settings.h"
#include "interfaces/remote.h"
#include "interfaces/transport.h"

namespace settle {

/// A reconciler's templates and rules, over a transport that others on the connection may use in turn.
std::unique_ptr<Remote> http_remote(const Reconciler& reconciler, Transport& transport, Clock& clock);

}  // namespace settle
