#include "deliver/batcher.h"

#include <algorithm>
#include <utility>

namespace settle {
namespace {

/// Past this, the oldest batch goes as it is.
constexpr size_t most_held_bytes = size_t{32} << 20U;

size_t weight(const Change& change) { return sizeof change + change.payload.record.cells().size(); }

size_t weight(std::span<const Change> changes) {
  size_t total = 0;
  for (const Change& change : changes) total += weight(change);
  return total;
}

}  // namespace

void reveal_remote_ids(const Remote& remote, std::span<Change> changes) {
  for (Change& change : changes) {
    if (!change.remote_id.empty()) remote.reveal(change.remote_id);
    for (std::string& remote_id : change.needs) remote.reveal(remote_id);
  }
}

void Batcher::add(Page page) {
  reveal_remote_ids(remote_, page.loose);
  for (FixedBatch& batch : page.batches) reveal_remote_ids(remote_, batch.members);
  unsorted_ += weight(page.loose);
  for (const FixedBatch& batch : page.batches) unsorted_ += weight(batch.members);
  if (!page.loose.empty() || !page.batches.empty()) pages_.push_back(std::move(page));
}

void Batcher::add_first(std::vector<FixedBatch> batches) {
  for (const FixedBatch& batch : batches) unsorted_ += weight(batch.members);
  std::ranges::move(batches, std::back_inserter(first_));
}

RequestPtr Batcher::from_batch(FixedBatch batch) {
  std::vector<Change>& members = batch.members;
  unsorted_ -= weight(members);
  auto request = std::make_unique<Request>(Request{.op = members.front().op(), .probe = batch.probe});
  try {
    if (batch.probe) {
      remote_.prober()->compose_probe(members.front(), *request);
    } else {
      std::string first;
      remote_.codec().batch_name(members.front(), first);
      const bool alike = std::ranges::all_of(members, [&](const Change& member) {
        remote_.codec().batch_name(member, name_);
        return name_ == first;
      });
      if (!alike || remote_.codec().compose(members, *request) < members.size()) request.reset();
    }
  } catch (const Unfit& unfit) {
    if (batch.probe) {
      reject_(std::move(members.front()), unfit.what(), true);
      return nullptr;
    }
    request.reset();
  }
  if (!request) {  // The definition was edited, and they no longer make one request.
    add({.loose = std::move(members)});
    return nullptr;
  }
  request->is_repeat = !batch.idempotency_key.empty() && request->digest == batch.digest;
  if (request->is_repeat) request->idempotency_key = std::move(batch.idempotency_key);
  request->members = std::move(members);
  return request;
}

std::optional<Batcher::Buckets::iterator> Batcher::sort(Change&& change) {
  try {
    remote_.codec().batch_name(change, name_);
  } catch (const Unfit& unfit) {
    reject_(std::move(change), unfit.what(), false);
    return std::nullopt;
  }
  // A batch in doubt can keep its key only by going again whole, so its members must have one budget.
  if (change.open.progress && change.open.progress->attempts > 0)
    name_ += "\n\n" + std::to_string(change.open.progress->attempts);
  auto bucket = buckets_.begin();
  if (bucket == buckets_.end() || bucket->name != name_) {
    const auto [named, added] = by_name_.try_emplace(name_);
    if (added) named->second = buckets_.insert(buckets_.end(), {name_, reconciler_.send(change.op()).batch});
    bucket = named->second;
    if (buckets_.size() == 1) bucket->changes.reserve(std::min(bucket->limit, unsorted_ / sizeof change + 1));
  }
  held_bytes_ += weight(change);
  bucket->changes.push_back(std::move(change));
  if (bucket->changes.size() - bucket->taken >= bucket->limit) return bucket;
  return held_bytes_ > most_held_bytes ? std::optional(buckets_.begin()) : std::nullopt;
}

RequestPtr Batcher::from_bucket(Buckets::iterator bucket) {
  std::vector<Change>& changes = bucket->changes;
  const std::span rest = std::span(changes).subspan(bucket->taken);
  auto request = std::make_unique<Request>(Request{.op = rest.front().op()});
  size_t count = 1;
  std::string objection;
  try {
    count = remote_.codec().compose(rest, *request);
  } catch (const Unfit& unfit) {
    objection = unfit.what();
  }
  held_bytes_ -= weight(rest.first(count));
  if (count == changes.size()) {
    request->members.swap(changes);
  } else {
    std::ranges::move(rest.first(count), std::back_inserter(request->members));
    bucket->taken += count;
  }
  if (2 * bucket->taken >= changes.size())
    changes.erase(changes.begin(), changes.begin() + static_cast<ptrdiff_t>(std::exchange(bucket->taken, 0)));
  if (changes.empty()) {
    by_name_.erase(bucket->name);
    buckets_.erase(bucket);
  }
  if (objection.empty()) return request;
  reject_(std::move(request->members.front()), objection, false);
  return nullptr;
}

RequestPtr Batcher::from_page(Page& page) {
  RequestPtr request;
  if (next_batch_ < page.batches.size() && page.batches[next_batch_].after == next_loose_) {
    // What was tried less recently goes first, though its batch is not full.
    if (!buckets_.empty()) return from_bucket(buckets_.begin());
    request = from_batch(std::move(page.batches[next_batch_++]));
  } else {
    Change& change = page.loose[next_loose_++];
    unsorted_ -= weight(change);
    if (const auto full = sort(std::move(change))) request = from_bucket(*full);
  }
  if (next_loose_ == page.loose.size() && next_batch_ == page.batches.size()) {
    pages_.pop_front();
    next_loose_ = next_batch_ = 0;
  }
  return request;
}

RequestPtr Batcher::take(bool flush) {
  RequestPtr request;
  while (!request) {
    if (!first_.empty()) {
      request = from_batch(std::move(first_.front()));
      first_.pop_front();
    } else if (!pages_.empty()) {
      request = from_page(pages_.front());
    } else if (flush && !buckets_.empty()) {
      request = from_bucket(buckets_.begin());
    } else {
      break;
    }
  }
  return request;
}

}  // namespace settle
