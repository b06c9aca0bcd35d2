#pragma once

#include "connectors/connector.h"

namespace settle {

/// A consumer that pulls its records from the server is a remote.
const Connector& pull_connector();

}  // namespace settle
