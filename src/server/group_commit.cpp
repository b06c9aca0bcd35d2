#include "server/group_commit.h"

#include <utility>

namespace settle {

void GroupCommit::run(const std::function<void(Write&)>& work) {
  Task task{work};
  std::unique_lock lock(mutex_);
  waiting_.push_back(&task);
  committed_.wait(lock, [&] { return task.done || !committing_; });
  if (!task.done) {
    const std::vector<Task*> group = std::exchange(waiting_, {});
    committing_ = true;
    lock.unlock();
    commit(group);
    lock.lock();
    committing_ = false;
    for (Task* member : group) member->done = true;
    committed_.notify_all();
  }
  if (task.failure) std::rethrow_exception(task.failure);
}

void GroupCommit::commit(std::vector<Task*> group) {
  while (!group.empty()) {
    Task* at_fault = nullptr;
    try {
      return ledger_.write([&](Write& write) {
        for (Task* task : group) (at_fault = task)->work(write);
        at_fault = nullptr;
      });
    } catch (...) {
      undo_();
      std::erase_if(group, [&](Task* task) {
        if (at_fault == nullptr || task == at_fault) task->failure = std::current_exception();
        return task->failure != nullptr;
      });
    }
  }
}

}  // namespace settle
