#include "base/sorter.h"

#include <endian.h>

#include <algorithm>
#include <array>
#include <span>
#include <utility>

namespace settle {
namespace {

/// A stable radix sort on `prefix`, which passes over the bytes that every item shares.
template <class Item>
void sort_by_prefix(std::vector<Item>& items) {
  std::vector<Item> other(items.size());
  uint64_t differing = 0;
  for (const Item& item : items) differing |= item.prefix ^ items.front().prefix;
  for (unsigned shift = 0; shift < 64; shift += 8) {
    if (((differing >> shift) & 0xffU) == 0) continue;
    const auto byte = [shift](const Item& item) { return (item.prefix >> shift) & 0xffU; };
    std::array<size_t, 256> starts{};
    for (const Item& item : items) ++starts[byte(item)];
    size_t total = 0;
    for (size_t& start : starts) total += std::exchange(start, total);
    for (const Item& item : items) other[starts[byte(item)]++] = item;
    items.swap(other);
  }
}

}  // namespace

void Sorter::add(std::string_view key, std::string_view value) {
  items_.push_back({0, static_cast<uint32_t>(arena_.size()), static_cast<uint32_t>(key.size())});
  arena_.append(key).append(bytes_of(static_cast<uint32_t>(value.size()))).append(value);
  if (arena_.size() + 2 * sizeof(Item) * items_.size() >= memory_bytes_) spill();
}

std::string_view Sorter::key_of(const Item& item) const { return {arena_.data() + item.offset, item.key_size}; }

void Sorter::sort_items() {
  std::string_view shared = key_of(items_.front());
  for (const Item& item : items_) {
    while (!key_of(item).starts_with(shared)) shared.remove_suffix(1);
  }
  for (Item& item : items_) {
    const std::string_view rest = key_of(item).substr(shared.size(), sizeof item.prefix);
    std::memcpy(&item.prefix, rest.data(), rest.size());
    item.prefix = be64toh(item.prefix);
  }
  sort_by_prefix(items_);
  for (auto first = items_.begin(); first != items_.end();) {
    const auto last = std::find_if(first, items_.end(), [&](const Item& item) { return item.prefix != first->prefix; });
    if (last - first > 1) {
      std::sort(first, last, [&](const Item& a, const Item& b) {
        const int order = key_of(a).compare(key_of(b));
        return order != 0 ? order < 0 : a.offset < b.offset;
      });
    }
    first = last;
  }
}

void Sorter::spill() {
  if (items_.empty()) return;
  sort_items();
  const size_t begin = spool_.size();
  for (const Item& item : items_) {
    constexpr ptrdiff_t ahead = 16;
    if (&items_.back() - &item >= ahead) __builtin_prefetch(arena_.data() + (&item + ahead)->offset);
    const std::string_view after_key = std::string_view(arena_).substr(item.offset + item.key_size);
    spool_.append_pair(key_of(item), after_key.substr(sizeof(uint32_t), from_bytes<uint32_t>(after_key)));
  }
  runs_.push_back({.reader = Spool::Reader(spool_, begin, spool_.size())});
  items_.clear();
  arena_.clear();
}

void Sorter::start_merge() {
  spill();
  std::string().swap(arena_);
  std::vector<Item>().swap(items_);
  for (Run& run : runs_) {
    if (run.reader.next(run.key, run.value)) heap_.push_back(&run);
  }
  std::ranges::stable_sort(heap_, {}, &Run::key);
  merging_ = true;
}

void Sorter::sift_down() {
  const auto before = [](const Run* a, const Run* b) {
    const int order = a->key.compare(b->key);
    return order != 0 ? order < 0 : a < b;
  };
  for (size_t parent = 0, child = 1; child < heap_.size(); parent = child, child = 2 * child + 1) {
    if (child + 1 < heap_.size() && before(heap_[child + 1], heap_[child])) ++child;
    if (!before(heap_[child], heap_[parent])) return;
    std::swap(heap_[child], heap_[parent]);
  }
}

bool Sorter::next(std::string_view& key, std::string_view& value) {
  if (!merging_) {
    start_merge();
  } else if (!heap_.empty()) {
    if (Run& given = *heap_.front(); !given.reader.next(given.key, given.value)) {
      heap_.front() = heap_.back();
      heap_.pop_back();
    }
    sift_down();
  }
  if (heap_.empty()) return false;
  key = heap_.front()->key;
  value = heap_.front()->value;
  return true;
}

}  // namespace settle
