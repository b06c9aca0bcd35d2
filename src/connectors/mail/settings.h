#pragma once

#include "config/definitions.h"

namespace settle {

enum class StartTls { required, offered, never };
constexpr auto spellings(StartTls /*tag*/) { return std::to_array<std::string_view>({"required", "offered", "never"}); }

/// A mail connection has either `smtp` or `maildir`.
struct MailSettings {
  Setting smtp;
  Setting maildir;
  Setting from;
  Setting redirect_to;
  Setting greeting;
  std::optional<StartTls> starttls;
};

/// The templates of one operation's `[send.mail]`.
struct MailSend final : Send {
  void read(const TomlTable& parent) override;

  Setting from;
  Setting to;
  Setting cc;
  Setting bcc;
  Setting reply_to;
  Setting subject;
  Setting text;
  Setting html;
};

}  // namespace settle
