#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/strings.h"
#include "base/url.h"
#include "connectors/common/auth/access_tokens.h"
#include "connectors/common/threaded_transport.h"
#include "connectors/common/urls.h"
#include "connectors/mail/mail.h"
#include "connectors/mail/smtp_session.h"

namespace settle {
namespace {

using Answer = SmtpSession::Answer;

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
}

/// One message's commands and replies.
class Transaction {
 public:
  Transaction(SmtpSession& session, const Request& request) : session_(session), request_(request) {}

  /// Afterwards the session is fit for another only if the status is 250.
  Reply run() {
    try {
      return converse();
    } catch (const SmtpSession::Broken& broken) {
      if (stage_ == Stage::sender) return {.kind = Reply::Kind::never_left, .body = broken.what()};
      if (stage_ == Stage::ended) return {.kind = Reply::Kind::lost, .body = broken.what()};
      // Without the final dot, the server keeps nothing.
      return answered({451, fmt::format("broke off before the message's end: {}", broken.what())});
    }
  }

  /// Whether a server that has had enough of this connection might take the message on another.
  [[nodiscard]] bool may_be_stale() const { return stage_ == Stage::sender; }

 private:
  enum class Stage { sender, message, ended };

  [[nodiscard]] Reply answered(Answer answer) const {
    return {Reply::Kind::answered, answer.code, refused_, std::move(answer.text)};
  }

  Reply converse() {
    const bool international = !is_ascii(request_.target) || !std::ranges::all_of(request_.headers, is_ascii);
    if (international && !session_.offers("smtputf8")) {
      stage_ = Stage::message;
      return answered({553, "cannot carry an address that is not ASCII: the server does not offer SMTPUTF8"});
    }
    commands_.push_back(fmt::format("MAIL FROM:<{}>{}\r\n", request_.target, international ? " SMTPUTF8" : ""));
    for (const std::string& recipient : request_.headers)
      commands_.push_back(fmt::format("RCPT TO:<{}>\r\n", recipient.substr(recipient.find(' ') + 1)));
    commands_.emplace_back("DATA\r\n");

    if (const Answer sender = next_answer(); sender.code / 100 != 2)
      return answered({smtp_refuses_us, fmt::format("{} (for the sender {})", sender.text, request_.target)});
    stage_ = Stage::message;
    if (auto obstacle = name_recipients()) return answered(std::move(*obstacle));
    if (Answer ready = next_answer(); ready.code != 354) {
      if (ready.code < 400) throw SmtpSession::Broken("DATA was answered " + ready.text);
      return answered(std::move(ready));
    }
    std::string content = request_.body;
    replace_all(content, "\n.", "\n..");
    session_.send(content.append(content.ends_with("\r\n") ? "" : "\r\n").append(".\r\n"));
    stage_ = Stage::ended;
    return answered(session_.receive());
  }

  /// One who is turned away for now would never get a message that went on to the others, so it waits: for
  /// long enough to outlast greylisting, but not so long that a mistyped copy keeps it from everyone.
  std::optional<Answer> name_recipients() {
    constexpr int attempts_for_all = 6;
    static const RE2 about_us(
        R"((?i)^530|relay.*(denied|not permitted)|unable to relay|authentication (is )?required)");
    const auto& progress = request_.members.front().open.progress;
    const bool waits = !progress || progress->attempts < attempts_for_all;
    std::optional<Answer> no_to;
    bool has_to = false;
    for (const std::string& recipient : request_.headers) {
      const Answer answer = next_answer();
      const bool is_to = recipient.starts_with("To:");
      has_to |= is_to && answer.code / 100 == 2;
      if (answer.code / 100 == 2) continue;
      const std::string address = recipient.substr(recipient.find(' ') + 1);
      // Causes that are alike are counted together, so they name an address only where there is a choice.
      Answer named{std::max(answer.code, 400),
                   request_.headers.size() > 1 ? fmt::format("{} (for {})", answer.text, address) : answer.text};
      if (named.code < 500 && waits) return named;
      if (RE2::PartialMatch(answer.text, about_us)) named.code = smtp_refuses_us;
      if (is_to && (!no_to || named.code < 500)) no_to = named;
      refused_ += fmt::format("{}{} ({})", refused_.empty() ? "" : ",\n", address, answer.text);
    }
    return has_to ? std::nullopt : no_to;
  }

  /// Where the server allows it, commands go out together, but too few to fill a socket.
  Answer next_answer() {
    constexpr size_t most_together = 50;
    if (answered_ == sent_) {
      const auto some = std::span(commands_).subspan(sent_).first(
          std::min(commands_.size() - sent_, session_.offers("pipelining") ? most_together : 1));
      session_.send(fmt::to_string(fmt::join(some, "")));
      sent_ += some.size();
    }
    ++answered_;
    return session_.receive();
  }

  SmtpSession& session_;
  const Request& request_;
  Stage stage_ = Stage::sender;
  std::vector<std::string> commands_;
  size_t sent_ = 0;
  size_t answered_ = 0;
  std::string refused_;
};

class SmtpSender final : public Sender {
 public:
  using Open = std::function<std::unique_ptr<SmtpSession>(const std::atomic<bool>&)>;
  explicit SmtpSender(Open open) : open_(std::move(open)) {}
  ~SmtpSender() override {
    if (session_) session_->quit();
  }

