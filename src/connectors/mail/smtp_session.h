#pragma once

#include <atomic>
#include <set>
#include <stdexcept>

#include "connectors/common/curl_handle.h"
#include "connectors/mail/settings.h"

namespace settle {

/// Where a mail server is, and how to sign in to it, with every secret filled in.
struct SmtpServer {
  Setting written;
  std::string url;  ///< Its path is the name to greet with.
  StartTls starttls = StartTls::required;
  TlsFiles tls;
  std::string user;
  std::string password;
  Duration timeout{};
};

/// One connection to a mail server. libcurl opens it, with TLS and AUTH, and we then speak on it ourselves:
/// libcurl would not say which recipient was refused, nor tell a late reply from the next one.
class SmtpSession {
 public:
  /// The connection failed, and is of no more use.
  struct Broken : std::runtime_error {
    using std::runtime_error::runtime_error;
  };
  /// The server would not let us sign in.
  struct Denied : Broken {
    using Broken::Broken;
  };
  struct Answer {
    int code = 0;
    std::string text;  ///< With the code, on one line.
  };

  /// With a `token`, it signs in by XOAUTH2. Whatever waits gives up soon after `abandoned` becomes true.
  SmtpSession(const SmtpServer& server, const std::string& token, const std::atomic<bool>& abandoned);

  /// Whether the server named this extension, given in lower case.
  [[nodiscard]] bool offers(const std::string& extension) const { return extensions_.contains(extension); }
  /// False if the server has hung up, or said something unasked.
  bool is_quiet();
  void send(std::string_view bytes);
  Answer receive();
  /// Says QUIT, and waits for nothing.
  void quit() noexcept;

 private:
  static int overhear(CURL* handle, curl_infotype kind, char* bytes, size_t size, void* self);
  void await(short event, Duration deadline);
  /// False if nothing has arrived.
  bool read_some();

  const SmtpServer& server_;
  const std::atomic<bool>& abandoned_;
  std::set<std::string> extensions_;
  std::string last_words_;
  bool signed_in_ = false;
  std::string unread_;
  CurlHandle handle_;
  curl_socket_t socket_ = CURL_SOCKET_BAD;
};

}  // namespace settle
