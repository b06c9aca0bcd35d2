#include "connectors/http/endpoint.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/strings.h"
#include "base/url.h"
#include "base/webhooks.h"
#include "connectors/common/curl_handle.h"
#include "connectors/common/urls.h"

namespace settle {
namespace {

/// The parts of the path that look random, as a webhook's do, and the parameters whose names suggest a credential.
std::vector<std::string_view> credentials_in(std::string_view url) {
  std::vector<std::string_view> values;
  const auto segments = split(url.substr(0, url.find('?')), '/');
  for (size_t index = 3; index < segments.size(); ++index) {
    constexpr size_t shortest_token = 20;
    const std::string_view segment = segments[index];
    if (segment.size() >= shortest_token && (std::ranges::any_of(segment, is_digit) || lower(segment) != segment))
      values.push_back(segment);
  }
  for (const std::string_view pair : split(url.substr(std::min(url.find('?'), url.size())), '&')) {
    const size_t equals = pair.find('=');
    if (equals != std::string_view::npos && equals + 1 < pair.size() && is_credential(pair.substr(0, equals)))
      values.push_back(pair.substr(equals + 1));
  }
  return values;
}

/// A remote that echoes a request gives the URL in pieces.
void remember_parts(std::string_view url, const Setting& written, Secrets& secrets) {
  const std::string_view after_scheme = url.substr(url.find("://") + 3);
  if (const std::string_view password = password_in(url); !password.empty()) {
    secrets.remember(to_base64({after_scheme.data(), password.data() + password.size()}));
  }
  for (const std::string_view value : credentials_in(url)) secrets.remember(value);
  std::string_view path = after_scheme.substr(std::min(after_scheme.find('/'), after_scheme.size()));
  path = path.substr(0, path.find('?'));
  if (written.text.find(path) == std::string::npos) secrets.remember(path);
}

std::string_view name_in(std::string_view line) { return line.substr(0, line.find(':')); }

}  // namespace

Endpoint::Endpoint(const std::string& url) : url_(url.substr(0, url.find('?'))), query_(url.substr(url_.size())) {}

Endpoint Endpoint::resolved(const Connection& connection, Secrets& secrets) {
  const auto& settings = connection.settings_as<HttpSettings>();
  const Auth& auth = connection.auth;
  const std::string url = resolve_url(settings.url, "http", secrets);
  Endpoint endpoint(url);
  endpoint.idempotency_header_ = settings.idempotency_header;
  remember_parts(url, settings.url, secrets);
  for (const Setting& key : settings.sign) endpoint.signing_keys_.push_back(signing_key(key, secrets));
  for (const auto& [name, setting] : settings.headers) {
    const std::string value = secrets.resolve_line(setting);
    if (is_credential(name)) secrets.remember(std::string_view(value).substr(value.rfind(' ') + 1));
    endpoint.headers_.push_back(fmt::format("{}: {}", name, value));
  }
  if (!auth.bearer.empty()) {
    const std::string token = secrets.resolve_line(auth.bearer);
    if (trim(token).empty()) throw Error(auth.bearer.place, "the bearer token is empty");
    secrets.remember(token);
    endpoint.headers_.push_back("Authorization: Bearer " + token);
  } else if (!auth.user.empty()) {
    const std::string user = secrets.resolve_line(auth.user);
    const std::string password = secrets.resolve_line(auth.password);
    const std::string pair = to_base64(user + ':' + password);
    secrets.remember(password.empty() ? user : password);
    secrets.remember(pair);
    endpoint.headers_.push_back("Authorization: Basic " + pair);
  }
  return endpoint;
}

Endpoint Endpoint::shown(const Connection& connection) {
  const auto& settings = connection.settings_as<HttpSettings>();
  const Auth& auth = connection.auth;
  const auto hidden = [](const Setting& setting) {
    return Secrets::has_placeholder(setting) ? setting.text : "[secret]";
  };
  const bool plain_password = !password_in(settings.url.text).starts_with(":${");
  std::string url = plain_password ? replace_password(settings.url.text, ":[secret]") : settings.url.text;
  for (const std::string_view value : credentials_in(settings.url.text)) {
    if (value.find_first_of("{}") != std::string_view::npos) continue;
    for (const char before : {'=', '/'})
      replace_all(url, fmt::format("{}{}", before, value), fmt::format("{}[secret]", before));
  }
  Endpoint endpoint(url);
  endpoint.idempotency_header_ = settings.idempotency_header;
  for (const auto& [name, setting] : settings.headers) {
    endpoint.headers_.push_back(fmt::format("{}: {}", name, is_credential(name) ? hidden(setting) : setting.text));
  }
  if (!auth.bearer.empty()) endpoint.headers_.push_back("Authorization: Bearer " + hidden(auth.bearer));
  if (!auth.user.empty()) endpoint.headers_.emplace_back("Authorization: Basic [secret]");
  if (auth.oauth2) endpoint.headers_.emplace_back("Authorization: Bearer [from token_url]");
  if (!settings.sign.empty()) {
    for (const char* part : {"id", "timestamp", "signature"})
      endpoint.headers_.push_back(fmt::format("webhook-{}: [made when it is sent]", part));
  }
  return endpoint;
}

std::string Endpoint::address(const HttpSettings& settings, Secrets& secrets) {
  std::string url = replace_password(resolve_url(settings.url, "http", secrets), "");
  return url.erase(url.find_last_not_of('/') + 1);
}

std::string_view Endpoint::method(const Request& request) {
  return std::string_view(request.target).substr(0, request.target.find(' '));
}

std::string Endpoint::follow(const std::string& from, const std::string& reference) const {
  const std::string target = same_origin_target(from, reference);
  if (target.empty()) return {};
  std::string url = url_.substr(0, url_.find('/', url_.find("://") + 3)) + target;
  // A link seldom repeats a key that the connection gives as a parameter.
  for (const std::string_view pair : split(std::string_view(query_).substr(query_.empty() ? 0 : 1), '&')) {
    const std::string_view name = pair.substr(0, pair.find('=') + 1);
    const auto has = [&](char before) { return url.find(fmt::format("{}{}", before, name)) != std::string::npos; };
    if (!pair.empty() && !has('?') && !has('&'))
      url.append(url.find('?') == std::string::npos ? "?" : "&").append(pair);
  }
  return url;
}

std::string Endpoint::url(const Request& request) const {
  if (!request.url.empty()) return request.url;
  const std::string_view rest = trim(std::string_view(request.target).substr(method(request).size()));
  const std::string_view path = rest.substr(0, rest.find('?'));
  const std::string_view query = rest.substr(path.size());
  std::string url = url_;
  if (!path.empty() && url.ends_with('/')) url.pop_back();
  if (!path.empty() && !path.starts_with('/')) url += '/';
  url.append(path).append(query_);
  if (!query.empty()) url.append(query_.empty() ? "?" : "&").append(query.substr(1));
  return url;
}

void Endpoint::headers(const Request& request, std::vector<std::string>& lines) const {
  size_t count = 0;
  const auto next = [&]() -> std::string& { return ++count > lines.size() ? lines.emplace_back() : lines[count - 1]; };
  const auto is_given = [&](std::string_view name) {
    return std::any_of(lines.begin(), lines.begin() + static_cast<ptrdiff_t>(count),
                       [&](const std::string& line) { return same_name(name_in(line), name); });
  };
  for (const std::string& line : request.headers) next() = line;
  for (const std::string& line : headers_) {
    if (!is_given(name_in(line))) next() = line;
  }
  if (!request.probe && !idempotency_header_.empty()) {
    next().assign(idempotency_header_).append(": ").append(request.idempotency_key);
  }
  if (!signing_keys_.empty()) {
    // A batch has no id of its own but its key.
    const bool single = request.members.size() == 1 && !request.probe;
    const std::string id = single ? request.members.front().delivery_id() : request.idempotency_key;
    const int64_t seconds = request.sent_at.time_since_epoch() / 1s;
    next() = "webhook-id: " + id;
    next() = fmt::format("webhook-timestamp: {}", seconds);
    std::string& signatures = (next() = "webhook-signature:");
    for (const std::string& key : signing_keys_)
      signatures.append(" ").append(webhook_signature(id, seconds, request.body, key));
  }
  lines.resize(count);
}

std::optional<std::string_view> find_header(std::string_view lines, std::string_view name) {
  for (const std::string_view line : split(lines, '\n')) {
    if (line.size() > name.size() && same_name(name_in(line), name)) return trim(line.substr(name.size() + 1));
  }
  return std::nullopt;
}

bool is_credential(std::string_view header) {
  const std::string name = lower(header);
  return std::ranges::any_of(
      std::array{"auth", "key", "token", "secret", "pass", "pwd", "cred", "session", "cookie", "sig"},
      [&](const char* word) { return name.find(word) != std::string::npos; });
}

}  // namespace settle
