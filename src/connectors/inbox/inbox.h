#pragma once

#include "connectors/connector.h"

namespace settle {

/// An inbox is a source that clients upload to, through the server.
const Connector& inbox_connector();

}  // namespace settle
