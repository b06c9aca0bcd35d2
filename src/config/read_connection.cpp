#include <fmt/format.h>

#include <algorithm>

#include "base/secrets.h"
#include "config/readers.h"

namespace settle {
namespace {

constexpr int64_t most_concurrent = 1000;

/// A setting that may hold placeholders.
Setting secret(const TomlTable& table, std::string_view key, std::string_view example) {
  Setting setting = table.required(key, example);
  Secrets::check(setting);
  return setting;
}

Setting secret_if_given(const TomlTable& table, std::string_view key, std::string_view example) {
  return table.has(key) ? secret(table, key, example) : Setting{};
}

NamedSettings named_secrets(const TomlTable& parent, std::string_view key) {
  const TomlTable table = parent.table(key);
  NamedSettings settings;
  for (const std::string& name : table.keys())
    Secrets::check(settings.emplace_back(name, table.text(name).value()).second);
  return settings;
}

Setting url(const TomlTable& table, std::string_view key, std::string_view scheme, std::string_view example) {
  Setting setting = secret(table, key, example);
  if (!has_scheme(setting.text, scheme) && !setting.text.starts_with("${"))
    table.fail(key, fmt::format("must begin with {0}s:// or {0}://", scheme));
  return setting;
}

std::optional<Rate> read_rate(const TomlTable& table) {
  const auto given = table.text("rate");
  if (!given) return std::nullopt;
  const auto parts = split(given->text, '/');
  const auto requests = parse_number<int64_t>(trim(parts.front()));
  const std::string_view unit = trim(parts.back());
  const auto period =
      parse_duration(unit.empty() || is_digit(unit.front()) ? std::string(unit) : fmt::format("1{}", unit));
  if (parts.size() != 2 || requests.value_or(0) < 1 || period.value_or(0s) <= 0s) {
    table.fail("rate", "must be a number of requests per period", R"(write it like "10/s", "60/m" or "100/10s")");
  }
  return Rate{requests.value(), period.value()};
}

OAuth2 read_oauth2(const TomlTable& table) {
  table.allow({"token_url", "client_id", "client_secret", "scope", "refresh_token", "params", "secret_in_body"});
  const bool refreshes = table.has("refresh_token");
  return {url(table, "token_url", "http", "https://login.example.com/token"),
          secret(table, "client_id", "settle"),
          (refreshes ? secret_if_given : secret)(table, "client_secret", "${CLIENT_SECRET}"),
          secret_if_given(table, "scope", "orders.write"),
          secret_if_given(table, "refresh_token", "${REFRESH_TOKEN}"),
          named_secrets(table, "params"),
          table.boolean("secret_in_body").value_or(false)};
}

/// In SMTP, a token goes with the name of its mailbox.
Auth read_auth(const TomlTable& parent, bool always_has_user) {
  if (!parent.has("auth")) return {};
  const TomlTable table = parent.table("auth");
  table.allow({"bearer", "user", "password", "oauth2"});
  const bool has_token = table.has("bearer") || table.has("oauth2");
  const bool has_user = always_has_user || !has_token;
  if (table.keys().size() > (has_user ? 2 : 1))
    parent.fail("auth", "has more than one way to sign in",
                "keep one of `bearer`, `oauth2`, and `user` with `password`");
  // Some APIs take their key as the user, with an empty password.
  Auth auth{has_user ? secret(table, "user", "settle") : Setting{}, table.text("password").value_or(Setting{}),
            secret_if_given(table, "bearer", "${TOKEN}")};
  if (always_has_user && !has_token) auth.password = table.required("password", "${SMTP_PASSWORD}");
  Secrets::check(auth.password);
  if (table.has("oauth2")) auth.oauth2 = read_oauth2(table.table("oauth2"));
  return auth;
}

Tls read_tls(const TomlTable& parent) {
  const TomlTable table = parent.table("tls");
  table.allow({"ca", "cert", "key"});
  return {parent.has("tls"), secret_if_given(table, "ca", "ca.pem"),
          (table.has("key") ? secret : secret_if_given)(table, "cert", "client.pem"),
          secret_if_given(table, "key", "client.key")};
}

void read_sqlite(Connection& connection, const TomlTable& table) {
  connection.settings = SqliteSettings{secret(table, "sqlite", "shop.db")};
}

void read_server(Connection& connection, const TomlTable& table) {
  const bool mysql = table.has("mysql");
  connection.traits.distant = true;
  connection.settings = ServerSettings{mysql ? secret(table, "mysql", "mysql://settle:${PASSWORD}@db/shop")
                                             : secret(table, "postgres", "postgresql://settle:${PASSWORD}@db/shop"),
                                       mysql};
}

TableSettings read_table(const std::string& name, const TomlTable& table) {
  return {name, read_types(table), table.choice<DateOrder>("date_order")};
}

void read_files(Connection& connection, const TomlTable& parent) {
  const TomlTable tables = parent.table("files");
  FilesSettings files;
  for (const std::string& name : tables.keys()) {
    if (!tables.is_table(name)) {
      files.tables.push_back({{name}, secret(tables, name, "orders.csv")});
      continue;
    }
    const TomlTable table = tables.table(name);
    table.allow({"path", "sheet", "encoding", "types", "date_order"});
    files.tables.push_back({read_table(name, table), secret(table, "path", "orders.csv"),
                            table.text("sheet").value_or(Setting{}), table.text("encoding").value_or(Setting{})});
  }
  if (files.tables.empty())
    parent.fail("files", "names no file", R"(write, for example, files = { orders = "orders.csv" })");
  connection.settings = std::move(files);
}

std::vector<PagedTable> read_paged_tables(const TomlTable& tables) {
  std::vector<PagedTable> paged;
  for (const std::string& name : tables.keys()) {
    const TomlTable table = tables.table(name);
    table.allow({"request", "ok", "rows", "next", "total", "types", "date_order"});
    paged.push_back({read_table(name, table), table.required("request", "GET /items"),
                     table.required("ok", "@status = 200 AND json_type(@json, '$.items') = 'array'"),
                     table.required("rows", "@json -> 'items'"), table.text("next").value_or(Setting{}),
                     table.text("total").value_or(Setting{})});
    Secrets::check(paged.back().request);
  }
  return paged;
}

void read_http(Connection& connection, const TomlTable& table) {
  HttpSettings http{url(table, "http", "http", "https://example.com/api"), table.headers("headers"),
                    named_secrets(table, "secrets"), table.texts("sign")};
  for (const auto& [name, value] : http.headers) Secrets::check(value);
  for (const Setting& key : http.sign) Secrets::check(key);
  if (const auto header = table.text("idempotency_header")) {
    if (!header->empty() && !is_header_name(header->text)) table.fail("idempotency_header", "is not a header name");
    http.idempotency_header = header->text;
  }
  http.tables = read_paged_tables(table.table("tables"));
  connection.traits = {.readable = !http.tables.empty(), .distant = true, .pages_may_shift = true};
  connection.lands_within = table.duration("lands_within").value_or(10min);
  connection.settings = std::move(http);
  connection.auth = read_auth(table, false);
  connection.concurrency = 8;
}

void read_mail(Connection& connection, const TomlTable& table) {
  const bool smtp = table.has("smtp");
  const MailSettings mail{smtp ? url(table, "smtp", "smtp", "smtp://mail.example.com:587") : Setting{},
                          secret_if_given(table, "maildir", "outbox"),
                          secret_if_given(table, "from", "Alerts <alerts@example.com>"),
                          secret_if_given(table, "redirect_to", "me@example.com"),
                          secret_if_given(table, "greeting", "host.example.com"),
                          table.choice<StartTls>("starttls")};
  connection.settings = mail;
  connection.auth = read_auth(table, true);
  // RFC 5321 gives a server this long to answer the final dot.
  if (smtp) connection.timeout = 10min;
}

void read_exec(Connection& connection, const TomlTable& table) {
  ExecSettings exec{table.texts("exec"), named_secrets(table, "env")};
  if (exec.command.empty() || trim(exec.command.front().text).empty())
    table.fail("exec", "names no program", R"(write, for example, exec = ["python3", "send.py"])");
  for (const Setting& word : exec.command) Secrets::check(word);
  connection.settings = std::move(exec);
  connection.lands_within = table.duration("lands_within").value_or(10min);
}

void read_pull(Connection& connection, const TomlTable& table) {
  if (!table.boolean("pull").value()) table.fail("pull", "can only be true");
  connection.settings = PullSettings{table.duration("lease").value_or(PullSettings().lease)};
}

void read_inbox(Connection& connection, const TomlTable& table) {
  if (!table.boolean("inbox").value()) table.fail("inbox", "can only be true");
  InboxSettings inbox{.records = table.has("records") ? table.required("records", "$.items") : Setting{"$"},
                      .version = table.text("version").value_or(Setting{}).text,
                      .process = table.boolean("process").value_or(false)};
  for (const Setting& column : read_key(table)) {
    if (Shape({"record", "client", "received_at"}).find(column.text))
      table.fail("key", fmt::format("cannot name '{}', which is a column of the table `inbox`", column.text));
    inbox.key.push_back(column.text);
  }
  connection.traits.takes_uploads = true;
  if (!inbox.process)
    connection.traits.switched_off = fmt::format("until the inbox '{}' has process = true", connection.name);
  connection.settings = std::move(inbox);
}

struct Kind {
  std::string key;
  void (*read)(Connection&, const TomlTable&);
  bool readable;
  std::optional<RemoteKind> remote;
  TomlTable::Names settings;
};

const std::vector<Kind> kinds{
    {"sqlite", read_sqlite, true, RemoteKind::sql, {}},
    {"postgres", read_server, true, RemoteKind::sql, {}},
    {"mysql", read_server, true, RemoteKind::sql, {"tls"}},
    {"files", read_files, true, std::nullopt, {}},
    {"http",
     read_http,
     false,
     RemoteKind::http,
     {"auth", "headers", "secrets", "sign", "tls", "tables", "idempotency_header", "idempotency_window",
      "lands_within"}},
    {"smtp", read_mail, false, RemoteKind::mail, {"from", "redirect_to", "auth", "tls", "starttls", "greeting"}},
    {"maildir", read_mail, false, RemoteKind::mail, {"from", "redirect_to"}},
    {"exec", read_exec, false, RemoteKind::exec, {"env", "lands_within"}},
    {"pull", read_pull, false, RemoteKind::pull, {"lease"}},
    {"inbox", read_inbox, true, std::nullopt, {"key", "records", "version", "process"}}};

const Kind& kind_of(const std::string& name, const TomlTable& table) {
  const auto is_it = [&](const Kind& kind) { return table.has(kind.key); };
  const bool clear = std::ranges::count_if(kinds, is_it) == 1;
  TomlTable::Names keys;
  TomlTable::Names allowed{"timeout", "concurrency", "rate"};
  for (const Kind& kind : kinds) {
    keys.push_back(kind.key);
    if (clear && !is_it(kind)) continue;
    allowed.push_back(kind.key);
    allowed.insert(allowed.end(), kind.settings.begin(), kind.settings.end());
  }
  table.allow(allowed);
  if (clear) return *std::ranges::find_if(kinds, is_it);
  throw Error(table.place(),
              fmt::format("the connection '{}' must have exactly one of `{}`", name, fmt::join(keys, "`, `")));
}

}  // namespace

Connection read_connection(const std::string& name, const TomlTable& table, const std::filesystem::path& folder) {
  const Kind& kind = kind_of(name, table);
  Connection connection{
      .name = name, .folder = folder, .remote_kind = kind.remote, .traits = {.readable = kind.readable}};
  kind.read(connection, table);
  connection.tls = read_tls(table);
  connection.timeout = table.duration("timeout").value_or(connection.timeout);
  if (connection.timeout <= 0s) table.fail("timeout", "must be longer than nothing");
  if (const auto given = table.integer("concurrency", 1, most_concurrent))
    connection.concurrency = static_cast<size_t>(*given);
  if (connection.is<SqliteSettings>()) connection.concurrency = 1;
  connection.rate = read_rate(table);
  connection.idempotency_window = table.duration("idempotency_window");
  return connection;
}

}  // namespace settle
