#pragma once

#include <memory>

#include "config/definitions.h"
#include "interfaces/remote.h"
#include "interfaces/transport.h"

namespace settle {

/// A line of JSON for each record, and one back. A reply's body is the program's standard output, its
/// status the exit code, and its headers two lines: how the program ended, unless that was well, and its last words.
std::unique_ptr<Remote> exec_remote(const Reconciler& reconciler, Transport& transport, Clock& clock);

/// Starts the program for each request, gives it the body, and closes its input.
std::unique_ptr<Transport> program_transport(const Connection& connection);

}  // namespace settle
