#include "model/needs.h"

namespace settle {

Readiness parent_readiness(const Entry& parent, bool child_is_repeated) {
  const bool there = parent.at_remote().acknowledged != 0;
  if (!parent.open) return there ? Readiness::ready : Readiness::never;
  if (there && child_is_repeated) return Readiness::ready;
  if (parent.latest.op == Op::remove) return parent.state() == State::held ? Readiness::later : Readiness::never;
  // A parent whose delete is in doubt may be gone, and may come back under another remote id.
  return there && parent.sending().op != Op::remove ? Readiness::ready : Readiness::later;
}

Readiness child_readiness(const Entry& child, ChangeId content, bool latest_points_there) {
  const RemoteState remote = child.at_remote();
  const bool is_to_be_sent = child.open && is_put(child.latest.op) && content == child.latest.content;
  const bool may_be_there =
      content == remote.acknowledged || content == remote.doubt || (child.open && content == child.before.doubt);
  if (!is_to_be_sent && !may_be_there) return Readiness::ready;
  const bool is_moving_away = child.open && (child.latest.op == Op::remove || !latest_points_there);
  return is_moving_away ? Readiness::later : Readiness::never;
}

}  // namespace settle
