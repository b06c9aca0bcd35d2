#pragma once

#include "base/secrets.h"
#include "connectors/http/results.h"
#include "connectors/http/settings.h"

namespace settle {

/// Reads the verdicts in a reply, by one operation's rules and else by the default table.
class Rules {
 public:
  Rules(const Reconciler& reconciler, Op op, ReplyScope& scope, const Secrets& secrets);

  void check_fields(const Shape& shape) const;
  /// Throws if a rule that reads the body would accept one that says nothing.
  void check_strictness();
  [[nodiscard]] bool uses_op() const;
  void judge(Request& request);

 private:
  Verdict unacknowledged(const Request& request, std::string_view silence);
  [[nodiscard]] Outcome by_default(const Request& request) const;

  const HttpSend& send_;
  DoubtPolicy in_doubt_;
  ReplyScope& scope_;
  const Secrets& secrets_;
  Expression ack_;  ///< It holds `batch_ack` if there is no `ack`.
  Results results_;
  Expression remote_id_;
  Expression error_;
  Expression otherwise_;
};

/// Reads the reply to a probe.
class ProbeRules {
 public:
  /// What the probe's request asks after.
  enum class Subject { record, record_or_task, version };

  ProbeRules(const Reconciler& reconciler, Subject subject, ReplyScope& scope, const Secrets& secrets);

  void check_fields(const Shape& shape) const;
  void check_strictness();
  void judge(Request& request);

 private:
  Verdict about_put(const Request& request, bool there, bool absent);
  Verdict about_delete(const Reply& reply, bool there, bool absent);
  [[nodiscard]] Verdict settles_nothing(const Reply& reply) const;

  ReplyScope& scope_;
  const Secrets& secrets_;
  Expression ack_;
  Expression absent_;
  Expression delete_ack_;
  Expression remote_id_;
  Subject subject_;
  bool tells_versions_apart_;
  bool overlooks_parents_id_;
  bool absent_may_mean_different_;  ///< Then `absent` does not show that a delete was applied.
};

/// The wait that a reply's Retry-After asks for. None if it has none, or nonsense.
std::optional<Duration> retry_after(const Reply& reply, Time now);

}  // namespace settle
