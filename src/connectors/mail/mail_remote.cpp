#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <set>

#include "base/strings.h"
#include "connectors/common/operations.h"
#include "connectors/common/verdicts.h"
#include "connectors/mail/mail.h"
#include "connectors/mail/message.h"
#include "interfaces/remote.h"
#include "text/template.h"

namespace settle {
namespace {

constexpr size_t longest_subject = 2000;

/// A template for a list of addresses.
class Addresses {
 public:
  Addresses(const Setting& source, std::string_view name, const Supplied& supplied)
      : list(source, fmt::format("`{}`", name), Syntax::mailboxes, supplied), what_(fmt::format("`{}`", name)) {
    try {
      if (!list.varies()) fixed_ = read({});
    } catch (const Unfit& wrong) {
      throw Error(source.place, wrong.what());
    }
  }

  std::vector<Mailbox> read(const Change& change) {
    if (fixed_) return *fixed_;
    std::string rendered;
    list.render(rendered, change);
    return read_mailboxes(rendered, what_);
  }

  Template list;

 private:
  std::string what_;
  std::optional<std::vector<Mailbox>> fixed_;
};

/// One operation's `[send.mail]`.
struct Templates {
  Templates(const MailSend& mail, const Supplied& supplied)
      : from(mail.from, "from", supplied),
        to(mail.to, "to", supplied),
        cc(mail.cc, "cc", supplied),
        bcc(mail.bcc, "bcc", supplied),
        reply_to(mail.reply_to, "reply_to", supplied),
        subject({std::string(trim(mail.subject.text)), mail.subject.place}, "`subject`", Syntax::header, supplied),
        text(mail.text, "`text`", Syntax::text, supplied),
        html(mail.html, "`html`", Syntax::html, supplied) {
    if (trim(mail.subject.text).find_first_of("\r\n") != std::string_view::npos)
      throw Error(mail.subject.place, "`subject` cannot hold a line break");
    if (html.has_items()) throw Error(mail.html.place, "a mail is about one record, and has no {{@items}}");
  }

  [[nodiscard]] auto heading() const {
    return std::array{&from.list, &to.list, &cc.list, &bcc.list, &reply_to.list, &subject};
  }

  Addresses from;
  Addresses to;
  Addresses cc;
  Addresses bcc;
  Addresses reply_to;
  Template subject;
  Template text;
  Template html;
};

/// A connection's `from` or `redirect_to`. Without `secrets`, a stand-in takes the place of a placeholder.
std::vector<Mailbox> mailboxes_in(const Setting& setting, std::string_view name, Secrets* secrets) {
  if (secrets == nullptr && Secrets::has_placeholder(setting)) return {{"", "secret@placeholder.invalid"}};
  std::string encoded;
  append_percent_encoded(encoded, secrets != nullptr ? secrets->resolve_line(setting) : setting.text, " ,;<>\"");
  try {
    std::vector<Mailbox> found = read_mailboxes(encoded, fmt::format("`{}`", name));
    if (found.empty() && !setting.empty()) throw Unfit("");
    return found;
  } catch (const Unfit&) {
    throw Error(setting.place, fmt::format("`{}` is not an e-mail address", name),
                R"(write it like "Alerts <alerts@example.com>")");
  }
}

class MailCodec final : public Codec {
 public:
  MailCodec(const Reconciler& reconciler, Secrets& secrets)
      : reconciler_(reconciler), secrets_(secrets), settings_(reconciler.remote->settings_as<MailSettings>()) {
    for (const Op op : reconciler.ops())
      templates_.emplace_back(reconciler.send_as<MailSend>(op), Supplied(reconciler.need_names()));
    read_connection(nullptr);
  }

  void check_fields(const Shape& shape) const override {
    for (const Templates& mail : templates_) {
      for (const Template* part : mail.heading()) part->check_fields(shape);
      for (const Template* part : {&mail.text, &mail.html}) part->check_fields(shape);
    }
  }

  [[nodiscard]] bool screens(Op op) const override {
    return std::ranges::all_of(templates_[index_of(reconciler_, op)].heading(), &Template::is_known_at_scan);
  }
  void screen(const Change& change) override {
    std::vector<std::string> unused;
    address_message(change, unused);
  }
  void batch_name(const Change& /*change*/, std::string& name) override { name.clear(); }

  size_t compose(std::span<const Change> changes, Request& request) override {
    const Change& change = changes.front();
    Templates& mail = templates_[index_of(reconciler_, change.op())];
    Message message = address_message(change, request.headers);
    // Bounces go to the connection's address, which is also the one that a server lets it send as.
    request.target = (from_.empty() ? message.from : from_).front().address;
    message.id = change.delivery_id();
    message.domain = request.target.substr(request.target.find('@') + 1);
    message.date = change.set->found_at;
    if (!mail.text.empty()) mail.text.render(message.text.emplace(), change);
    if (!mail.html.empty()) mail.html.render(message.html.emplace(), change);
    request.body = write_message(message);
    request.label = excerpt(secrets_.quote(fmt::format("MAIL {}", fmt::join(request.headers, ", "))));
    request.digest = digest_of(request.body, digest_of(request.label));
    return 1;
  }

