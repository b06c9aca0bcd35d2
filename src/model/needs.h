#pragma once

#include <string>

#include "model/change.h"

// The rules between parents and children. An order is the child of the customer that its `[needs]` names: the order
// goes after the customer has arrived, and the customer is deleted after the order has left.
namespace settle {

/// Another record that keeps a change from being sent.
struct Obstacle {
  std::string cause;
  std::string record;         ///< The key of the other record.
  bool needs_person = false;  ///< Runs alone will never remove the obstacle.
};

enum class Readiness {
  ready,
  later,  ///< Runs will get there, or else the other record already calls for a person.
  never,  ///< Nothing will change until a person mends the source.
};

/// Whether a parent is ready for a child that points to it. `child_is_repeated`: the child's request was perhaps
/// applied already. The parent's delete waits for such a child, so the child must not wait for the delete.
Readiness parent_readiness(const Entry& parent, bool child_is_repeated);

/// Whether a child is out of the way of its parent's delete. `content` is a payload of the child that points to that
/// parent, and `latest_points_there` says whether the child's latest version does so too.
Readiness child_readiness(const Entry& child, ChangeId content, bool latest_points_there);

}  // namespace settle
