#pragma once

#include <functional>
#include <span>
#include <vector>

#include "model/request.h"
#include "model/saved_rows.h"

namespace settle {

/// The optional part of a transport that can put back what its requests overwrote.
class Undoer {
 public:
  using Save = std::function<void(const SavedRows&)>;

  /// From now on the transport calls `save`, on any thread, before it commits a request that overwrote rows. If
  /// `save` throws Error, the transport commits nothing.
  virtual void save_with(const Save& save) = 0;
  /// Puts back each saved row that still holds what was written, in one transaction. Unless `apply` is set, it only
  /// says what it would do. `written` has the record that was written over each row. Throws Error.
  virtual std::vector<Restoration> restore(const SavedRows& saved, std::span<const Payload> written, bool apply) = 0;

 protected:
  virtual ~Undoer() = default;
};

}  // namespace settle
