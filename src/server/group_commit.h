#pragma once

#include <condition_variable>
#include <exception>
#include <mutex>

#include "ledger/ledger.h"

namespace settle {

/// Lets the calls that arrive during one commit share the next, so that they share its wait for the disk.
class GroupCommit {
 public:
  /// `undo` forgets whatever work has noted outside the ledger, after a rollback.
  GroupCommit(Ledger& ledger, std::function<void()> undo) : ledger_(ledger), undo_(std::move(undo)) {}

  /// Returns once what `work` wrote is durable, or throws what it threw. Work is done one at a time, on any
  /// caller's thread, and again if another in its group fails.
  void run(const std::function<void(Write&)>& work);

 private:
  struct Task {
    const std::function<void(Write&)>& work;
    std::exception_ptr failure;
    bool done = false;
  };
  void commit(std::vector<Task*> group);

  Ledger& ledger_;
  std::function<void()> undo_;
  std::mutex mutex_;
  std::condition_variable committed_;
  std::vector<Task*> waiting_;
  bool committing_ = false;
};

}  // namespace settle
