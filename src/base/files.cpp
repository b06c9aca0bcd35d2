#include "base/files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <iconv.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/error.h"

namespace settle {
namespace {

std::string read_bytes(const std::filesystem::path& path, const Place& place) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string bytes;
  std::array<char, 65536> block{};
  ssize_t size = -1;
  while (file && (size = ::read(file.get(), block.data(), block.size())) > 0) {
    bytes.append(block.data(), static_cast<size_t>(size));
    if (bytes.size() > max_text_file_bytes) {
      throw Error(place, fmt::format("is larger than the limit of {} MiB", max_text_file_bytes >> 20U));
    }
  }
  if (size < 0) throw Error(place, "cannot be read: " + system_message());
  return bytes;
}

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

std::string read_text(const std::filesystem::path& path, const std::string& shown) {
  std::string bytes = read_bytes(path, {shown});
  const char* encoding = bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff") ? "UTF-16" : "UTF-8";
  std::string text(bytes.size() * 3 / 2, '\0');
  char* in = bytes.data();
  char* out = text.data();
  size_t unread = bytes.size();
  size_t room = text.size();
  iconv_t converter = iconv_open("UTF-8", encoding);
  iconv(converter, &in, &unread, &out, &room);
  iconv_close(converter);
  text.resize(std::min(text.size() - room, text.find('\0')));
  if (unread > 0 || out != text.data() + text.size()) {
    throw Error({shown, 1 + static_cast<int>(std::ranges::count(text, '\n'))},
                fmt::format("this is not {} text", encoding), "save the file as UTF-8");
  }
  // Old Macs end lines so, and a comment would otherwise swallow the rest of the file.
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  constexpr std::string_view mark = "\uFEFF";
  return text.starts_with(mark) ? text.substr(mark.size()) : text;
}

}  // namespace settle
