#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "connectors/mail/mailbox.h"

namespace settle {

struct Message {
  std::string id;  ///< Unique, and letters, digits and hyphens.
  std::string domain;
  Time date;
  std::vector<Mailbox> from;
  std::vector<Mailbox> to;
  std::vector<Mailbox> cc;
  std::vector<Mailbox> reply_to;
  std::string redirected_from;
  std::string subject;
  std::optional<std::string> text;
  std::optional<std::string> html;
};

/// Writes the message as MIME, in short lines that end in CRLF. The same message always gives the same bytes.
std::string write_message(const Message& message);

}  // namespace settle
