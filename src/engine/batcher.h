#pragma once

#include <deque>
#include <list>
#include <unordered_map>

#include "engine/queue.h"

namespace settle {

using RequestPtr = std::unique_ptr<Request>;

/// Gathers changes that can share a request, and has the remote compose it.
class Batcher {
 public:
  /// Takes a change that cannot be sent as the definition asks.
  using Reject = std::function<void(Change change, std::string_view why)>;
  Batcher(Job& job, Reject reject) : job_(job), reject_(std::move(reject)) {}

  void add(Shipment shipment);
  /// These go before all that was added.
  void add_first(std::vector<Parcel> parcels);
  /// The next request, or null if none is full. With `flush`, none need be full.
  RequestPtr take(bool flush);
  /// The memory taken by changes that have not been looked at yet.
  [[nodiscard]] size_t unsorted_bytes() const { return unsorted_; }
  [[nodiscard]] bool empty() const { return unsorted_ == 0 && buckets_.empty(); }

 private:
  struct Bucket {
    std::string name;
    size_t limit = 1;
    std::vector<Change> changes;
    size_t taken = 0;
  };
  using Buckets = std::list<Bucket>;

  RequestPtr from_shipment(Shipment& shipment);
  RequestPtr from_parcel(Parcel parcel);
  /// Returns the bucket if that has filled it.
  std::optional<Buckets::iterator> sort(Change&& change);
  RequestPtr from_bucket(Buckets::iterator bucket);

  Job& job_;
  Reject reject_;
  std::deque<Parcel> first_;
  std::deque<Shipment> shipments_;
  size_t next_loose_ = 0;  ///< In the first of them.
  size_t next_parcel_ = 0;
  size_t unsorted_ = 0;
  Buckets buckets_;  ///< Oldest first.
  std::unordered_map<std::string, Buckets::iterator> by_name_;
  std::string name_;
  size_t held_bytes_ = 0;
};

}  // namespace settle
