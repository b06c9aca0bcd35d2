#include "base/spool.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>

#include "base/error.h"

namespace settle {
namespace {

constexpr size_t buffer_bytes = size_t{1} << 20U;
constexpr size_t read_ahead_bytes = size_t{128} << 10U;
using PairSizes = std::array<uint32_t, 2>;

std::string scratch_folder() {
  const char* folder = std::getenv("TMPDIR");  // NOLINT(concurrency-mt-unsafe): never set here
  return folder != nullptr && *folder != '\0' ? folder : "/var/tmp";
}

[[noreturn]] void fail() {
  throw Error(Fault::unavailable,
              fmt::format("cannot use a scratch file in {}: {}", scratch_folder(), system_message()),
              "free some space there, or set TMPDIR");
}

}  // namespace

void Spool::append(std::string_view bytes) {
  buffer_.append(bytes);
  if (buffer_.size() >= buffer_bytes) flush();
}

void Spool::append_pair(std::string_view first, std::string_view second) {
  const PairSizes sizes{static_cast<uint32_t>(first.size()), static_cast<uint32_t>(second.size())};
  buffer_.append(bytes_of(sizes)).append(first);
  append(second);
}

void Spool::flush() {
  if (!file_) {
    std::string name = scratch_folder() + "/settle-XXXXXX";
    file_ = Descriptor(::mkostemp(name.data(), O_CLOEXEC));
    if (!file_ || ::unlink(name.c_str()) != 0) fail();
  }
  for (std::string_view rest = buffer_; !rest.empty();) {
    const ssize_t size = ::write(file_.get(), rest.data(), rest.size());
    if (size <= 0) fail();
    rest.remove_prefix(static_cast<size_t>(size));
  }
  written_ += buffer_.size();
  buffer_.clear();
}

std::string_view Spool::Reader::at(size_t offset, size_t size) {
  // A flush never cuts what was appended at once, so the bytes are all on one side.
  if (offset >= spool_->written_) return {spool_->buffer_.data() + (offset - spool_->written_), size};
  const size_t window_end = window_offset_ + window_.size();
  if (offset < window_offset_ || offset + size > window_end) {
    const bool sequential = offset >= window_offset_ && offset <= window_end + read_ahead_bytes / 8;
    window_.resize(std::min(std::max(size, sequential ? read_ahead_bytes : 0), spool_->written_ - offset));
    window_offset_ = offset;
    if (::pread(spool_->file_.get(), window_.data(), window_.size(), static_cast<off_t>(offset)) !=
        std::ssize(window_)) {
      fail();
    }
  }
  return {window_.data() + (offset - window_offset_), size};
}

bool Spool::Reader::next(std::string_view& first, std::string_view& second) {
  if (position_ == end_) return false;
  const auto sizes = from_bytes<PairSizes>(at(position_, sizeof(PairSizes)));
  const std::string_view both = at(position_ + sizeof sizes, size_t{sizes[0]} + sizes[1]);
  first = both.substr(0, sizes[0]);
  second = both.substr(sizes[0]);
  position_ += sizeof sizes + both.size();
  return true;
}

}  // namespace settle
