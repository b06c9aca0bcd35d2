#pragma once

#include <memory>

#include "connectors/common/auth/token_store.h"
#include "connectors/connector.h"
#include "connectors/mail/settings.h"
#include "interfaces/remote.h"
#include "interfaces/transport.h"

// A request's body is the message, with CRLF. Its target is the envelope's sender, and each of its headers a
// recipient: "To: ADDRESS", "Cc: ADDRESS" or "Bcc: ADDRESS". A reply has the SMTP code that decided it, and the
// server's words; its headers have a line for each recipient that was refused.
namespace settle {

// Mail is a remote that goes to a server, or into a folder.
const Connector& smtp_connector();
const Connector& maildir_connector();

/// The status of any refusal that is about the sender or the connection, and not the message.
constexpr int smtp_refuses_us = 530;

std::unique_ptr<Remote> mail_remote(const Reconciler& reconciler, Transport& transport);

std::unique_ptr<Transport> smtp_transport(const Connection& connection, TokenStore& store);
std::unique_ptr<Transport> maildir_transport(const Connection& connection);

/// A digest of where mail ends up: at `place`, unless it is redirected.
std::string mail_address(const Connection& connection, std::string_view place);

}  // namespace settle
