#pragma once

#include "queue/records.h"

// Small parts of a long queue. They let a run find out whether a remote works without going through all of its backlog.
namespace settle {

/// The most changes that `spread_over_queue` gives.
constexpr int64_t sample_size = 5;

/// A few changes that are due, spread over the whole queue. None was tried after the request `pass_start`.
std::vector<OpenChange> spread_over_queue(Records& records, Time now, RequestId pass_start);

struct QueueHead {
  std::vector<OpenChange> changes;
  bool is_everything = false;
};

/// The first changes that a run would send, and then a few from the rest. If the queue is short, all of it.
QueueHead head_of_queue(Records& records, Time now);

}  // namespace settle
