#pragma once

#include <memory>

#include "config/definitions.h"
#include "interfaces/remote.h"

namespace settle {

/// A consumer that comes to the server for its records. A run sends it nothing, and a plan shows its pages.
std::unique_ptr<Remote> pull_remote(const Reconciler& reconciler);
/// Gives the remote's address, which is a digest of the connection's name.
std::string pull_address(const Reconciler& reconciler);

}  // namespace settle
