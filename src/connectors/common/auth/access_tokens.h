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

  /// One that has neither expired nor been rejected. Throws Error, with the server's words.
  std::string current();
  /// The same, or empty where that would have to ask.
  std::string at_hand();
  /// The remote has turned this one down.
  void reject(const std::string& token);

 private:
  struct Grant {
    std::string access;
    std::string refresh;
    std::optional<Time> expires;
    std::string purpose;  ///< What it was asked for with, beside the grant itself.
    std::string error;
  };

  static bool is_fresh(const Grant& grant);
  Grant refreshed();
  /// `got` sees whatever the reply has, even if that is no access token.
  Grant ask(const std::string& grant_fields, const std::function<void(Grant&)>& got = {});
  /// Whichever of a token reply's members, or a saved grant's, `document` has.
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
