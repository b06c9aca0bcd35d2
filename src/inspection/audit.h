#pragma once

#include <map>

#include "inspection/audit_side.h"

namespace settle {

enum class Match { matched, different, missing, extra, ambiguous };
constexpr auto spellings(Match /*tag*/) {
  return std::to_array<std::string_view>({"matched", "different", "missing", "extra", "ambiguous"});
}
inline constexpr std::array all_matches{Match::matched, Match::different, Match::missing, Match::extra,
                                        Match::ambiguous};

/// One desired record, or one that only the remote has.
struct Finding {
  Match match = Match::matched;
  const AuditSide::Row* desired = nullptr;
  std::span<const AuditSide::Row> actual;
  std::vector<std::string> fields;  ///< Those that differ.
  std::string why;                  ///< It is ambiguous.
};

/// desired = matched + different + missing + ambiguous, and actual = matched + different + extra + ambiguous_actual.
struct AuditTotals {
  std::array<int64_t, all_matches.size()> matches{};
  int64_t desired = 0;
  int64_t actual = 0;
  int64_t ambiguous_actual = 0;
  int64_t found_as_spelled = 0;  ///< Of the matched and different, those that need no `normalize`.
  std::map<std::string, int64_t> fields;

  int64_t operator[](Match match) const { return matches.at(static_cast<size_t>(match)); }
  [[nodiscard]] int64_t found() const { return (*this)[Match::matched] + (*this)[Match::different]; }
  [[nodiscard]] bool all_match() const { return (*this)[Match::matched] == std::max(desired, actual); }
};

/// Compares desired state with what the remote really holds, in bounded memory. It writes nothing.
class Audit {
 public:
  /// Compiles both queries. Throws Error.
  Audit(const ReadContext& context, const Reconciler& reconciler, const RecordHistory& history);

  /// Reads both sides whole, and only then gives each finding, in the order of the keys. Throws Error.
  /// `acknowledged` is about how many records the ledger says that the remote holds. If there are many and the remote
  /// lists none, the listing is not believed.
  AuditTotals run(int64_t acknowledged, const std::function<void(const Finding&)>& visit);

  [[nodiscard]] const Reconciler& reconciler() const { return reconciler_; }
  [[nodiscard]] const Shape& compared() const { return compared_; }
  /// The record's fields that the remote does not list.
  [[nodiscard]] std::vector<std::string> not_compared() const;

  AuditSide& desired() { return desired_; }
  AuditSide& actual() { return actual_; }

 private:
  void judge(std::vector<AuditSide::Row>& ours, std::span<const AuditSide::Row> theirs,
             const std::function<void(const Finding&)>& visit);
  std::vector<std::string> differing(const AuditSide::Row& ours, const AuditSide::Row& theirs);

  const Reconciler& reconciler_;
  Reconciler listing_;  ///< The remote's rows, as if they were desired.
  AuditSide desired_;
  AuditSide actual_;
  Shape compared_;
};

}  // namespace settle
