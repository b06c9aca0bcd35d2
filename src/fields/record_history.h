#pragma once

#include <functional>
#include <string>

namespace settle {

/// The little that encoding a row needs from the ledger.
struct RecordHistory {
  size_t longest_key = 0;  ///< The ledger cannot hold a key of more bytes than this.
  /// Gives the last acknowledged record with this key as JSON, or nothing if there is none.
  std::function<std::string(std::string key)> last_acknowledged;
};

}  // namespace settle
