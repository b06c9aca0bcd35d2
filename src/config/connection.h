#pragma once

#include <any>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "model/coerce.h"
#include "model/policy.h"

// A `[connections.NAME]` of settle.toml, checked. Its placeholders are still text here.
namespace settle {

class ConnectionKind;

using NamedSettings = std::vector<std::pair<std::string, Setting>>;

struct OAuth2 {
  Setting token_url;
  Setting client_id;
  Setting client_secret;
  Setting scope;
  Setting refresh_token;  ///< Without one, the grant is client credentials.
  NamedSettings params;
  bool secret_in_body = false;
};

struct Auth {
  Setting user;
  Setting password;
  Setting bearer;
  std::optional<OAuth2> oauth2;
};

struct Tls {
  bool given = false;
  Setting ca;
  Setting cert;
  Setting key;
};

using ColumnTypes = std::vector<std::pair<Setting, ColumnType>>;

/// What the rest of settle needs to know about a connection, so that it never has to ask for the connection's kind.
struct ConnectionTraits {
  bool readable = false;  ///< It can be a `source`.
  bool writable = false;  ///< It can be the `to` of a `[send]`.
  bool distant = false;   ///< Even compiling a query for it, or looking at it, takes the network.
  /// Its rows come from the ledger. Its readers go last in a run, so as to see what the others did, and read it whole.
  bool reads_ledger = false;
  /// Its rows come in pages that may shift during a read, so a row that comes twice may have pushed another out.
  bool pages_may_shift = false;
  bool takes_uploads = false;  ///< Clients upload to it through the server, and the ledger keeps their uploads.
  /// Why runs do not read it, as in "until the inbox 'x' has process = true". Empty if they do.
  std::string switched_off;
  bool one_at_a_time = false;  ///< It takes one request at a time, whatever `concurrency` says.
  std::string how_to_read;     ///< What to add to its settings so that it can be read, if anything would do.
};

/// The default of `lands_within`, for the kinds that take that setting.
constexpr Duration usual_lands_within = 10min;

struct Connection {
  std::string name;
  std::filesystem::path folder;  ///< The project's folder, to which the connection's paths are relative.
  const ConnectionKind* kind = nullptr;
  std::any settings;  ///< The kind's own settings, which only its connector can read.
  ConnectionTraits traits;
  Auth auth;
  Tls tls;
  Duration timeout = 30s;
  size_t concurrency = 1;
  std::optional<Rate> rate;
  std::optional<Duration> idempotency_window;
  Duration lands_within{};  ///< How long a request that got no answer may still be applied.

  template <class Settings>
  [[nodiscard]] const Settings& settings_as() const {
    return std::any_cast<const Settings&>(settings);
  }
};

}  // namespace settle
