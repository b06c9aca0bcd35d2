#include "connectors/common/urls.h"

#include <curl/curl.h>
#include <fmt/format.h>

#include <memory>

#include "base/strings.h"
#include "base/url.h"

namespace settle {
namespace {

using ParsedUrl = std::unique_ptr<CURLU, decltype(&curl_url_cleanup)>;

std::string part_of(const ParsedUrl& url, CURLUPart which) {
  char* text = nullptr;
  curl_url_get(url.get(), which, &text, CURLU_DEFAULT_PORT);
  const std::unique_ptr<char, decltype(&curl_free)> owned(text, curl_free);
  return text != nullptr ? text : "";
}

}  // namespace

std::string check_url(const std::string& url, const Setting& written) {
  const ParsedUrl parsed(curl_url(), curl_url_cleanup);
  if (const CURLUcode wrong = curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0))
    throw Error(written.place, fmt::format("this is not a URL: {}", curl_url_strerror(wrong)));
  return part_of(parsed, CURLUPART_HOST);
}

std::string same_origin_target(const std::string& base, const std::string& reference) {
  const ParsedUrl url(curl_url(), curl_url_cleanup);
  const auto origin = [&] {
    return lower(fmt::format("{} {} {}", part_of(url, CURLUPART_SCHEME), part_of(url, CURLUPART_HOST),
                             part_of(url, CURLUPART_PORT)));
  };
  curl_url_set(url.get(), CURLUPART_URL, base.c_str(), 0);
  const std::string own = origin();
  std::string encoded;
  append_percent_encoded(encoded, trim(reference), "!$&'()*+,;=:@/?%[]#");
  if (curl_url_set(url.get(), CURLUPART_URL, encoded.c_str(), 0) != CURLUE_OK || origin() != own) return {};
  const std::string query = part_of(url, CURLUPART_QUERY);
  return part_of(url, CURLUPART_PATH) + (query.empty() ? "" : "?") + query;
}

}  // namespace settle
