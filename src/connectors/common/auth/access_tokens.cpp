#include "connectors/common/auth/access_tokens.h"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <utility>

#include "base/digest.h"
#include "base/json.h"
#include "base/strings.h"
#include "base/url.h"
#include "connectors/common/urls.h"
#include "model/cell.h"

namespace settle {
namespace {

constexpr size_t max_token_reply_bytes = size_t{1} << 20U;

std::string encoded(std::string_view text) {
  std::string out;
  append_percent_encoded(out, text);
  return out;
}

std::string field(std::string_view name, std::string_view value) {
  return value.empty() ? "" : fmt::format("&{}={}", encoded(name), encoded(value));
}

class SignalsHeld {
 public:
  SignalsHeld() {
    sigset_t held;
    sigemptyset(&held);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&held, signal);
    pthread_sigmask(SIG_BLOCK, &held, &before_);
  }
  SignalsHeld(const SignalsHeld&) = delete;
  SignalsHeld& operator=(const SignalsHeld&) = delete;
  ~SignalsHeld() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

size_t keep(char* bytes, size_t /*one*/, size_t size, void* body) {
  return static_cast<std::string*>(body)->append(bytes, size).size() > max_token_reply_bytes ? 0 : size;
}

}  // namespace

AccessTokens::AccessTokens(const Connection& connection, TlsFiles tls, Secrets& secrets, TokenStore& store)
    : connection_(connection), tls_(std::move(tls)), secrets_(secrets), store_(store) {
  const OAuth2& settings = connection.auth.oauth2.value();
  url_ = resolve_url(settings.token_url, "http", secrets);
  check_url(url_, settings.token_url);
  const std::string id = secrets.resolve_line(settings.client_id);
  const std::string secret = secrets.resolve_line(settings.client_secret);
  secrets.remember(secret);
  if (settings.secret_in_body || secret.empty()) {
    client_fields_ = field("client_id", id) + field("client_secret", secret);
  } else {
    const std::string pair = to_base64(encoded(id) + ':' + encoded(secret));
    secrets.remember(pair);
    authorization_ = "Authorization: Basic " + pair;
  }
  purpose_ = field("scope", secrets.resolve_line(settings.scope));
  for (const auto& [name, value] : settings.params) purpose_ += field(name, secrets.resolve_line(value));
  first_refresh_token_ = trim(secrets.resolve_line(settings.refresh_token));
  if (first_refresh_token_.empty() && !settings.refresh_token.empty())
    throw Error(settings.refresh_token.place, "the refresh token is empty");
  secrets.remember(first_refresh_token_);
  // So a new token in the settings begins a new chain, and connections that share one share its successors.
  entry_name_ = secret_digest(fmt::format("{}\n{}", id, first_refresh_token_)).substr(0, 12);
}

bool AccessTokens::is_fresh(const Grant& grant) {
  return !grant.access.empty() && (!grant.expires || system_clock().now() < *grant.expires);
}

std::string AccessTokens::at_hand() {
  const std::scoped_lock lock(mutex_);
  return is_fresh(grant_) ? grant_.access : "";
}

std::string AccessTokens::current() {
  const std::scoped_lock lock(mutex_);
  if (!is_fresh(grant_)) grant_ = first_refresh_token_.empty() ? ask("grant_type=client_credentials") : refreshed();
  return grant_.access;
}

void AccessTokens::reject(const std::string& token) {
  const std::scoped_lock lock(mutex_);
  if (token == grant_.access) rejected_ = std::exchange(grant_.access, {});
}

/// Using a refresh token that has been rotated can revoke its successor, so all of this is under the lock.
AccessTokens::Grant AccessTokens::refreshed() {
  const auto entry = store_.lock(entry_name_, 2 * connection_.timeout);
  const auto save = [&](const Grant& grant) {
    entry->write(fmt::format(R"({{"refresh_token": {}, "access_token": {}, "expires_at": {}, "purpose": "{}"}})",
                             json::quote(grant.refresh), json::quote(grant.access),
                             grant.expires ? std::to_string(grant.expires->time_since_epoch() / 1s) : "null",
                             grant.purpose));
  };
  const std::string kept = entry->read();
  Grant saved = kept.empty() ? Grant{.refresh = first_refresh_token_} : read_grant(kept);
  if (saved.refresh.empty()) {
    throw Error(Fault::unavailable, fmt::format("the saved refresh token {} is damaged", entry_name_),
                "give the connection a new `refresh_token`");
  }
  if (is_fresh(saved) && saved.access != rejected_ && saved.purpose == secret_digest(url_ + purpose_)) return saved;
  save(saved);  // If it cannot be saved, that must show before the old one is spent.
  const SignalsHeld until_saved;
  return ask("grant_type=refresh_token" + field("refresh_token", saved.refresh), [&](Grant& fresh) {
    if (fresh.refresh.empty()) fresh.refresh = saved.refresh;
    save(fresh);
  });
}

AccessTokens::Grant AccessTokens::read_grant(const std::string& document) {
  Grant grant;
  for (const auto& [name, text] : json::children(json::is_valid(document) ? document : "{}")) {
    const std::string value = cell::plain(text);
    const Duration span =
        std::clamp<int64_t>(parse_number<int64_t>(value.substr(0, value.find('.'))).value_or(0), 0, 1LL << 36) * 1s;
    if (name.ends_with("_token")) secrets_.remember(value);
    if (name == "access_token" && excerpt(value, value.size()) == value) grant.access = value;
    if (name == "refresh_token") grant.refresh = value;
    if (name == "error" && text.starts_with('"')) grant.error = secrets_.quote(value);
    if (name == "purpose") grant.purpose = value;
    if (name == "expires_at" && span > 0s && !grant.expires) grant.expires = Time(span);
    // A little early, so that it does not run out on the way.
    if (name == "expires_in" && span > 0s)
      grant.expires = system_clock().now() + span - std::min<Duration>(span / 10, 1min);
  }
  return grant;
}

AccessTokens::Grant AccessTokens::ask(const std::string& grant_fields, const std::function<void(Grant&)>& got) {
  std::string accept = "Accept: application/json";
  curl_slist second{authorization_.data(), nullptr};
  curl_slist headers{accept.data(), authorization_.empty() ? nullptr : &second};
  const std::string form = grant_fields + client_fields_ + purpose_;
  std::string body;
  // The token's server is often a public one, where the API's has a private authority.
  CurlHandle call(tls_, std::min<Duration>(connection_.timeout, 2min));
  call.set(CURLOPT_CAPATH, curl_version_info(CURLVERSION_NOW)->capath);
  call.set(CURLOPT_URL, url_.c_str());
  call.set(CURLOPT_HTTPHEADER, &headers);
  call.set(CURLOPT_POSTFIELDS, form.c_str());
  call.set(CURLOPT_WRITEFUNCTION, keep);
  call.set(CURLOPT_WRITEDATA, &body);
  const CURLcode result = curl_easy_perform(call.get());
  if (result != CURLE_OK) {
    throw Error(Fault::unavailable, "no access token, because token_url gave no answer: " +
                                        call.describe(result, connection_.auth.oauth2.value().token_url));
  }
  long status = 0;
  curl_easy_getinfo(call.get(), CURLINFO_RESPONSE_CODE, &status);
  Grant grant = read_grant(body);
  grant.purpose = secret_digest(url_ + purpose_);
  const bool success = status / 100 == 2;
  if (success && got) got(grant);
  if (success && !grant.access.empty()) return grant;
  // A success could hold tokens under names that we do not know.
  Refusal refusal(Fault::unavailable,
                  fmt::format("no access token, because token_url answered HTTP {}: {}", status,
                              !success ? secrets_.quote(body)
                                       : (grant.error.empty() ? "the reply has no access_token" : grant.error)));
  if (curl_header* header = nullptr;
      curl_easy_header(call.get(), "Retry-After", 0, CURLH_HEADER, -1, &header) == CURLHE_OK)
    refusal.retry_after = header->value;
  throw Refusal(refusal);
}

}  // namespace settle