  void send(Request& request, const std::atomic<bool>& abandoned) override {
    const bool reused = session_ && session_->is_quiet();
    try {
      if (!reused) session_.reset();
      if (!reused) session_ = open_(abandoned);
    } catch (const std::runtime_error& failure) {
      request.reply = {.kind = Reply::Kind::never_left, .body = failure.what()};
      return;
    }
    Transaction transaction(*session_, request);
    request.reply = transaction.run();
    if (request.reply.status == 250) return;
    // After any error, a late reply could be taken for the next message's.
    session_.reset();
    if (reused && transaction.may_be_stale()) request.again = Request::Again::wanted;
  }

 private:
  Open open_;
  std::unique_ptr<SmtpSession> session_;
};

class SmtpTransport final : public ThreadedTransport {
 public:
  SmtpTransport(const Connection& connection, TokenStore& store)
      : ThreadedTransport(connection.folder),
        connection_(connection),
        settings_(connection.settings_as<MailSettings>()),
        store_(store) {}
  ~SmtpTransport() override { close(); }

  std::string address() override {
    Secrets own(connection_.folder);
    const std::string url = replace_password(resolve_url(settings_.smtp, "smtp", own), "");
    return mail_address(connection_, url.substr(0, url.find('/', url.find("://") + 3)));
  }

  void prepare() override {
    if (server_) return;
    SmtpServer server{
        .written = settings_.smtp, .tls = TlsFiles(connection_.tls, secrets), .timeout = connection_.timeout};
    const std::string host = read_url(server);
    read_credentials(server);
    static const RE2 loopback(R"((?i)localhost|127(\.\d+){3}|\[::1\])");
    const bool may_be_plain = RE2::FullMatch(host, loopback) && server.user.empty() && !connection_.tls.given;
    server.starttls = settings_.starttls.value_or(may_be_plain ? StartTls::offered : StartTls::required);
    if (!server.user.empty() && server.starttls != StartTls::required && !lower(server.url).starts_with("smtps"))
      throw Error(settings_.smtp.place, "credentials never go in the clear", "remove `starttls`, or `auth`");
    if (connection_.auth.oauth2) tokens_.emplace(connection_, server.tls, secrets, store_);
    server_ = std::move(server);
  }

  void reach() override {
    prepare();
    try {
      const std::atomic<bool> abandoned = false;
      open(abandoned)->quit();
    } catch (const SmtpSession::Broken& broken) {
      throw Error(Fault::unavailable, secrets.quote(broken.what()));
    }
  }

 private:
  /// Returns the host.
  std::string read_url(SmtpServer& server) {
    static const RE2 parts(R"((\w+://)(?:([^:/]*)(?::([^/]*))?@)?([^/]*)/?(.*))");
    std::string scheme;
    std::string authority;
    std::string greeting;
    const std::string url = resolve_url(settings_.smtp, "smtp", secrets);
    RE2::FullMatch(url, parts, &scheme, &server.user, &server.password, &authority, &greeting);
    server.user = percent_decoded(server.user);
    server.password = percent_decoded(server.password);
    if (!settings_.greeting.empty()) greeting = secrets.resolve_line(settings_.greeting);
    if (static const RE2 name(R"([\w.:\[\]-]*)"); !RE2::FullMatch(greeting, name))
      throw Error((settings_.greeting.empty() ? settings_.smtp : settings_.greeting).place,
                  "the name to greet with must be a host's");
    append_percent_encoded(server.url = scheme + authority + '/', greeting);
    return check_url(server.url, settings_.smtp);
  }

  void read_credentials(SmtpServer& server) {
    const Auth& auth = connection_.auth;
    if (!auth.user.empty()) {
      server.user = secrets.resolve_line(auth.user);
      server.password = secrets.resolve_line(auth.password);
      bearer_ = secrets.resolve_line(auth.bearer);
      if (server.user.empty()) throw Error(auth.user.place, "the user is empty");
    }
    secrets.remember(bearer_);
    if (server.password.empty()) return;
    // A server may quote the line that it did not like.
    for (const std::string& spelling :
         {server.password, to_base64(server.password), to_base64('\0' + server.user + '\0' + server.password)})
      secrets.remember(spelling);
  }

  /// One at a time, and a wrong password only once, since servers lock accounts that keep trying.
  std::unique_ptr<SmtpSession> open(const std::atomic<bool>& abandoned) {
    std::unique_lock lock(mutex_);
    if (!denial_.empty()) throw SmtpSession::Denied(denial_);
    if (server_.value().user.empty()) lock.unlock();
    for (bool renewed = false;; renewed = true) {
      const std::string token = tokens_ ? tokens_->current() : bearer_;
      if (!token.empty())
        secrets.remember(to_base64(fmt::format("user={}\1auth=Bearer {}\1\1", server_.value().user, token)));
      try {
        return std::make_unique<SmtpSession>(server_.value(), token, abandoned);
      } catch (const SmtpSession::Denied& denied) {
        if (!tokens_ && lock.owns_lock() && std::string_view(denied.what()).find(": 4") == std::string_view::npos)
          denial_ = denied.what();
        if (!tokens_ || renewed) throw;
        tokens_->reject(token);
      }
    }
  }

  std::unique_ptr<Sender> new_sender() override {
    return std::make_unique<SmtpSender>([this](const std::atomic<bool>& abandoned) { return open(abandoned); });
  }

  const Connection& connection_;
  const MailSettings& settings_;
  TokenStore& store_;
  std::optional<SmtpServer> server_;
  std::string bearer_;
  std::mutex mutex_;
  std::string denial_;
  std::optional<AccessTokens> tokens_;
};

}  // namespace

std::unique_ptr<Transport> smtp_transport(const Connection& connection, TokenStore& store) {
  return std::make_unique<SmtpTransport>(connection, store);
}

}  // namespace settle
