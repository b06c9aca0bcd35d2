#pragma once

#include <deque>
#include <list>
#include <unordered_map>

#include "config/definitions.h"
#include "interfaces/remote.h"
#include "queue/page.h"

namespace settle {

using RequestPtr = std::unique_ptr<Request>;

/// Puts back any secret that the ledger keeps hidden in the remote ids of these changes.
void reveal_remote_ids(const Remote& remote, std::span<Change> changes);

/// Gathers changes that can share a request, and has the codec compose that request.
class Batcher {
 public:
  /// Takes a change that cannot be sent as the definition asks.
  using Reject = std::function<void(Change change, std::string_view why, bool probe)>;
  Batcher(const Reconciler& reconciler, Remote& remote, Reject reject)
      : reconciler_(reconciler), remote_(remote), reject_(std::move(reject)) {}

  void add(Page page);
  /// These go before all that was added.
  void add_first(std::vector<FixedBatch> batches);
  /// The next request, or null if none is full. With `flush`, none need be full.
  RequestPtr take(bool flush);
  /// The memory taken by changes that have not been looked at yet.
  [[nodiscard]] size_t unsorted_bytes() const { return unsorted_; }
  [[nodiscard]] bool empty() const { return unsorted_ == 0 && buckets_.empty(); }

 private:
  /// Changes that can share a request.
  struct Bucket {
    std::string name;
    size_t limit = 1;
    std::vector<Change> changes;
    size_t taken = 0;
  };
  using Buckets = std::list<Bucket>;

  RequestPtr from_page(Page& page);
  RequestPtr from_batch(FixedBatch batch);
  /// Puts a change in the bucket of those that it can share a request with. Returns a bucket that should go now.
  std::optional<Buckets::iterator> sort(Change&& change);
  RequestPtr from_bucket(Buckets::iterator bucket);

  const Reconciler& reconciler_;
  Remote& remote_;
  Reject reject_;
  std::deque<FixedBatch> first_;
  std::deque<Page> pages_;
  size_t next_loose_ = 0;  ///< The next loose change, and the next fixed batch, of the first page.
  size_t next_batch_ = 0;
  size_t unsorted_ = 0;
  Buckets buckets_;  ///< Oldest first.
  std::unordered_map<std::string, Buckets::iterator> by_name_;
  std::string name_;
  size_t held_bytes_ = 0;
};

}  // namespace settle
