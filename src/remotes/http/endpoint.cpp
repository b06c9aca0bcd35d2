#include "remotes/http/endpoint.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/strings.h"

namespace settle {
namespace {

/// The password in `scheme://user:password@host`, with its colon. Empty if there is none.
std::string_view password_in(std::string_view url) {
  const size_t scheme = url.find("://");
  if (scheme == std::string_view::npos) return url.substr(0, 0);
  const std::string_view authority = url.substr(scheme + 3, url.find_first_of("/?", scheme + 3) - scheme - 3);
  const size_t at = authority.rfind('@');
  const size_t colon = authority.find(':');
  return at == std::string_view::npos || colon > at ? url.substr(0, 0) : authority.substr(colon, at - colon);
}

std::string replace_password(std::string url, std::string_view with) {
  const std::string_view password = password_in(url);
  return password.empty() ? url : url.replace(static_cast<size_t>(password.data() - url.data()), password.size(), with);
}

std::string resolve_line(const Setting& setting, Secrets& secrets) {
  std::string value = secrets.resolve(setting);
  if (std::ranges::any_of(value, [](unsigned char byte) { return byte < ' ' && byte != '\t'; })) {
    throw Error(setting.place, "the value of this setting holds a line break or control character");
  }
  return value;
}

std::string resolve_url(const Setting& setting, Secrets& secrets) {
  std::string url(trim(resolve_line(setting, secrets)));
  if (!lower(url).starts_with("http://") && !lower(url).starts_with("https://")) {
    throw Error(setting.place, "`http` must begin with https:// or http://");
  }
  return url;
}

/// The values of the query's parameters whose names suggest a credential.
std::vector<std::string_view> credentials_in(std::string_view url) {
  std::vector<std::string_view> values;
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
    secrets.remember(password.substr(1));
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

Endpoint Endpoint::resolved(const HttpSettings& settings, Secrets& secrets) {
  const std::string url = resolve_url(settings.url, secrets);
  Endpoint endpoint(url);
  endpoint.idempotency_header_ = settings.idempotency_header;
  remember_parts(url, settings.url, secrets);
  for (const auto& [name, setting] : settings.headers) {
    const std::string value = resolve_line(setting, secrets);
    if (is_credential(name)) secrets.remember(std::string_view(value).substr(value.rfind(' ') + 1));
    endpoint.headers_.push_back(fmt::format("{}: {}", name, value));
  }
  if (!settings.bearer.empty()) {
    const std::string token = resolve_line(settings.bearer, secrets);
    if (trim(token).empty()) throw Error(settings.bearer.place, "the bearer token is empty");
    secrets.remember(token);
    endpoint.headers_.push_back("Authorization: Bearer " + token);
  } else if (!settings.user.empty()) {
    const std::string user = resolve_line(settings.user, secrets);
    const std::string password = resolve_line(settings.password, secrets);
    const std::string pair = to_base64(user + ':' + password);
    secrets.remember(password.empty() ? user : password);
    secrets.remember(pair);
    endpoint.headers_.push_back("Authorization: Basic " + pair);
  }
  return endpoint;
}

Endpoint Endpoint::shown(const HttpSettings& settings) {
  const auto hidden = [](const Setting& setting) {
    return Secrets::has_placeholder(setting) ? setting.text : "[secret]";
  };
  const bool plain_password = !password_in(settings.url.text).starts_with(":${");
  std::string url = plain_password ? replace_password(settings.url.text, ":[secret]") : settings.url.text;
  for (const std::string_view value : credentials_in(settings.url.text)) {
    if (!value.starts_with("${")) replace_all(url, fmt::format("={}", value), "=[secret]");
  }
  Endpoint endpoint(url);
  endpoint.idempotency_header_ = settings.idempotency_header;
  for (const auto& [name, setting] : settings.headers) {
    endpoint.headers_.push_back(fmt::format("{}: {}", name, is_credential(name) ? hidden(setting) : setting.text));
  }
  if (!settings.bearer.empty()) endpoint.headers_.push_back("Authorization: Bearer " + hidden(settings.bearer));
  if (!settings.user.empty()) endpoint.headers_.emplace_back("Authorization: Basic [secret]");
  return endpoint;
}

std::string Endpoint::address(const HttpSettings& settings, Secrets& secrets) {
  std::string url = replace_password(resolve_url(settings.url, secrets), "");
  return url.erase(url.find_last_not_of('/') + 1);
}

std::string_view Endpoint::method(const Request& request) {
  return std::string_view(request.target).substr(0, request.target.find(' '));
}

std::string Endpoint::url(const Request& request) const {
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
  return std::ranges::any_of(std::array{"authorization", "key", "token", "secret", "password", "cookie", "sig"},
                             [&](const char* word) { return name.find(word) != std::string::npos; });
}

}  // namespace settle
