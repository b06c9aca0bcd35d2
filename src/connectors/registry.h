#pragma once

#include "config/connection_kind.h"

namespace settle {

/// Gives every kind of connection that settle has, with which a Project is read.
const ConnectionKinds& connection_kinds();

}  // namespace settle
