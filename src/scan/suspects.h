#pragma once

#include <map>

#include "interfaces/source.h"
#include "queue/records.h"
#include "scan/sorted_rows.h"

namespace settle {

/// The keys that an incremental scan reads again by key. That way a record goes out in its newest form, and a second
/// row with its key is seen.
class Suspects {
 public:
  explicit Suspects(Records& records) : records_(records) {}

  /// Adds every open record. If there are too many, it adds only those that would be sent first, and returns their
  /// keys.
  std::optional<std::vector<std::string>> add_open(Time now);
  /// Adds the keys that the source says may have changed.
  void add_named(const std::vector<KeyValues>& named, const KeyFormat& format);
  /// Takes over the keys of rows that would update or delete a record, and passes the other rows on to `sorted`.
  void sift(const std::vector<EncodedRow>& rows, SortedRows& sorted);

  [[nodiscard]] std::vector<KeyValues> values(const KeyFormat& format) const;
  /// Notes that a key was read, and returns whether it was asked for.
  bool found(const std::string& key);
  /// Whether a key that should be in the source was not read.
  [[nodiscard]] bool any_missed() const;

 private:
  void add(std::vector<std::string> keys);
  std::vector<std::string> keys_of(const std::vector<OpenChange>& changes);

  Records& records_;
  std::map<std::string, bool> expected_;  ///< True while the key should be in the source and has not been read.
};

}  // namespace settle
