#include "inspection/damage.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "queue/records.h"

namespace settle {
namespace {

void check_payloads(Read& read, const ReconcilerState& state) {
  const Policy any_policy;
  Records records(read, state, any_policy);
  int64_t open = 0;
  std::vector<ChangeId> contents;
  records.for_each_entry([&](const std::vector<Entry>& page) {
    for (const Entry& entry : page) {
      contents.push_back(entry.latest.content);
      if (const ChangeId held = entry.at_remote().acknowledged; held != 0 && held != entry.latest.content)
        contents.push_back(held);
      open += entry.open ? 1 : 0;
    }
    return true;
  });
  // Payloads are stored in the order of their ids.
  std::ranges::sort(contents);
  for (const ChangeId content : contents) records.payloads.payload(content);
  if (open != read.tally(state.id).total) throw Error(Fault::usage, "an open change belongs to no record");
}

}  // namespace

std::vector<std::string> find_damage(Ledger& ledger) {
  std::vector<std::string> found;
  ledger.read([&](Read& read) {
    found = read.damage();
    for (const ReconcilerState& state : found.empty() ? read.reconcilers() : std::vector<ReconcilerState>()) {
      try {
        check_payloads(read, state);
      } catch (const Error& error) {
        if (error.fault() != Fault::usage) throw;
        found.push_back(fmt::format("{}: {}", state.name, error.what()));
      }
    }
  });
  return found;
}

}  // namespace settle
