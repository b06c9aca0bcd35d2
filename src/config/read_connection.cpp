#include <fmt/format.h>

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

void read_auth(HttpSettings& http, const TomlTable& auth) {
  auth.allow({"bearer", "user", "password"});
  if (auth.has("bearer")) {
    if (auth.keys().size() > 1)
      auth.fail("bearer", "cannot stand beside `user` or `password`", "keep one way to sign in");
    http.bearer = secret(auth, "bearer", "${TOKEN}");
    return;
  }
  http.user = secret(auth, "user", "settle");
  // Some APIs take their key as the user, with an empty password.
  http.password = auth.text("password").value_or(Setting{});
  Secrets::check(http.password);
}

HttpSettings read_http(const TomlTable& table) {
  HttpSettings http{.url = secret(table, "http", "https://example.com/api"), .headers = table.headers("headers")};
  const std::string url = lower(http.url.text);
  if (!url.starts_with("http://") && !url.starts_with("https://") && !url.starts_with("${")) {
    table.fail("http", "must begin with https:// or http://");
  }
  for (const auto& [name, value] : http.headers) Secrets::check(value);
  if (table.has("auth")) read_auth(http, table.table("auth"));
  if (const auto header = table.text("idempotency_header")) {
    if (!header->empty() && !is_header_name(header->text)) table.fail("idempotency_header", "is not a header name");
    http.idempotency_header = header->text;
  }
  const TomlTable tls = table.table("tls");
  tls.allow({"ca"});
  if (tls.has("ca")) http.ca = secret(tls, "ca", "ca.pem");
  return http;
}

}  // namespace

Connection read_connection(const std::string& name, const TomlTable& table, const std::filesystem::path& folder) {
  Connection connection{.name = name, .folder = folder};
  TomlTable::Names allowed{"sqlite", "http", "timeout", "concurrency", "rate"};
  if (!table.has("sqlite"))
    allowed.insert(allowed.end(), {"auth", "headers", "tls", "idempotency_header", "idempotency_window"});
  table.allow(allowed);
  if (table.has("sqlite") == table.has("http")) {
    throw Error(table.place(), fmt::format("the connection '{}' must have exactly one of `sqlite` and `http`", name));
  }
  if (table.has("sqlite")) {
    connection.settings = SqliteSettings{secret(table, "sqlite", "shop.db")};
  } else {
    connection.settings = read_http(table);
    connection.concurrency = 8;
  }
  connection.timeout = table.duration("timeout").value_or(connection.timeout);
  if (connection.timeout <= 0s) table.fail("timeout", "must be longer than nothing");
  if (const auto given = table.integer("concurrency", 1, most_concurrent))
    connection.concurrency = static_cast<size_t>(*given);
  connection.rate = read_rate(table);
  connection.idempotency_window = table.duration("idempotency_window");
  return connection;
}

}  // namespace settle
