#pragma once

#include <array>
#include <string>
#include <string_view>

namespace settle {

/// What one request showed about one record. Only `transition` decides what follows from it.
enum class Outcome {
  acknowledged,
  accepted,  ///< The acknowledgement comes later.
  refused,
  retry,        ///< Turned away for now.
  in_doubt,     ///< Perhaps applied.
  unconfirmed,  ///< Perhaps applied, by a reply that claimed success: asking again at once would not help.
  pause,        ///< The remote as a whole is away, throttling, or refusing us.
  halve,        ///< The batch was refused whole, and nothing of it was applied.
  singly,       ///< The batch was refused, and part of it may have been applied.
  absent,       ///< A probe found that it was not applied.
};
constexpr auto spellings(Outcome /*tag*/) {
  return std::to_array<std::string_view>({"acknowledged", "accepted", "refused", "retry", "in_doubt", "unconfirmed",
                                          "pause", "halve", "singly", "absent"});
}

struct Verdict {
  Outcome outcome = Outcome::in_doubt;
  std::string detail;  ///< For people: the remote's own words where it gave any.
  std::string remote_id;

  bool operator==(const Verdict&) const = default;
};

}  // namespace settle
