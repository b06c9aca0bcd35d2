#pragma once

#include <mutex>

#include "connectors/common/auth/token_store.h"
#include "connectors/common/curl_handle.h"

namespace settle {

/// Obtains one connection's OAuth 2 access tokens. Any thread may call it.
class AccessTokens {
 public:
  /// The server answered, and gave no token.
  struct Refusal : Error {
    using Error::Error;
    std::string retry_after;
  };

  /// Reads the secrets, and asks for nothing yet.
  AccessTokens(const Connection& connection, TlsFiles tls, Secrets& secrets, TokenStore& store);

  /// Gives a token that has neither expired nor been rejected. Throws Error, with the server's words.
  std::string current();
  /// Gives such a token if there is one already, and never asks the server.
  std::string at_hand();
  /// Notes that the remote has turned this token down.
  void reject(const std::string& token);

 private:
  struct Grant {
    std::string access;
    std::string refresh;
    std::optional<Time> expires;
    std::string purpose;  ///< The request's parameters, other than the grant itself.
    std::string error;
  };

  static bool is_fresh(const Grant& grant);
  Grant refreshed();
  /// `got` sees whatever the reply has, even if that is no access token.
  Grant ask(const std::string& grant_fields, const std::function<void(Grant&)>& got = {});
  /// Reads a token server's reply, or a saved grant. Members that it lacks stay empty.
  Grant read_grant(const std::string& document);

  const Connection& connection_;
  TlsFiles tls_;
  Secrets& secrets_;
  TokenStore& store_;
  std::string url_;
  std::string authorization_;
  std::string client_fields_;
  std::string purpose_;
  std::string first_refresh_token_;
  std::string entry_name_;

  std::mutex mutex_;
  Grant grant_;
  std::string rejected_;
};

}  // namespace settle
