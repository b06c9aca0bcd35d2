#pragma once

#include "config/project.h"
#include "server/call.h"

namespace settle {

/// Tells which client a call is from.
class Authenticator {
 public:
  /// Signed uploads are good for this long, either way.
  static constexpr Duration signature_window = 5min;

  /// Reads every secret. One that cannot be used lets nobody in, and is among the `faults`.
  explicit Authenticator(const Project& project);

  /// Finds the client whose bearer token the call has, or null. With `from_browser`, the token may be a Basic password.
  [[nodiscard]] const Client* by_token(const Call& call, bool from_browser) const;
  /// Whether any client could have signed an upload to this inbox.
  [[nodiscard]] bool takes_signatures(const std::string& inbox) const;
  /// Finds the client that signed the call, by its Standard Webhooks headers. Throws a Response if no client did.
  [[nodiscard]] const Client& by_signature(const Call& call, const std::string& inbox, Time now) const;
  /// Clients whose token could be guessed.
  [[nodiscard]] std::vector<std::string> weak() const;

  std::vector<Error> faults;

 private:
  struct Credential {
    const Client* client;
    std::string secret;
  };
  std::vector<Credential> tokens_;
  std::vector<Credential> signing_keys_;
};

}  // namespace settle
