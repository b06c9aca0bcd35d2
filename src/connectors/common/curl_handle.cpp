#include "connectors/common/curl_handle.h"

#include <fmt/format.h>

#include "base/strings.h"

namespace settle {
namespace {

/// Not before it is needed: starting TLS costs more than the rest of an idle run.
CURL* new_handle() {
  [[maybe_unused]] static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  CURL* handle = curl_easy_init();
  if (handle == nullptr) throw Error(Fault::unavailable, "cannot start libcurl");
  return handle;
}

}  // namespace

TlsFiles::TlsFiles(const Tls& tls, Secrets& secrets) {
  if (!tls.ca.empty()) ca = secrets.resolve_file(tls.ca);
  if (!tls.cert.empty()) cert = secrets.resolve_file(tls.cert);
  if (!tls.key.empty()) key = secrets.resolve_file(tls.key);
}

CurlHandle::CurlHandle(const TlsFiles& tls, Duration timeout) : handle_(new_handle(), curl_easy_cleanup) {
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_PROTOCOLS_STR, "http,https");
  set(CURLOPT_TIMEOUT_MS, static_cast<long>(std::min<Duration>(timeout, 24h).count()));
  set(CURLOPT_USERAGENT, "settle/" SETTLE_VERSION);
  set(CURLOPT_ERRORBUFFER, error_.data());
  set(CURLOPT_KEYPASSWD, "");  // Or OpenSSL would ask the terminal.
  if (!tls.cert.empty()) set(CURLOPT_SSLCERT, tls.cert.c_str());
  if (!tls.key.empty()) set(CURLOPT_SSLKEY, tls.key.c_str());
  if (tls.ca.empty()) return;
  set(CURLOPT_CAINFO, tls.ca.c_str());
  set(CURLOPT_CAPATH, static_cast<const char*>(nullptr));
}

std::string_view CurlHandle::refusal_of_certificate() const {
  const std::string_view text = error_.data();
  const std::string_view alert = text.substr(std::min(text.find(" alert "), text.size()));
  const auto says = [&](const char* words) { return alert.find(words) != std::string_view::npos; };
  return says("certificate") || says("unknown ca") || says("access denied") ? trim(alert.substr(0, alert.find(',')))
                                                                            : "";
}

std::string CurlHandle::describe(CURLcode result, const Setting& url) const {
  if (const std::string_view alert = refusal_of_certificate(); !alert.empty())
    return fmt::format("the server turned down our certificate, or the lack of one (TLS {})", alert);
  if (std::string_view(error_.data()).find("wrong version number") != std::string_view::npos)
    return "the server does not begin with TLS on this port; check the port, and the s of the URL's scheme";
  const bool may_name_host = error_.front() != '\0' && !Secrets::has_placeholder(url);
  return excerpt(may_name_host ? error_.data() : curl_easy_strerror(result));
}

}  // namespace settle
