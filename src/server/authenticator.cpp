#include "server/authenticator.h"

#include <fmt/format.h>

#include "base/strings.h"
#include "base/webhooks.h"

namespace settle {

Authenticator::Authenticator(const Project& project) {
  Secrets secrets(project.folder());
  const auto add = [](std::vector<Credential>& all, const Client& client, const Setting& setting, std::string secret) {
    if (secret.empty()) throw Error(setting.place, fmt::format("the token of the client '{}' is empty", client.name));
    for (const Credential& other : all) {
      if (other.secret != secret || other.client == &client) continue;
      throw Error(setting.place,
                  fmt::format("the clients '{}' and '{}' have the same secret", other.client->name, client.name),
                  "give each its own, so that calls can be told apart");
    }
    all.push_back({&client, std::move(secret)});
  };
  for (const Client& client : project.clients()) {
    try {
      for (const Setting& token : client.tokens)
        add(tokens_, client, token, std::string(trim(secrets.resolve_line(token))));
      for (const Setting& key : client.sign) add(signing_keys_, client, key, signing_key(key, secrets));
    } catch (const Error& fault) {
      faults.push_back(fault);
    }
  }
}

const Client* Authenticator::by_token(const Call& call, bool from_browser) const {
  const std::string_view header = call.header("Authorization");
  const std::string_view scheme = header.substr(0, header.find(' '));
  std::string token(trim(header.substr(scheme.size())));
  if (from_browser && same_name(scheme, "Basic")) {
    token = from_base64(token);
    token.erase(0, token.find(':') + 1);
  } else if (!same_name(scheme, "Bearer")) {
    return nullptr;
  }
  const Client* found = nullptr;
  for (const auto& [client, secret] : tokens_) found = same_secret(token, secret) ? client : found;
  return found;
}

bool Authenticator::takes_signatures(const std::string& inbox) const {
  return std::ranges::any_of(signing_keys_, [&](const Credential& key) { return key.client->may(inbox); });
}

const Client& Authenticator::by_signature(const Call& call, const std::string& inbox, Time now) const {
  const auto seconds = parse_number<uint32_t>(call.header("webhook-timestamp"));
  const std::string_view id = call.header("webhook-id");
  if (!seconds || id.empty()) throw Response::error(401, "a signed upload needs webhook-id and webhook-timestamp");
  if (std::chrono::abs(now - Time(std::chrono::seconds(*seconds))) > signature_window)
    throw Response::error(401, fmt::format("webhook-timestamp is not within {} of {}",
                                           format_duration(signature_window), format_time(now)));
  for (const auto& [client, key] : signing_keys_) {
    if (!client->may(inbox)) continue;
    const std::string right = webhook_signature(id, *seconds, call.body, key);
    for (const std::string_view given : split(call.header("webhook-signature"), ' ')) {
      if (same_secret(given, right)) return *client;
    }
  }
  throw Response::error(401, "the signature is wrong");
}

std::vector<std::string> Authenticator::weak() const {
  constexpr size_t shortest_sound = 16;
  std::vector<std::string> names;
  for (const auto& [client, secret] : tokens_) {
    if (secret.size() < shortest_sound) names.push_back(client->name);
  }
  return names;
}

}  // namespace settle
