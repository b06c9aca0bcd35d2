#include "scan/suspects.h"

#include <algorithm>

#include "queue/samples.h"

namespace settle {

std::vector<std::string> Suspects::keys_of(const std::vector<OpenChange>& changes) {
  std::vector<std::string> keys;
  for (const OpenChange& change : changes) keys.push_back(records_.key_of(change));
  return keys;
}

void Suspects::add(std::vector<std::string> keys) {
  for (const Entry& entry : records_.load(std::move(keys))) expected_[entry.key] = entry.seen.has_value();
}

std::optional<std::vector<std::string>> Suspects::add_open(Time now) {
  constexpr int64_t most_open_read_again = 10'000;
  if (records_.ledger.tally(records_.id).total <= most_open_read_again) {
    records_.for_each_open([&](const std::vector<OpenChange>& page) { return add(keys_of(page)), true; });
    return std::nullopt;
  }
  const QueueHead head = head_of_queue(records_, now);
  std::vector<std::string> keys = keys_of(head.changes);
  add(keys);
  return head.is_everything ? std::nullopt : std::optional(std::move(keys));
}

void Suspects::add_named(const std::vector<KeyValues>& named, const KeyFormat& format) {
  std::vector<std::string> keys;
  for (const KeyValues& values : named) keys.push_back(format.of(values));
  add(std::move(keys));
}

void Suspects::sift(const std::vector<EncodedRow>& rows, SortedRows& sorted) {
  std::vector<std::string> keys;
  std::ranges::transform(rows, std::back_inserter(keys), &EncodedRow::key);
  for (auto row = rows.begin(); const Entry& entry : records_.load(std::move(keys))) {
    const bool differs = entry.seen != (row->gone ? std::nullopt : std::optional(row->digest));
    if (expected_.contains(row->key) || (entry.known() && (differs || entry.open))) {
      expected_[row->key] = true;
    } else {
      sorted.add(*row, false);
    }
    ++row;
  }
}

std::vector<KeyValues> Suspects::values(const KeyFormat& format) const {
  std::vector<KeyValues> keys;
  for (const auto& [key, expected] : expected_) {
    if (auto parts = format.values(key)) keys.push_back(std::move(*parts));
  }
  return keys;
}

bool Suspects::found(const std::string& key) {
  const auto suspect = expected_.find(key);
  if (suspect != expected_.end()) suspect->second = false;
  return suspect != expected_.end();
}

bool Suspects::any_missed() const {
  return std::ranges::any_of(expected_, [](const auto& suspect) { return suspect.second; });
}

}  // namespace settle
