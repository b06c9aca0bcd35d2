#pragma once

#include <set>

#include "support/model_remote.h"

namespace settle::test {

/// A request that is on its way, and what the remote will have made of it.
struct Exchange {
  std::string target;
  std::string idempotency_key;
  std::string body;
  std::vector<SentRecord> records;  ///< For a probe, one that has only its table, key and id.
  bool is_probe = false;
  int status = 0;             ///< Of the reply, or 0 if none comes.
  bool leaves_doubt = false;  ///< The reply does not say whether it was applied.
  bool all_applied = false;   ///< The reply says that every record was.
};

/// Watches the requests of all workers for the promises that can be seen on the wire: those about idempotency keys,
/// the order of versions, and that one request for each key is outstanding.
class TrafficChecks {
 public:
  TrafficChecks(Clock& clock, const ModelRemote& remote, History& history)
      : clock_(clock), remote_(remote), history_(history) {}

  /// Checks a request as it leaves, before the remote has seen it.
  void check(const Exchange& exchange);
  /// Notes a request once its reply is decided.
  void started(const Exchange& exchange);
  /// Notes that settle has the reply.
  void finished(const Exchange& exchange);
  /// Checks and notes a record that a consumer has pulled.
  void offered(const SentRecord& record);
  /// Notes that a callback or a probe has told settle what became of a version.
  void answered(const std::string& path, const std::string& id);

  /// Lets the next version of a record go at once, because a person has said so.
  void release(const std::string& path) { outstanding_.erase(path); }
  /// Does that for every record, after something that may rightly make settle stop waiting, such as a clock's jump.
  void release_all() { outstanding_.clear(); }
  /// A version that settle has withdrawn is no longer repeated, so a 409 no longer keeps it outstanding.
  void release_withdrawn(const std::function<bool(const SentRecord&)>& is_open);
  /// A run that crashed has lost the replies that it had not stored, and may have spent attempts on unsent requests.
  void crashed();
  /// Requests to the old address no longer count.
  void moved();

  int attempts = 0;  ///< The setting.

 private:
  struct Outstanding {
    SentRecord record;
    Duration until{};       ///< If it was accepted or pulled, when the wait for its answer ends.
    bool conflict = false;  ///< Its repeat got 409 while the remote was still working on it.
  };

  void check_idempotency_key(const Exchange& exchange);
  void check_turn(const SentRecord& record, bool pulled);

  Clock& clock_;
  const ModelRemote& remote_;
  History& history_;
  std::map<std::string, std::string> in_flight_;    ///< The `@id`, by path.
  std::map<std::string, Outstanding> outstanding_;  ///< By path.
  std::map<std::string, int64_t> newest_;           ///< The highest version sent, by path.
  std::map<std::string, int> sent_;                 ///< How many requests have carried each `@id`.
  std::set<std::string> answered_;
  int crashes_ = 0;
  std::map<std::string, std::string> contents_;  ///< The target and body, by idempotency key.
  std::map<std::string, std::string> doubted_;   ///< By `@id`, the key of its last request if that left it in doubt.
};

}  // namespace settle::test
