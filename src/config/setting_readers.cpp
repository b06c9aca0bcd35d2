#include "config/setting_readers.h"

#include <fmt/format.h>

#include "base/secrets.h"

namespace settle {
namespace {

OAuth2 read_oauth2(const TomlTable& table) {
  table.allow({"token_url", "client_id", "client_secret", "scope", "refresh_token", "params", "secret_in_body"});
  const bool refreshes = table.has("refresh_token");
  return {read_url(table, "token_url", "http", "https://login.example.com/token"),
          read_secret(table, "client_id", "settle"),
          (refreshes ? read_secret_if_given : read_secret)(table, "client_secret", "${CLIENT_SECRET}"),
          read_secret_if_given(table, "scope", "orders.write"),
          read_secret_if_given(table, "refresh_token", "${REFRESH_TOKEN}"),
          read_named_secrets(table, "params"),
          table.boolean("secret_in_body").value_or(false)};
}

}  // namespace

Setting read_secret(const TomlTable& table, std::string_view key, std::string_view example) {
  Setting setting = table.required(key, example);
  Secrets::check(setting);
  return setting;
}

Setting read_secret_if_given(const TomlTable& table, std::string_view key, std::string_view example) {
  return table.has(key) ? read_secret(table, key, example) : Setting{};
}

NamedSettings read_named_secrets(const TomlTable& parent, std::string_view key) {
  const TomlTable table = parent.table(key);
  NamedSettings settings;
  for (const std::string& name : table.keys())
    Secrets::check(settings.emplace_back(name, table.text(name).value()).second);
  return settings;
}

Setting read_url(const TomlTable& table, std::string_view key, std::string_view scheme, std::string_view example) {
  Setting setting = read_secret(table, key, example);
  if (!has_scheme(setting.text, scheme) && !setting.text.starts_with("${"))
    table.fail(key, fmt::format("must begin with {0}s:// or {0}://", scheme));
  return setting;
}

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
  Auth auth{has_user ? read_secret(table, "user", "settle") : Setting{}, table.text("password").value_or(Setting{}),
            read_secret_if_given(table, "bearer", "${TOKEN}")};
  if (always_has_user && !has_token) auth.password = table.required("password", "${SMTP_PASSWORD}");
  Secrets::check(auth.password);
  if (table.has("oauth2")) auth.oauth2 = read_oauth2(table.table("oauth2"));
  return auth;
}

}  // namespace settle
