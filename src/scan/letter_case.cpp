#include "scan/letter_case.h"

#include <algorithm>

#include "base/strings.h"
#include "queue/booking.h"

namespace settle {
namespace {

bool has_letters(std::string_view key) {
  return std::ranges::any_of(split(key, '\t'), [](std::string_view part) {
    return std::ranges::any_of(part.substr(part.find('=') + 1), [](unsigned char byte) { return byte >= 'A'; });
  });
}

}  // namespace

LetterCaseCheck::LetterCaseCheck(Records& records) : records_(records) {
  if (records.policy.mode != Mode::mirror) return;
  find_deletes();
  if (!deletes_.empty()) find_twins();
  std::erase_if(deletes_, [](const Delete& one) { return one.has_twin == one.held; });
}

void LetterCaseCheck::find_deletes() {
  const auto consider = [&](const std::vector<OpenChange>& page) {
    for (const OpenChange& change : page) {
      if (change.latest.op != Op::remove || change.progress.value().approved) continue;
      const std::string key = records_.key_of(change);
      const bool held = change.progress.value().guard == Guard::letter_case;
      if (has_letters(key) && (held || change.state() != State::held))
        deletes_.push_back({digest_of(fold_case(key)), change.latest.id, held});
    }
    return true;
  };
  const bool any_held =
      std::ranges::count(records_.ledger.tally(records_.id).groups, Guard::letter_case, &OpenGroup::guard) > 0;
  any_held ? records_.for_each_open(consider) : records_.for_each_early(consider);
  std::ranges::sort(deletes_, {}, &Delete::folded_key);
}

void LetterCaseCheck::find_twins() {
  Fingerprints page;
  std::string after;
  for (bool more = true; more;) {
    more = records_.ledger.fingerprints(records_.id, after, page);
    for (size_t index = 0; index < page.size(); ++index) {
      if (!page.seen(index)) continue;
      const Digest folded = digest_of(fold_case(page.key(index)));
      auto twin = std::ranges::lower_bound(deletes_, folded, {}, &Delete::folded_key);
      for (; twin != deletes_.end() && twin->folded_key == folded; ++twin) twin->has_twin = true;
    }
    if (more) after = page.key(page.size() - 1);
  }
}

void LetterCaseCheck::apply(Write& write, Time now) {
  Booking booking(write, records_, now);
  for (const Delete& one : deletes_) {
    // There is no such change if an answer has closed it in the meantime.
    for (OpenChange& change : write.open_changes({one.id, one.id}, 1)) booking.apply(change, TwinChecked{one.has_twin});
  }
  booking.flush();
}

}  // namespace settle
