#pragma once

#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>

#include "base/files.h"

namespace settle {

/// Bytes that are appended, then read back. A small spool stays in memory; a large one moves to a
/// nameless file in $TMPDIR (default /var/tmp), which vanishes with the process.
class Spool {
 public:
  void append(std::string_view bytes);
  /// Appends a pair that `Reader::next` gives back.
  void append_pair(std::string_view first, std::string_view second);
  [[nodiscard]] size_t size() const { return written_ + buffer_.size(); }

  /// Reads a finished spool. What it gives is valid until its next call.
  class Reader {
   public:
    explicit Reader(const Spool& spool) : Reader(spool, 0, spool.size()) {}
    Reader(const Spool& spool, size_t begin, size_t end) : spool_(&spool), position_(begin), end_(end) {}

    std::string_view at(size_t offset, size_t size);
    bool next(std::string_view& first, std::string_view& second);

   private:
    const Spool* spool_;
    size_t position_;
    size_t end_;
    std::string window_;
    size_t window_offset_ = 0;
  };

 private:
  void flush();

  Descriptor file_;
  size_t written_ = 0;
  std::string buffer_;
};

/// A plain struct as bytes for a spool, and back.
template <class Plain>
std::string_view bytes_of(const Plain& plain) {
  static_assert(std::is_trivially_copyable_v<Plain>);
  return {reinterpret_cast<const char*>(&plain), sizeof plain};
}

template <class Plain>
Plain from_bytes(std::string_view bytes) {
  Plain plain;
  std::memcpy(&plain, bytes.data(), sizeof plain);
  return plain;
}

}  // namespace settle
