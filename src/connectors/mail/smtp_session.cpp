#include "connectors/mail/smtp_session.h"

#include <fmt/format.h>
#include <poll.h>

#include "base/strings.h"

namespace settle {
namespace {

constexpr size_t longest_answer = size_t{64} << 10U;
/// The long `timeout` is for a server that is busy with a message, not for one that does not greet.
constexpr Duration longest_opening = 1min;

int stop_if_abandoned(void* flag, curl_off_t /*a*/, curl_off_t /*b*/, curl_off_t /*c*/, curl_off_t /*d*/) {
  return *static_cast<const std::atomic<bool>*>(flag) ? 1 : 0;
}

}  // namespace

SmtpSession::SmtpSession(const SmtpServer& server, const std::string& token, const std::atomic<bool>& abandoned)
    : server_(server), abandoned_(abandoned), handle_(server.tls, std::min(server.timeout, longest_opening)) {
  constexpr std::array<long, 3> levels{CURLUSESSL_ALL, CURLUSESSL_TRY, CURLUSESSL_NONE};
  handle_.set(CURLOPT_PROTOCOLS_STR, "smtp,smtps");
  handle_.set(CURLOPT_URL, server.url.c_str());
  handle_.set(CURLOPT_PROXY, "");  // Or ALL_PROXY would catch it.
  handle_.set(CURLOPT_CONNECT_ONLY, 1L);
  handle_.set(CURLOPT_USE_SSL, levels.at(static_cast<size_t>(server.starttls)));
  handle_.set(CURLOPT_DEBUGFUNCTION, overhear);
  handle_.set(CURLOPT_DEBUGDATA, this);
  handle_.set(CURLOPT_VERBOSE, 1L);
  handle_.set(CURLOPT_XFERINFOFUNCTION, stop_if_abandoned);
  handle_.set(CURLOPT_XFERINFODATA, &abandoned);
  handle_.set(CURLOPT_NOPROGRESS, 0L);
  if (!server.user.empty()) {
    handle_.set(CURLOPT_USERNAME, server.user.c_str());
    handle_.set(token.empty() ? CURLOPT_PASSWORD : CURLOPT_XOAUTH2_BEARER,
                (token.empty() ? server.password : token).c_str());
    // Left to choose, libcurl prefers NTLM and digests, which servers offer and then fail.
    handle_.set(CURLOPT_LOGIN_OPTIONS, token.empty() ? "AUTH=PLAIN;AUTH=LOGIN" : "AUTH=XOAUTH2");
  }
  const CURLcode result = curl_easy_perform(handle_.get());
  if (result == CURLE_LOGIN_DENIED)
    throw Denied("signing in failed: " +
                 (last_words_.empty()
                      ? fmt::format("the server does not offer {}", token.empty() ? "PLAIN or LOGIN" : "XOAUTH2")
                      : last_words_));
  if (result == CURLE_USE_SSL_FAILED && !offers("starttls")) {
    throw Broken(fmt::format("the server does not offer STARTTLS{}",
                             server.user.empty() ? R"(; to send in the clear, set starttls = "never")"
                                                 : ", and credentials never go in the clear"));
  }
  if (result != CURLE_OK) throw Broken(last_words_.empty() ? handle_.describe(result, server.written) : last_words_);
  if (!server.user.empty() && !signed_in_)
    throw Broken("the connection has `auth`, and the server does not offer AUTH");
  handle_.set(CURLOPT_VERBOSE, 0L);
  curl_easy_getinfo(handle_.get(), CURLINFO_ACTIVESOCKET, &socket_);
}

int SmtpSession::overhear(CURL* /*handle*/, curl_infotype kind, char* bytes, size_t size, void* self) {
  SmtpSession& session = *static_cast<SmtpSession*>(self);
  const std::string_view line = trim({bytes, size});
  // What it offered before STARTTLS no longer counts, nor does its refusal of EHLO once HELO is tried.
  if (kind == CURLINFO_HEADER_OUT && (line.starts_with("EHLO ") || line.starts_with("HELO "))) {
    session.extensions_.clear();
    session.last_words_.clear();
  }
  if (kind != CURLINFO_HEADER_IN || line.size() < 3) return 0;
  const std::string_view words = line.substr(std::min<size_t>(4, line.size()));
  constexpr size_t most_extensions = 100;
  if (line.starts_with("250") && session.extensions_.size() < most_extensions)
    session.extensions_.insert(lower(words.substr(0, words.find(' '))));
  session.signed_in_ |= line.starts_with("235");
  if ((line.front() == '4' || line.front() == '5') && session.last_words_.size() < longest_answer)
    session.last_words_.append(session.last_words_.empty() ? "" : " ").append(line);
  return 0;
}

void SmtpSession::await(short event, Duration deadline) {
  for (pollfd socket{socket_, event}; socket.revents == 0;) {
    const Duration left = deadline - system_clock().steady();
    if (left <= 0ms || abandoned_) throw Broken("no reply within " + format_duration(server_.timeout));
    ::poll(&socket, 1, static_cast<int>(std::min(left, 100ms).count()));
  }
}

void SmtpSession::send(std::string_view bytes) {
  while (!bytes.empty()) {
    size_t sent = 0;
    const CURLcode result = curl_easy_send(handle_.get(), bytes.data(), bytes.size(), &sent);
    if (result == CURLE_AGAIN) {
      await(POLLOUT, system_clock().steady() + server_.timeout);
    } else if (result != CURLE_OK) {
      throw Broken(handle_.describe(result, server_.written));
    }
    bytes.remove_prefix(sent);
  }
}

bool SmtpSession::read_some() {
  std::array<char, 4096> block{};
  size_t size = 0;
  const CURLcode result = curl_easy_recv(handle_.get(), block.data(), block.size(), &size);
  if (result == CURLE_AGAIN) return false;
  if (result != CURLE_OK && !handle_.refusal_of_certificate().empty())
    throw Broken(handle_.describe(result, server_.written));
  if (result != CURLE_OK || size == 0) throw Broken("the connection closed before a reply came");
  unread_.append(block.data(), size);
  return true;
}

bool SmtpSession::is_quiet() {
  try {
    return unread_.empty() && !read_some();
  } catch (const Broken&) {
    return false;
  }
}

SmtpSession::Answer SmtpSession::receive() {
  const Duration deadline = system_clock().steady() + server_.timeout;
  Answer answer;
  while (answer.text.size() + unread_.size() < longest_answer) {
    const size_t end = unread_.find('\n');
    if (end == std::string::npos) {
      if (!read_some()) await(POLLIN, deadline);
      continue;
    }
    const std::string line(trim(std::string_view(unread_).substr(0, end)));
    unread_.erase(0, end + 1);
    answer.code = parse_number<int>(std::string_view(line).substr(0, 3)).value_or(0);
    if (answer.code < 200 || (line.size() > 3 && line[3] != ' ' && line[3] != '-'))
      throw Broken("the server does not speak SMTP: " + line);
    answer.text.append(answer.text.empty() ? line.substr(0, 3) : "")
        .append(" ")
        .append(line, std::min<size_t>(4, line.size()));
    if (line.size() == 3 || line[3] == ' ') return answer;
  }
  throw Broken(fmt::format("the server's reply is over {} KiB", longest_answer >> 10U));
}

void SmtpSession::quit() noexcept {
  constexpr std::string_view command = "QUIT\r\n";
  size_t sent = 0;
  curl_easy_send(handle_.get(), command.data(), command.size(), &sent);
}

}  // namespace settle