 private:
  void read_connection(Secrets* secrets) {
    from_ = mailboxes_in(settings_.from, "from", secrets);
    if (from_.size() > 1)
      throw Error(settings_.from.place, "`from` must be one address", "put a name with a comma in quotes");
    redirect_to_ = mailboxes_in(settings_.redirect_to, "redirect_to", secrets);
  }
  void read_secrets() override { read_connection(&secrets_); }

  /// Throws Unfit.
  Message address_message(const Change& change, std::vector<std::string>& recipients) {
    Templates& mail = templates_[index_of(reconciler_, change.op())];
    Message message{.from = mail.from.read(change),
                    .to = mail.to.read(change),
                    .cc = mail.cc.read(change),
                    .reply_to = mail.reply_to.read(change)};
    if (message.from.empty()) message.from = from_;
    if (message.from.size() != 1) throw Unfit("`from` must give one address");
    if (message.to.empty()) throw Unfit("`to` gives no address");
    mail.subject.render(message.subject, change);
    if (message.subject.size() > longest_subject)
      throw Unfit(fmt::format("`subject` is over {} bytes long", longest_subject));

    std::set<std::string> taken;
    const auto add = [&](std::string_view role, const std::vector<Mailbox>& mailboxes) {
      for (const Mailbox& mailbox : mailboxes) {
        if (taken.insert(mailbox.address).second) recipients.push_back(fmt::format("{}: {}", role, mailbox.address));
      }
    };
    recipients.clear();
    add("To", message.to);
    add("Cc", message.cc);
    add("Bcc", mail.bcc.read(change));
    if (redirect_to_.empty()) return message;
    message.redirected_from = fmt::to_string(fmt::join(recipients, ", "));
    message.to = redirect_to_;
    message.cc.clear();
    recipients.clear();
    taken.clear();
    add("To", message.to);
    return message;
  }

  /// Decoded, since that is what a person wants to read, and where a secret could be told.
  ShownRequest show(const Request& request) override {
    const Change& change = request.members.front();
    Templates& mail = templates_[index_of(reconciler_, change.op())];
    ShownRequest shown{"MAIL", settings_.smtp.empty() ? settings_.maildir.text : reconciler_.remote->name};
    std::vector<std::string> unused;
    const Message message = address_message(change, unused);
    const auto add = [&](std::string_view name, const std::vector<Mailbox>& mailboxes) {
      std::vector<std::string> texts;
      for (const auto& [who, address] : mailboxes)
        texts.push_back(who.empty() ? address : fmt::format("{} <{}>", who, address));
      if (!texts.empty()) shown.headers.push_back(fmt::format("{}: {}", name, fmt::join(texts, ", ")));
    };
    add("From", message.from);
    add("To", message.to);
    add("Cc", message.cc);
    if (redirect_to_.empty()) add("Bcc", mail.bcc.read(change));
    add("Reply-To", message.reply_to);
    if (!redirect_to_.empty()) shown.headers.push_back("X-Redirected-From: " + message.redirected_from);
    shown.headers.push_back("Subject: " + message.subject);
    mail.text.render(shown.body, change);
    if (!mail.html.empty()) mail.html.render(shown.body += shown.body.empty() ? "" : "\n--- as HTML ---\n", change);
    return shown;
  }

  void judge(Request& request) override {
    const Reply& reply = request.reply;
    if (auto verdict = unanswered(reply)) {
      request.verdicts = {std::move(*verdict)};
    } else if (reply.status == 250) {
      if (!reply.headers.empty()) request.warning = "not delivered to " + secrets_.quote(reply.headers);
      request.verdicts = {{Outcome::acknowledged, request.warning}};
    } else {
      const int kind = reply.status / 100;
      const Outcome outcome = kind == 4 ? Outcome::retry : (kind == 5 ? Outcome::refused : Outcome::in_doubt);
      request.verdicts = {
          {reply.status == smtp_refuses_us ? Outcome::pause : outcome, "SMTP " + secrets_.quote(reply.body)}};
    }
  }

  const Reconciler& reconciler_;
  Secrets& secrets_;
  const MailSettings& settings_;
  std::deque<Templates> templates_;
  std::vector<Mailbox> from_;
  std::vector<Mailbox> redirect_to_;
};

}  // namespace

std::unique_ptr<Remote> mail_remote(const Reconciler& reconciler, Transport& transport) {
  return std::make_unique<Remote>(std::make_unique<MailCodec>(reconciler, transport.secrets), transport);
}

std::string mail_address(const Connection& connection, std::string_view place) {
  const Setting& redirect_to = connection.settings_as<MailSettings>().redirect_to;
  return secret_digest(fmt::format("{}\n{}", place, Secrets(connection.folder).resolve(redirect_to)));
}

}  // namespace settle
