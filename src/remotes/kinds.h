#pragma once

#include <memory>

#include "config/definitions.h"
#include "interfaces/remote.h"
#include "interfaces/transport.h"
#include "remotes/auth/token_store.h"

// Chooses among the kinds of remote that a Transport carries, which is all but SQL.
namespace settle {

std::unique_ptr<Transport> real_transport(const Connection& connection, TokenStore& store);
std::unique_ptr<Remote> remote_over(Transport& transport, const Reconciler& reconciler, Clock& clock);

/// Hides as many of a remote's secrets as are at hand, in words that did not come as a reply.
void hide_secrets(const Connection& connection, std::span<std::string* const> texts);

}  // namespace settle
