#pragma once

#include <map>

#include "interfaces/environment.h"
#include "queue/offer.h"
#include "server/call.h"
#include "server/group_commit.h"

namespace settle {

/// Handles the calls that write the ledger, once the client is known to be allowed. Any thread may call it. Each throws
/// Error, or a Response for what the client got wrong.
class ClientCalls {
 public:
  static constexpr size_t usual_page = 100;
  static constexpr size_t largest_page = 10'000;

  explicit ClientCalls(Ledger& ledger) : commits_(ledger, [this] { bookmarks_.clear(); }) {}

  Response pull(const Environment& env, const Reconciler& reconciler, const Client& client, const Call& call);
  Response ack(const Environment& env, const Reconciler& reconciler, const Client& client, const Call& call);
  Response upload(const Environment& env, const Connection& inbox, const Client& client, const Call& call);

 private:
  GroupCommit commits_;
  std::map<std::pair<ReconcilerId, std::string>, Bookmarks> bookmarks_;  ///< By scope. Only for work in `commits_`.
};

}  // namespace settle
