#include "queue/samples.h"

#include <algorithm>

#include "queue/pass.h"

namespace settle {

std::vector<OpenChange> spread_over_queue(Records& records, Time now, RequestId pass_start) {
  constexpr int64_t looked_at = 200;
  const auto is_not_due = [&](const OpenChange& change) {
    const Action action = next(change, records.policy, {now}).action;
    return change.last_tried() > pass_start || change.state() == State::awaiting || action == Action::wait ||
           action == Action::stop;
  };
  const IdRange span = records.ledger.tally(records.id).span;
  std::vector<OpenChange> found;
  ChangeId below = span.last + 1;
  // It begins at the end, which is furthest from what has just failed.
  for (int64_t part = sample_size; part > 0; --part) {
    const ChangeId last = std::min(span.first + (span.last - span.first) * part / sample_size, below - 1);
    std::vector<OpenChange> near =
        records.ledger.open_changes({std::max(span.first, last - looked_at + 1), below - 1}, looked_at);
    std::erase_if(near, is_not_due);
    if (near.empty()) continue;
    std::ranges::reverse(near);
    below = found.emplace_back(*std::ranges::min_element(near, {}, &OpenChange::last_tried)).latest.id;
  }
  return found;
}

QueueHead head_of_queue(Records& records, Time now) {
  constexpr size_t head_size = 1000;
  const RequestId any_request = IdRange::of(records.id).last;
  std::vector<OpenChange> head;
  for (const PassRules::Part part : {PassRules::Part::early, PassRules::Part::rest}) {
    const PassRules rules{.part = part, .pass_start = any_request};
    QueueOrder order(records, rules);
    for (std::vector<OpenChange> page; head.size() < head_size && !(page = order.read(head_size)).empty();)
      std::ranges::move(page, std::back_inserter(head));
  }
  if (head.size() < head_size) return {std::move(head), true};
  head.resize(head_size);
  for (OpenChange& change : spread_over_queue(records, now, any_request)) {
    if (std::ranges::count(head, change.latest.id, [](const OpenChange& own) { return own.latest.id; }) == 0)
      head.push_back(std::move(change));
  }
  return {std::move(head), false};
}

}  // namespace settle
