#pragma once

#include <memory>

#include "connectors/connector.h"
#include "interfaces/remote.h"
#include "interfaces/transport.h"

namespace settle {

struct ExecSettings {
  std::vector<Setting> command;
  NamedSettings env;
};

/// A program of the user's is a remote.
const Connector& exec_connector();

/// Sends a line of JSON for each record, and reads one back. A reply's body is the program's standard output, its
/// status the exit code, and its headers two lines: how the program ended, unless it succeeded, and the end of its
/// standard error.
std::unique_ptr<Remote> exec_remote(const Reconciler& reconciler, Transport& transport, Clock& clock);

/// Starts the program for each request, gives it the body, and closes its input.
std::unique_ptr<Transport> program_transport(const Connection& connection);

}  // namespace settle
