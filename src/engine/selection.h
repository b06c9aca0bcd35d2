#pragma once

#include "engine/job.h"

namespace settle {

/// Which records a person means. All of it must hold; with none of it, every record.
struct Selection {
  std::vector<std::string> key_values;  ///< Whole keys one after another, each in the order of `key`.
  std::string state;
  std::string where;

  [[nodiscard]] bool is_everything() const { return key_values.empty() && state.empty() && where.empty(); }
};

/// One of the open states, or acknowledged, deleted, withdrawn or skipped. `hold` is the reconciler's.
std::string_view state_of(const Entry& entry, Guard hold);
/// Why it is open, or empty.
std::string cause_of(const Entry& entry, const ReconcilerState& reconciler);
/// The content that stands for the record: what is to be sent, or else what the remote holds.
ChangeId content_of(const Entry& entry);

struct Selected {
  int64_t matched = 0;
  std::vector<std::string> unknown_keys;
};

/// Gives the selected records a page at a time, until `visit` returns false. `visit` may write.
Selected select(Job& job, const Selection& selection, bool only_open,
                const std::function<bool(std::vector<Entry>&)>& visit);

}  // namespace settle
