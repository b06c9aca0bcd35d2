#pragma once

#include <array>
#include <string>
#include <string_view>

namespace settle {

/// What one request showed about one record. A connector reads this from the reply, and model/lifecycle/ decides what
/// follows from it.
enum class Outcome {
  acknowledged,
  accepted,  ///< The remote has the request, and will acknowledge it later.
  refused,
  retry,        ///< The remote turned the request away for now.
  conflict,     ///< A 409. In reply to a repeat, it means that the first request is still running.
  in_doubt,     ///< The remote may have applied the request.
  unconfirmed,  ///< The same, but the reply claimed success, so asking again at once would not help.
  pause,        ///< The remote as a whole is away, throttling, or refusing us.
  halve,        ///< The batch was refused whole, and nothing of it was applied.
  singly,       ///< The batch was refused, and part of it may have been applied.
  absent,       ///< A probe found that the change was not applied. For a delete, the record is still there.
};
constexpr auto spellings(Outcome /*tag*/) {
  return std::to_array<std::string_view>({"acknowledged", "accepted", "refused", "retry", "conflict", "in_doubt",
                                          "unconfirmed", "pause", "halve", "singly", "absent"});
}

struct Verdict {
  Outcome outcome = Outcome::in_doubt;
  std::string detail;  ///< For people: the remote's own words, if it gave any.
  std::string remote_id;
  /// The remote answered a delete with "no such record". `outcome` says what follows if that is not to be believed.
  bool not_found = false;

  bool operator==(const Verdict&) const = default;
};

/// Which of a definition's rules judged a reply. A ledger of format 1 did not record that, so it may be `unknown`.
enum class Rule { unknown, ack, results, batch_ack };
constexpr auto spellings(Rule /*tag*/) {
  return std::to_array<std::string_view>({"unknown", "ack", "results", "batch_ack"});
}

}  // namespace settle
