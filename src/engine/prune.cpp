#include "engine/prune.h"

#include <algorithm>
#include <unordered_set>

#include "base/strings.h"

namespace settle {
namespace {

constexpr int64_t least_step = 1000;
constexpr int64_t most_events_at_once = 20'000;
constexpr size_t pages_at_once = 32;

struct OpenedPage {
  ChangeId first = 0;
  std::string text;
};

/// The content that these keys' records and remaining versions carry.
std::unordered_set<ChangeId> prune_keys(Job& job, std::vector<std::string> keys, ChangeId last) {
  std::ranges::sort(keys);
  keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
  const std::vector<ChangeId> of_versions = job.ledger.prune_versions(job.state.id, keys, last);
  std::unordered_set<ChangeId> needed(of_versions.begin(), of_versions.end());
  std::vector<std::string> forgotten;
  for (const Entry& entry : load_entries(job.ledger, job.state.id, std::move(keys))) {
    // A row that had no key was never sent, and cannot come back as the same record.
    if (is_keyless(entry.key) && !entry.open && !entry.seen && entry.latest.id <= last) {
      forgotten.push_back(entry.key);
      continue;
    }
    const Progress progress = entry.progress.value_or(Progress{});
    needed.insert({entry.latest.content, entry.before.base, entry.before.doubt, progress.doubt,
                   progress.prior.value_or(Version{}).content});
  }
  job.ledger.drop_records(job.state.id, forgotten);
  return needed;
}

/// Goes on with the round of the payloads up to `last`. Returns how many lines it looked at, or 0 at the round's end.
int64_t prune_payloads(Job& job, ChangeId last) {
  ChangeId& through = job.state.pruned_through;
  const ChangeId from = std::max(through, IdRange::of(job.state.id).first) + 1;
  std::vector<OpenedPage> pages;
  std::vector<std::string> keys;
  for (const PayloadPage& page : job.ledger.payloads_in({from, last}, pages_at_once)) {
    for (const std::string_view line : split(pages.emplace_back(OpenedPage{page.first, unpack(page)}).text, '\n')) {
      if (!line.empty()) keys.emplace_back(key_in_line(line));
    }
  }
  const int64_t looked_at = std::ssize(keys);
  const std::unordered_set<ChangeId> needed = prune_keys(job, std::move(keys), last);
  through = 0;
  for (const auto& [first, text] : pages) {
    std::string kept;
    for (ChangeId id = first; const std::string_view line : split(text, '\n'))
      kept.append(needed.contains(through = id++) ? line : "") += '\n';
    kept.erase(kept.find_last_not_of('\n') + 1);
    if (kept.empty()) job.ledger.drop_payloads(first);
    if (!kept.empty() && kept.size() < text.size()) job.ledger.add_payloads(pack(first, kept));
  }
  const auto begun = job.ledger.change_set(from);
  job.ledger.prune_change_sets({begun ? begun->ids.first : from, pages.empty() ? last : through});
  return looked_at;
}

}  // namespace

void prune(Job& job, int64_t work) {
  const Duration keep = job.env.project.upkeep().keep_history;
  const Time now = job.now();
  if (work == 0 && job.state.pruned_at && std::chrono::abs(now - *job.state.pruned_at) < std::min<Duration>(keep, 1h))
    return;
  const ChangeId last = job.ledger.last_change_before(job.state.id, now - keep);
  const auto scanning = last == 0 ? nullptr : job.lock_scan(false);
  if (!scanning) return;
  job.state.pruned_at = now;
  int64_t events = least_step + 4 * work;
  for (int64_t lines = events; (events > 0 || lines > 0) && !job.env.stop();) {
    job.ledger.transact([&] {
      const int64_t most = std::min(events, most_events_at_once);
      events = most > 0 && job.ledger.prune_events(job.state.id, now - keep, last, most) > 0 ? events - most : 0;
      const ChangeId saved = job.ledger.earliest_saved_change(job.state.id);
      const int64_t looked_at = lines > 0 ? prune_payloads(job, saved != 0 ? std::min(last, saved - 1) : last) : 0;
      lines = looked_at > 0 ? lines - looked_at : 0;
      job.ledger.save(job.state);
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
      env.ledger.transact([&] { more = env.ledger.prune_uploads(name, before, at_once) == at_once; });
  }
}

}  // namespace settle
