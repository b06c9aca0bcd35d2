#pragma once

#include "model/request.h"

namespace settle {

/// Changes that must go together in one request, with no others: a repeat, part of a refused batch, or a probe.
struct FixedBatch {
  std::vector<Change> members;
  bool probe = false;
  /// The key of the request that this repeats. It is kept if the request's bytes still have `digest`.
  std::string idempotency_key;
  Digest digest = 0;
  size_t after = 0;  ///< How many of its page's loose changes come before it in the queue.
};

/// The next part of the queue, ready to be sent.
struct Page {
  std::vector<Change> loose;  ///< These may be batched in any way.
  std::vector<FixedBatch> batches;
};

}  // namespace settle
