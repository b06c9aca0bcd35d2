#pragma once

#include "config/definitions.h"
#include "model/request.h"

namespace settle {

/// Gives an operation's place in `reconciler.ops()`. Throws Unfit for one that the mode no longer has.
inline size_t index_of(const Reconciler& reconciler, Op op) {
  const auto index = static_cast<size_t>(op);
  if (index >= reconciler.ops().size()) throw Unfit("it is a delete, and `mode` is no longer \"mirror\"");
  return index;
}

}  // namespace settle
