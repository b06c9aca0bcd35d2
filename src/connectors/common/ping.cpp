#include "connectors/common/ping.h"

#include <fmt/format.h>

#include "base/url.h"
#include "connectors/common/curl_handle.h"

namespace settle {

void ping(const Setting& url, bool failed, const std::filesystem::path& project_folder) {
  Secrets secrets(project_folder);
  std::string whole = resolve_url(url, "http", secrets);
  const size_t end = std::min(whole.find('?'), whole.size());
  if (failed)
    whole = fmt::format("{}{}fail{}", whole.substr(0, end), whole[end - 1] == '/' ? "" : "/", whole.substr(end));
  CurlHandle handle({}, 10s);
  handle.set(CURLOPT_URL, whole.c_str());
  handle.set(
      CURLOPT_WRITEFUNCTION,
      +[](char* /*bytes*/, size_t size, size_t count, void* /*unused*/) { return size * count; });
  const CURLcode result = curl_easy_perform(handle.get());
  long status = 0;
  curl_easy_getinfo(handle.get(), CURLINFO_RESPONSE_CODE, &status);
  if (result != CURLE_OK || status / 100 != 2)
    throw Error(url.place, fmt::format("`ping` failed: {}", result != CURLE_OK ? curl_easy_strerror(result)
                                                                               : fmt::format("HTTP {}", status)));
}

}  // namespace settle
