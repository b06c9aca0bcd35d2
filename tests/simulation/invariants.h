#pragma once

#include <span>

#include "simulation/source_edits.h"

// What must be true after a run. Each function notes what is not in the world's history. The invariants that hold at
// each request are checked by `TrafficChecks` and `World`.

namespace settle::test {

using Plan = std::map<std::string, std::vector<RequestView>>;

/// The remote holds what is desired for every key that settle does not list as open, and children point to their
/// parent's live id. It is called after a run during which no callback or edit came. It checks nothing while the remote
/// has writes or callbacks pending, or while settle has records to confirm.
void check_remote_is_right(World& world, const World::Run& run, const SourceEdits& edits);

/// The run sent what `plan --requests` had shown. `known_ids` are the `@id`s that existed when the plan was made. It
/// checks nothing if a reply was anything but an acknowledgement, since a plan cannot foresee what follows from that.
/// Returns whether there was a request to compare.
bool check_plan(World& world, const Plan& plan, const std::set<std::string>& known_ids, std::span<const Exchange> sent);

/// A run on a sound disk has scanned, has marked as many records as it says were acknowledged, and names a cause if it
/// asks for a person.
void check_report(World& world, const World::Run& run);

/// `settle status` counts the records that `settle list` shows, and `settle explain` works for each.
void check_views(World& world);

}  // namespace settle::test
