#pragma once

#include "queue/status.h"

// What `status`, the page and the metrics all say.
namespace settle {

struct InboxStatus {
  std::string name;
  bool process = false;
  std::vector<Calls> callers;
};

struct Overview {
  Time now;
  std::vector<Status> reconcilers;
  std::vector<InboxStatus> inboxes;
};

/// With `names`, only those reconcilers and inboxes.
Overview overview_of(const Environment& env, std::span<const std::string> names = {});

/// One client's dealings with one reconciler.
struct Consumer {
  std::string name;
  Calls pulls{.calls = 0};
  Calls acks{.calls = 0};
  bool silent = false;  ///< It has pulled records, and has never answered, or not for a whole lease.

  /// In one line.
  [[nodiscard]] std::string doings(Time now) const;
};
std::vector<Consumer> consumers_of(const Status& status, Time now);
std::string doings_of(const Calls& uploads, Time now);

/// The state in a word or three, and how grave it is.
std::pair<std::string, Health> headline_of(const Status& status);
std::string_view words_for(Health health);
/// "3m ago".
std::string ago(Time then, Time now);

}  // namespace settle
