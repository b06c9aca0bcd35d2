#include "run/prune.h"

#include <algorithm>
#include <unordered_set>

#include "base/strings.h"

namespace settle {
namespace {

constexpr int64_t least_at_once = 1000;
constexpr int64_t most_events_at_once = 20'000;
constexpr size_t pages_at_once = 32;

struct OpenedPage {
  ChangeId first = 0;
  std::string text;
};

/// The content that these keys' records and remaining versions carry.
std::unordered_set<ChangeId> prune_keys(Write& write, Records& records, std::vector<std::string> keys, ChangeId last) {
  std::ranges::sort(keys);
  keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
  const std::vector<ChangeId> of_versions = write.prune_versions(records.id, keys, last);
  std::unordered_set<ChangeId> needed(of_versions.begin(), of_versions.end());
  std::vector<std::string> forgotten;
  for (const Entry& entry : records.load(std::move(keys))) {
    // A row that had no key was never sent, and cannot come back as the same record.
    if (is_keyless(entry.key) && !entry.open && !entry.seen && entry.latest.id <= last) {
      forgotten.push_back(entry.key);
      continue;
    }
    const Progress progress = entry.progress.value_or(Progress{});
    needed.insert({entry.latest.content, entry.before.acknowledged, entry.before.doubt, progress.doubt,
                   progress.prior.value_or(Version{}).content, entry.late.value_or(LateRequest{}).content});
  }
  write.drop_records(records.id, forgotten);
  return needed;
}

/// Goes on through the payloads from `through` up to `last`. Returns how many lines it looked at, or 0 at the end.
int64_t prune_payloads(Write& write, Records& records, ChangeId& through, ChangeId last) {
  const ChangeId from = std::max(through, IdRange::of(records.id).first) + 1;
  std::vector<OpenedPage> pages;
  std::vector<std::string> keys;
  for (const PayloadPage& page : write.payloads_in({from, last}, pages_at_once)) {
    for (const std::string_view line : split(pages.emplace_back(OpenedPage{page.first, unpack(page)}).text, '\n')) {
      if (!line.empty()) keys.emplace_back(key_in_line(line));
    }
  }
  const int64_t looked_at = std::ssize(keys);
  const std::unordered_set<ChangeId> needed = prune_keys(write, records, std::move(keys), last);
  through = 0;
  for (const auto& [first, text] : pages) {
    std::string kept;
    for (ChangeId id = first; const std::string_view line : split(text, '\n'))
      kept.append(needed.contains(through = id++) ? line : "") += '\n';
    kept.erase(kept.find_last_not_of('\n') + 1);
    if (kept.empty()) write.drop_payloads(first);
    if (!kept.empty() && kept.size() < text.size()) write.add_payloads(pack(first, kept));
  }
  const auto begun = write.change_set(from);
  write.prune_change_sets({begun ? begun->ids.first : from, pages.empty() ? last : through});
  return looked_at;
}

}  // namespace

void prune(const Environment& env, Records& records, ReconcilerState& state, int64_t work,
           const std::function<std::unique_ptr<LedgerLock>()>& lock_scan) {
  const Duration keep = env.project.upkeep().keep_history;
  const Time now = env.clock.now();
  if (work == 0 && state.pruned_at && std::chrono::abs(now - *state.pruned_at) < std::min<Duration>(keep, 1h)) return;
  const ChangeId last = env.ledger.last_change_before(records.id, now - keep);
  const auto scanning = last == 0 ? nullptr : lock_scan();
  if (!scanning) return;
  state.pruned_at = now;
  int64_t events = least_at_once + 4 * work;
  for (int64_t lines = events; (events > 0 || lines > 0) && !env.stop();) {
    env.ledger.write([&](Write& write) {
      const int64_t most = std::min(events, most_events_at_once);
      events = most > 0 && write.prune_events(records.id, now - keep, last, most) > 0 ? events - most : 0;
      const ChangeId saved = write.earliest_saved_change(records.id);
      const int64_t looked_at = lines > 0 ? prune_payloads(write, records, state.pruned_through,
                                                           saved != 0 ? std::min(last, saved - 1) : last)
                                          : 0;
      lines = looked_at > 0 ? lines - looked_at : 0;
      write.save(state);
    });
  }
}

void prune_uploads(const Environment& env) {
  constexpr int64_t at_once = 20;
  const Time before = env.clock.now() - env.project.upkeep().keep_history;
  for (const auto& [inbox, connection] : env.project.connections()) {
    const std::string& name = inbox;
    const auto oldest = connection.traits.takes_uploads ? env.ledger.upload_after(name, 0) : std::nullopt;
    for (bool more = oldest && oldest->received_at < before; more && !env.stop();)
      env.ledger.write([&](Write& write) { more = write.prune_uploads(name, before, at_once) == at_once; });
  }
}

}  // namespace settle
