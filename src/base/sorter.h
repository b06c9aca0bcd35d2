#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/spool.h"

namespace settle {

/// Sorts any number of (key, value) pairs by the bytes of the key, in bounded memory. Pairs with
/// equal keys keep the order in which they were added.
class Sorter {
 public:
  explicit Sorter(size_t memory_bytes = size_t{8} << 20U) : memory_bytes_(memory_bytes) {}
  Sorter(const Sorter&) = delete;
  Sorter& operator=(const Sorter&) = delete;

  void add(std::string_view key, std::string_view value);
  /// The next pair in order, valid until the next call. Nothing can be added afterwards.
  bool next(std::string_view& key, std::string_view& value);

 private:
  struct Item {
    uint64_t prefix;  ///< The first bytes in which keys differ, so that most comparisons read no key.
    uint32_t offset;
    uint32_t key_size;
  };
  struct Run {
    Spool::Reader reader;
    std::string_view key;
    std::string_view value;
  };

  [[nodiscard]] std::string_view key_of(const Item& item) const;
  void sort_items();
  void spill();
  void start_merge();
  void sift_down();

  size_t memory_bytes_;
  std::string arena_;
  std::vector<Item> items_;
  Spool spool_;
  std::vector<Run> runs_;
  std::vector<Run*> heap_;
  bool merging_ = false;
};

}  // namespace settle
