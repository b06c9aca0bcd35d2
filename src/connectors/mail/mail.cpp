#include "connectors/mail/mail.h"

#include <fmt/format.h>

#include "config/setting_readers.h"

namespace settle {
namespace {

void check_send(const MailSend& send, const MailSettings& connection) {
  const auto need = [&](bool given, std::string_view key, std::string_view example) {
    if (given) return;
    throw Error(send.place, fmt::format("`{}` is missing in [send.mail]", key), fmt::format("add {}", example));
  };
  need(!send.to.empty(), "to", R"(to = "{{email}}", for example)");
  need(!send.subject.empty(), "subject", "it");
  need(!send.text.empty() || !send.html.empty(), "text", "it, and `html` too if you like");
  need(!send.from.empty() || !connection.from.empty(), "from", "it there, or to the connection");
}

class MailConnector final : public Connector {
 public:
  MailConnector(std::string key, std::vector<std::string> settings)
      : Connector({std::move(key), std::move(settings), {"mail", "in_doubt"}}) {}

  void read(Connection& connection, const TomlTable& table) const override {
    connection.traits.writable = true;
    const bool smtp = table.has("smtp");
    const MailSettings mail{smtp ? read_url(table, "smtp", "smtp", "smtp://mail.example.com:587") : Setting{},
                            read_secret_if_given(table, "maildir", "outbox"),
                            read_secret_if_given(table, "from", "Alerts <alerts@example.com>"),
                            read_secret_if_given(table, "redirect_to", "me@example.com"),
                            read_secret_if_given(table, "greeting", "host.example.com"),
                            table.choice<StartTls>("starttls")};
    connection.settings = mail;
    connection.auth = read_auth(table, true);
    // RFC 5321 gives a server this long to answer the final dot.
    if (smtp) connection.timeout = 10min;
  }

  void read_sends(Reconciler& reconciler, const TomlTable& top) const override {
    read_operations(reconciler, top, names.send, [] { return std::make_shared<MailSend>(); });
    for (const Op op : reconciler.ops())
      check_send(reconciler.send_as<MailSend>(op), reconciler.remote->settings_as<MailSettings>());
    const auto templates = [&](Op op) {
      const auto& mail = reconciler.send_as<MailSend>(op);
      return fmt::format("{}\n{}\n{}", mail.subject.text, mail.text.text, mail.html.text);
    };
    require_delete(reconciler, top, reconciler.send(Op::remove).overridden && delete_differs(templates),
                   "[delete.mail] with a `subject` of its own");
  }

  [[nodiscard]] std::unique_ptr<Transport> shared_transport(const Connection& connection,
                                                            TokenStore& tokens) const override {
    return connection.settings_as<MailSettings>().smtp.empty() ? maildir_transport(connection)
                                                               : smtp_transport(connection, tokens);
  }

  [[nodiscard]] std::unique_ptr<Remote> remote(const Reconciler& reconciler, Transport* shared,
                                               Clock& /*clock*/) const override {
    return mail_remote(reconciler, *shared);
  }

  [[nodiscard]] std::unique_ptr<Remote> stand_in(const Reconciler& reconciler, StandIns& stand_ins) const override {
    return stand_ins.with_canned_replies(
        reconciler, {.succeeds_by_default = true, .usual_status = 250, .body_begins_with_status = true});
  }
};

}  // namespace

void MailSend::read(const TomlTable& parent) {
  const TomlTable table = parent.table("mail");
  table.allow({"to", "subject", "text", "html", "cc", "bcc", "reply_to", "from"});
  for (const auto& [key, list] :
       {std::pair{"from", &from}, {"to", &to}, {"cc", &cc}, {"bcc", &bcc}, {"reply_to", &reply_to}}) {
    if (!table.has(key)) continue;
    *list = {"", table.place(key)};
    for (const Setting& one : table.texts(key)) list->text.append(list->empty() ? "" : ", ").append(one.text);
  }
  // An override's text must not go out beside the common HTML, which mail readers would show instead.
  if (table.has("text")) html = {};
  table.override_text("subject", subject);
  table.override_text("text", text);
  table.override_text("html", html);
}

const Connector& smtp_connector() {
  static const MailConnector connector("smtp", {"from", "redirect_to", "auth", "tls", "starttls", "greeting"});
  return connector;
}

const Connector& maildir_connector() {
  static const MailConnector connector("maildir", {"from", "redirect_to"});
  return connector;
}

}  // namespace settle
