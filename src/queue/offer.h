#pragma once

#include "config/project.h"
#include "ledger/ledger.h"

// Leases changes to a consumer that pulls.
namespace settle {

/// Where one client's pulls of one reconciler take up each part of the queue, so that a page does not cost more for all
/// that lies before it. Bookmarks are true only if the offers that moved them were committed.
struct Bookmarks {
  struct Mark {
    QueuePosition at;
    /// Where to go back to, for changes that may have been released there since.
    std::optional<QueuePosition> rewind;
    int64_t passed_over = 0;  ///< How many changes lie between `rewind` and `at`.
    Duration since{};
  };
  std::array<Mark, 5> marks;
  Duration since{};
};

struct Pull {
  const Reconciler& reconciler;
  const ReconcilerState& state;  ///< As read in this transaction.
  std::string address;
  const Client& client;
  size_t limit = 0;
  /// Puts a change on the page, or returns false if the page is full. Throws Unfit.
  std::function<bool(const Change&)> add;
};

struct Offer {
  int64_t records = 0;
  bool more = false;
  int64_t leased = 0;  ///< How many other records were offered in this scope, and are still unanswered.
  std::optional<Time> scanned_at;
};

/// Leases up to `pull.limit` changes to the client: deletes first, and then the least recently offered.
Offer offer(Write& write, const Project& project, Clock& clock, const Pull& pull, Bookmarks& bookmarks);

}  // namespace settle
