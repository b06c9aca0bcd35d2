#pragma once

#include "connectors/connector.h"

namespace settle {

/// CSV, JSON and xlsx files as a source. Their formats are read in common/table_files, which fixtures use too.
const Connector& files_connector();

}  // namespace settle
