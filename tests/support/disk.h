#pragma once

#include <cstdint>
#include <random>

namespace settle::test {

/// While it lives, it is SQLite's default VFS, and the disk under any file named like ledger.db.
/// It counts each write, sync and truncation as a step. For one thread.
class Disk {
 public:
  enum class Trouble {
    one_error,   ///< That step fails, and later ones work.
    full,        ///< From that step on, no file can grow.
    power_loss,  ///< That step and all later ones fail, and `restart` loses what was not synced.
  };

  Disk();
  Disk(const Disk&) = delete;
  Disk& operator=(const Disk&) = delete;
  ~Disk();

  /// Counts from the next step, which is 1.
  void arrange(Trouble trouble, int64_t step);
  /// Whether the arranged trouble has begun.
  [[nodiscard]] bool struck() const;
  /// Whether all that was written to the write-ahead log is synced.
  [[nodiscard]] bool log_is_synced() const;
  /// Ends the trouble, once every connection is closed. With `luck`, some unsynced writes survive.
  void restart(std::mt19937_64* luck = nullptr);
};

}  // namespace settle::test
