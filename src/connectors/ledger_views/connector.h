#pragma once

#include "connectors/connector.h"

namespace settle {

/// The ledger's own views are a source, which every project has under the name `ledger`.
const Connector& ledger_connector();

}  // namespace settle
