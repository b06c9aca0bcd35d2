#pragma once

#include <curl/curl.h>

#include <array>
#include <memory>
#include <string>

#include "base/secrets.h"
#include "config/connection.h"

namespace settle {

/// A connection's `tls`, as paths. One that is not given is empty.
struct TlsFiles {
  TlsFiles() = default;
  /// Throws if one is missing.
  TlsFiles(const Tls& tls, Secrets& secrets);

  std::filesystem::path ca;
  std::filesystem::path cert;
  std::filesystem::path key;
};

/// A libcurl easy handle that verifies TLS, gives up in time, and speaks only HTTP until it is told else.
class CurlHandle {
 public:
  CurlHandle(const TlsFiles& tls, Duration timeout);
  CurlHandle(const CurlHandle&) = delete;
  CurlHandle& operator=(const CurlHandle&) = delete;

  [[nodiscard]] CURL* get() const { return handle_.get(); }
  template <class Argument>
  void set(CURLoption option, Argument argument) {
    curl_easy_setopt(get(), option, argument);
  }

  /// Describes a failure. The host is left out if `url` is a secret.
  [[nodiscard]] std::string describe(CURLcode result, const Setting& url) const;
  /// The alert with which the server turned down our certificate, if it did. In TLS 1.3 that arrives after
  /// we have begun to send, but before the server has read anything.
  [[nodiscard]] std::string_view refusal_of_certificate() const;

 private:
  std::array<char, CURL_ERROR_SIZE> error_{};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle_;
};

}  // namespace settle
