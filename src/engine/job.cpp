#include "engine/job.h"

#include "engine/pace.h"

namespace settle {
namespace {

class LedgerPace final : public SharedPace {
 public:
  explicit LedgerPace(Job& job) : job_(job) {}

  std::optional<Time> paused_until(const Connection& connection) override {
    return Pace(job_, connection).paused_until();
  }

  bool try_leave(const Connection& connection, const Request& request) override {
    if (!job_.held_lock) return true;
    bool may_leave = false;
    job_.ledger.transact([&] {
      Pace pace(job_, connection);
      std::optional<Time> next;
      may_leave = pace.allow(1, next) == 1;
      if (may_leave) pace.count(request);
    });
    return may_leave;
  }

  void note(const Connection& connection, const Request& answered) override {
    if (job_.held_lock) job_.ledger.transact([&] { Pace(job_, connection).note(answered); });
  }

 private:
  Job& job_;
};

}  // namespace

ReadContext read_context_of(Job& job) { return {job.env, job.definition.name, std::make_shared<LedgerPace>(job)}; }

RecordHistory history_of(Job& job) {
  return {job.ledger.longest_key(), [&job](std::string key) {
            const ChangeId base = load_entries(job.ledger, job.state.id, {std::move(key)}).front().standing().base;
            return base == 0 ? "" : job.payloads.payload(base).record.json();
          }};
}

bool Job::lock(Right right) {
  if (state.id == 0) {
    ledger.enrol(definition.name);
    state = ledger.reconciler(definition.name);
  }
  held_lock = ledger.try_lock(state.id, right);
  abandoned = {};
  if (held_lock) state = ledger.reconciler(definition.name);
  return held_lock != nullptr;
}

std::unique_ptr<LedgerLock> Job::lock_scan(bool wait) {
  std::unique_ptr<LedgerLock> taken;
  for (; !(taken = ledger.try_lock(state.id, Right::scan)) && wait; env.clock.sleep(5ms)) {
    if (env.stop()) throw Error(Fault::unavailable, "stopped while another run was scanning");
  }
  if (taken && ledger.is_shared()) state = ledger.reconciler(definition.name);
  return taken;
}

void Job::keep_address() {
  if (state.address.empty()) ledger.set_address(state.id, state.address = address);
}

void for_each_open(Ledger& ledger, ReconcilerId id, const OpenPage& visit, const std::function<bool()>& go_on) {
  constexpr size_t page_size = 1000;
  for (IdRange rest = ledger.tally(id).span; rest.last != 0 && (!go_on || go_on());) {
    std::vector<OpenChange> page = ledger.open_changes(rest, page_size);
    if (page.empty()) return;
    rest.first = page.back().latest.id + 1;
    visit(page);
  }
}

int64_t count_early(Ledger& ledger, ReconcilerId id, int64_t most) {
  int64_t count = 0;
  for (QueuePosition after; count < most;) {
    const auto page = ledger.queued(id, true, after, IdRange::of(id).last, static_cast<size_t>(most - count));
    if (page.empty()) break;
    count += std::ssize(page);
    after = {page.back().progress.value().turn, page.back().latest.id};
  }
  return count;
}

std::vector<std::optional<OpenChange>> open_members(Ledger& ledger, std::span<const IdRange> ids) {
  std::vector<std::optional<OpenChange>> members;
  std::vector<OpenChange> open = ledger.open_changes(ids);
  auto next = open.begin();
  for (const IdRange& range : ids) {
    for (ChangeId id = range.first; id <= range.last; ++id) {
      auto& member = members.emplace_back();
      if (next != open.end() && next->latest.id == id) {
        member = std::move(*next++);
      } else if (const ChangeId later = ledger.successor(id); later != 0) {
        std::vector<OpenChange> found = ledger.open_changes({later, later}, 1);
        if (!found.empty()) member = std::move(found.front());
      }
    }
  }
  return members;
}

std::vector<Entry> load_entries(Ledger& ledger, ReconcilerId id, std::vector<std::string> keys) {
  std::vector<Entry> entries(keys.size());
  std::vector<Entry*> pointers;
  for (Entry& entry : entries) {
    entry.key = std::move(keys[pointers.size()]);
    pointers.push_back(&entry);
  }
  if (!entries.empty()) ledger.load(id, pointers);
  return entries;
}

}  // namespace settle
