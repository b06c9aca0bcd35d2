#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/error.h"
#include "model/coerce.h"
#include "model/dates.h"
#include "model/policy.h"

// A `[connections.NAME]` of settle.toml, checked. Its placeholders are still text here.
namespace settle {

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

struct SqliteSettings {
  Setting path;
};

struct ServerSettings {
  Setting url;
  bool is_mysql = false;
};

using ColumnTypes = std::vector<std::pair<Setting, ColumnType>>;

/// How to take a table that has no types of its own.
struct TableSettings {
  std::string name;
  ColumnTypes types;
  std::optional<DateOrder> date_order;
};

struct FileTable : TableSettings {
  Setting path;
  Setting sheet;
  Setting encoding;
};

struct FilesSettings {
  std::vector<FileTable> tables;
};

struct PagedTable : TableSettings {
  Setting request;
  Setting ok;
  Setting rows;
  Setting next;
  Setting total;
};

struct LedgerSettings {};

struct PullSettings {
  Duration lease = 5min;
};

struct InboxSettings {
  std::vector<std::string> key;
  Setting records;
  std::string version;
  bool process = false;
};

struct HttpSettings {
  Setting url;
  NamedSettings headers;
  NamedSettings secrets;
  std::vector<Setting> sign;
  std::string idempotency_header = "Idempotency-Key";
  std::vector<PagedTable> tables;
};

enum class StartTls { required, offered, never };
constexpr auto spellings(StartTls /*tag*/) { return std::to_array<std::string_view>({"required", "offered", "never"}); }

/// It has either `smtp` or `maildir`.
struct MailSettings {
  Setting smtp;
  Setting maildir;
  Setting from;
  Setting redirect_to;
  Setting greeting;
  std::optional<StartTls> starttls;
};

struct ExecSettings {
  std::vector<Setting> command;
  NamedSettings env;
};

/// Which settings a `[send]` to it takes.
enum class RemoteKind { http, sql, mail, exec, pull };

/// What the rest of settle needs to know about a connection, so that it never has to ask for the connection's kind.
struct ConnectionTraits {
  bool readable = false;  ///< It can be a `source`.
  bool distant = false;   ///< Even compiling a query for it, or looking at it, takes the network.
  /// Its rows come from the ledger. Its readers go last in a run, so as to see what the others did, and read it whole.
  bool reads_ledger = false;
  /// Its rows come in pages that may shift during a read, so a row that comes twice may have pushed another out.
  bool pages_may_shift = false;
  bool takes_uploads = false;  ///< Clients upload to it through the server, and the ledger keeps their uploads.
  /// Why runs do not read it, as in "until the inbox 'x' has process = true". Empty if they do.
  std::string switched_off;
};

struct Connection {
  std::string name;
  std::filesystem::path folder;  ///< The project's, to which its paths are relative.
  std::variant<SqliteSettings, ServerSettings, FilesSettings, HttpSettings, MailSettings, ExecSettings, LedgerSettings,
               PullSettings, InboxSettings>
      settings;
  std::optional<RemoteKind> remote_kind;  ///< None if it can only be read.
  ConnectionTraits traits;
  Auth auth;
  Tls tls;
  Duration timeout = 30s;
  size_t concurrency = 1;
  std::optional<Rate> rate;
  std::optional<Duration> idempotency_window;
  Duration lands_within{};  ///< How long a request that got no answer may still be applied.

  template <class Settings>
  [[nodiscard]] bool is() const {
    return std::holds_alternative<Settings>(settings);
  }
};

}  // namespace settle
