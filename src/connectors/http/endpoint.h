#pragma once

#include <string>
#include <vector>

#include "base/secrets.h"
#include "connectors/http/settings.h"
#include "model/request.h"

namespace settle {

/// What an HTTP connection adds to each request: with its secrets to send, or without them to show.
class Endpoint {
 public:
  static Endpoint resolved(const Connection& connection, Secrets& secrets);
  static Endpoint shown(const Connection& connection);
  /// Gives the URL without its password. Reads no other secret.
  static std::string address(const HttpSettings& settings, Secrets& secrets);

  /// The method and the whole URL of a request's target.
  static std::string_view method(const Request& request);
  [[nodiscard]] std::string url(const Request& request) const;
  /// The URL that a reference in the reply from `from` leads to. Empty unless it is on the same origin.
  [[nodiscard]] std::string follow(const std::string& from, const std::string& reference) const;
  [[nodiscard]] std::string base_url() const { return url_ + query_; }
  /// The request's own headers, then those of the connection that they do not replace.
  void headers(const Request& request, std::vector<std::string>& lines) const;

 private:
  explicit Endpoint(const std::string& url);

  std::string url_;
  std::string query_;  ///< With its question mark.
  std::vector<std::string> headers_;
  std::string idempotency_header_;
  std::vector<std::string> signing_keys_;
};

/// The value of the first of "Name: value" lines that has this name.
std::optional<std::string_view> find_header(std::string_view lines, std::string_view name);

/// Whether a header of this name is likely to carry a credential.
bool is_credential(std::string_view header);

}  // namespace settle
