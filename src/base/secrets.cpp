#include "base/secrets.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "base/files.h"
#include "base/json.h"
#include "base/strings.h"

namespace settle {
namespace {

std::string substitute(const Setting& setting, const std::function<std::string(const std::string&)>& value_of) {
  const std::string& text = setting.text;
  std::string result;
  size_t start = 0;
  for (size_t open = 0; (open = text.find("${", start)) != std::string::npos;) {
    const size_t close = text.find('}', open);
    if (close == std::string::npos || close == open + 2) {
      throw Error(setting.place, "a placeholder is unfinished", "write ${NAME} or ${file:PATH}");
    }
    result.append(text, start, open - start).append(value_of(text.substr(open + 2, close - open - 2)));
    start = close + 1;
  }
  return result.append(text, start);
}

}  // namespace

bool Secrets::has_placeholder(const Setting& setting) { return setting.text.find("${") != std::string::npos; }

void Secrets::check(const Setting& setting) {
  substitute(setting, [](const std::string& name) { return name; });
}

std::string Secrets::resolve(const Setting& setting) {
  return substitute(setting, [&](const std::string& name) {
    constexpr std::string_view from_file = "file:";
    std::string value;
    if (name.starts_with(from_file)) {
      const std::string path = name.substr(from_file.size());
      if (std::error_code ignored; !std::filesystem::exists(folder_ / path, ignored)) {
        throw Error(setting.place, fmt::format("the secret file {} cannot be found", path),
                    "paths are relative to settle.toml", Fault::no_secret);
      }
      value = read_text(folder_ / path,
                        fmt::format("{}:{}: the secret file {}", setting.place.file, setting.place.line, path));
      value.erase(value.find_last_not_of("\r\n") + 1);
    } else if (const char* found = std::getenv(name.c_str())) {  // NOLINT(concurrency-mt-unsafe): never set here
      value = found;
    } else {
      throw Error(setting.place, fmt::format("the environment variable {} is not set", name),
                  "set it where settle runs, or use ${file:PATH}", Fault::no_secret);
    }
    remember(value);
    return value;
  });
}

void Secrets::remember(std::string_view secret) {
  constexpr size_t shortest_hidden = 8;  // Shorter ones would match innocent text.
  secret = trim(secret);
  if (secret.size() < shortest_hidden) return;
  std::string in_json;
  json::append_escaped(in_json, secret);
  std::string with_slashes = in_json;
  replace_all(with_slashes, "/", "\\/");
  std::string in_url;
  append_percent_encoded(in_url, secret);
  for (const std::string& spelling : {std::string(secret), in_json, with_slashes, in_url}) {
    if (std::ranges::find(spellings_, spelling) == spellings_.end()) spellings_.push_back(spelling);
  }
  std::ranges::sort(spellings_, std::greater{}, &std::string::size);
}

void Secrets::redact(std::string& text) const {
  for (const std::string& spelling : spellings_) replace_all(text, spelling, "[secret]");
}

}  // namespace settle
