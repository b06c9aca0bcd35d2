#include "answers/version_finder.h"

#include <algorithm>

namespace settle {

std::vector<IdRange> VersionFinder::read_ahead(std::span<const Answer> answers) {
  std::vector<IdRange> ranges;
  std::vector<const Answer*> by_key;
  for (const Answer& answer : answers) {
    if (const ChangeId id = number_in_name(answer.id); is_ours(id)) extend(ranges, id);
    if (answer.id.empty() && answer.problem.empty()) by_key.push_back(&answer);
  }
  if (!ranges.empty()) by_key.clear();  // An answer by id might alter what was read by key.
  read_ahead_ = pasts_of(by_key);
  for (const auto& [key, versions] : read_ahead_.versions) {
    if (!versions.empty()) extend(ranges, versions.back().version.id);
  }
  return ranges;
}

ChangeId VersionFinder::by_id(const std::string& name) {
  const ChangeId id = number_in_name(name);
  if (!is_ours(id)) return 0;
  if (!last_set_ || !last_set_->ids.contains(id)) last_set_ = records_.ledger.change_set(id);
  return last_set_ && last_set_->ids.contains(id) && unique_name(last_set_->nonce, id) == name ? id : 0;
}

/// Reads the record that each answer names: by its key as it is written, or else by its key as a number. It may stop
/// early, to bound its memory.
VersionFinder::Pasts VersionFinder::pasts_of(const std::vector<const Answer*>& answers) {
  constexpr int64_t most_versions = 20'000;
  std::vector<std::string> keys;
  for (const Answer* answer : answers) keys.insert(keys.end(), {answer->key, answer->numeric_key});
  std::vector<Entry> both = records_.load(std::move(keys));
  std::vector<Entry> entries;
  for (int64_t versions = 0; 2 * entries.size() < both.size() && versions < most_versions;
       versions += entries.back().latest.number) {
    const size_t as_written = 2 * entries.size();
    entries.push_back(std::move(both[both[as_written].known() ? as_written : as_written + 1]));
  }
  Pasts pasts;
  std::vector<ChangeId> ids;
  auto answer = answers.begin();
  for (std::vector<PastVersion>& versions : records_.ledger.versions(records_.id, entries)) {
    for (const PastVersion& past : versions) ids.push_back(past.version.id);
    pasts.versions.emplace((*answer++)->numeric_key, std::move(versions));
  }
  pasts.history_of = records_.ledger.histories(std::move(ids));
  return pasts;
}

/// Whether this client has answered the version with this history. Nothing, if it was never given that version.
std::optional<bool> VersionFinder::has_answered(const std::vector<HistoryLine>& history) const {
  std::optional<bool> answered;
  for (const HistoryLine& line : history) {
    const bool own = line.is_request() || who_.is_person || line.who == who_.name;
    const bool ends = line.is(Outcome::acknowledged) || line.is(Outcome::refused);
    if (own && (ends || line.is_delivery())) answered = ends;
  }
  return answered;
}

/// An answer with a version's number means that version. Otherwise it means the oldest version that the client was
/// given since the last one that it answered; or, if there is none, that last one.
ChangeId VersionFinder::by_key(const Answer& answer) {
  std::optional<Pasts> own;
  Pasts& pasts = read_ahead_.versions.contains(answer.numeric_key) ? read_ahead_ : own.emplace(pasts_of({&answer}));
  std::vector<PastVersion> versions = std::move(pasts.versions.extract(answer.numeric_key).mapped());
  const auto is_from_this_list = [&](const HistoryLine& line) { return line.at < now_ && line.mark == who_.mark; };
  for (const PastVersion& past : answer.version || who_.mark.empty() ? std::span<PastVersion>() : versions) {
    if (std::ranges::any_of(pasts.history_of(past.version.id), is_from_this_list)) return past.version.id;
  }
  ChangeId chosen = 0;
  for (; !versions.empty(); versions.pop_back()) {
    const Version& version = versions.back().version;
    if (answer.version == version.number && version.op != Op::none) return version.id;
    const auto answered = answer.version ? std::nullopt : has_answered(pasts.history_of(version.id));
    if (answered == true) return chosen != 0 ? chosen : version.id;
    if (answered == false) chosen = version.id;
  }
  return chosen;
}

}  // namespace settle
