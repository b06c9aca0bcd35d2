// What follows from a scan: `compare`, `Scanned` and the guards. lifecycle_rig.h explains how to read a description.
// Each result begins with the reason that `compare` gave.

#include "unit/lifecycle_rig.h"

namespace settle::test::lifecycle {
namespace {

using enum Outcome;

TEST_CASE("every row that a scan can find, in every situation") {
  const std::vector<Row<char>> rows{
      {"unknown key", no_row, "unchanged: as before"},
      {"unknown key", 'A', "created: v1 create A waiting -> send; remote none"},
      {"unknown key", 'B', "created: v1 create B waiting -> send; remote none"},
      {{"unknown key", "new create", "create to retry", "out of attempts", "withdrawn create", "acknowledged delete"},
       bad_row,
       "invalid: bad row invalid -> stop; remote none"},

      // The remote holds nothing.
      {{"new create", "create to retry", "out of attempts"}, 'A', "unchanged: as before"},
      {{"new create", "create to retry", "out of attempts", "withdrawn create"},
       'B',
       "created: v2 create B waiting -> send; remote none"},
      {{"new create", "create to retry", "out of attempts"}, no_row, "withdrawn: v1 create A withdrawn; remote none"},
      {"withdrawn create", 'A', "created: v2 create A waiting -> send; remote none"},
      {{"withdrawn create", "acknowledged delete"}, no_row, "unchanged: as before"},
      {"acknowledged delete", 'A', "created: v3 create A waiting -> send; remote none"},
      {"acknowledged delete", 'B', "created: v3 create B waiting -> send; remote none"},

      // The remote holds A.
      {{"acknowledged create", "reverted update"}, 'A', "unchanged: as before"},
      {{"acknowledged create", "invalid row"}, 'B', "updated: v2 update B waiting -> send; remote A"},
      {{"acknowledged create", "invalid row"}, no_row, "removed: v2 delete waiting -> send; remote A"},
      {{"new update", "refused update", "held update"}, 'A', "reverted: v2 update B withdrawn; remote A"},
      {"skipped update", 'A', "unchanged: v2 update B withdrawn; remote A"},
      {{"new update", "refused update", "held update", "skipped update"}, 'B', "unchanged: as before"},
      {{"new update", "refused update", "held update", "skipped update", "reverted update"},
       no_row,
       "removed: v3 delete waiting -> send; remote A"},
      {{"new delete", "held delete", "blocked delete", "delete that got 404"},
       'A',
       "reverted: v2 delete withdrawn; remote A"},
      {{"new delete", "held delete", "delete that got 404", "reverted update"},
       'B',
       "updated: v3 update B waiting -> send; remote A"},
      {"blocked delete", 'B', "updated: v3 update B waiting -> wait; remote A"},
      {{"new delete", "held delete", "blocked delete", "delete that got 404"}, no_row, "unchanged: as before"},
      {{"acknowledged create", "new update", "refused update", "held update", "skipped update", "reverted update",
        "new delete", "held delete", "blocked delete", "delete that got 404"},
       bad_row,
       "invalid: bad row invalid -> stop; remote A"},
      {"invalid row", 'A', "reverted: bad row withdrawn; remote A"},
      {"invalid row", bad_row, "unchanged: as before"},

      // The create of A is awaited, so anything newer waits behind it.
      {{"awaited create", "pulled create"}, 'A', "unchanged: as before"},
      {{"awaited create", "pulled create", "awaited, row gone"},
       'B',
       "created: v1 create A awaiting, then v2 create B -> wait; remote perhaps A"},
      {{"awaited create", "pulled create"},
       no_row,
       "removed: v1 create A awaiting, then v2 delete -> wait; remote perhaps A"},
      {{"awaited create", "pulled create", "awaited, newer behind", "awaited, delete behind", "awaited, row gone",
        "in doubt under hold"},
       bad_row,
       "invalid: v1 create A invalid, then bad row -> stop; remote perhaps A"},
      {{"awaited, newer behind", "awaited, delete behind"},
       'A',
       "created: v1 create A awaiting, then v3 create A -> wait; remote perhaps A"},
      {"awaited, newer behind", 'B', "unchanged: as before"},
      {"awaited, newer behind", no_row, "removed: v1 create A awaiting, then v3 delete -> wait; remote perhaps A"},
      {"awaited, delete behind", 'B', "created: v1 create A awaiting, then v3 create B -> wait; remote perhaps A"},
      {{"awaited, delete behind", "awaited, row gone"}, no_row, "unchanged: as before"},
      {"awaited, row gone", 'A', "reappeared: v1 create A awaiting -> wait; remote perhaps A"},

      // The create of A is in doubt.
      {{"in doubt under hold", "in doubt under probe"}, 'A', "unchanged: as before"},
      {"in doubt under hold", 'B', "created: v1 create A in_doubt, then v2 create B -> advance; remote perhaps A"},
      {"in doubt under hold", no_row, "removed: v1 create A in_doubt, then v2 delete -> advance; remote perhaps A"},
      {"in doubt under probe", 'B',
       "created: v1 create A in_doubt, then v2 create B -> probe; remote perhaps A; v1 may land"},
      {"in doubt under probe", no_row,
       "removed: v1 create A in_doubt, then v2 delete -> probe; remote perhaps A; v1 may land"},
      {"in doubt under probe", bad_row,
       "invalid: v1 create A invalid, then bad row -> stop; remote perhaps A; v1 may land"},

      // The update to B is in doubt, so a return to A must be sent.
      {"update in doubt", 'A', "updated: v2 update B in_doubt, then v3 update A -> send; remote A or B; v2 may land"},
      {"update in doubt", 'B', "unchanged: as before"},
      {"update in doubt", no_row, "removed: v2 update B in_doubt, then v3 delete -> send; remote A or B; v2 may land"},
      {{"update in doubt", "in doubt, newer behind"},
       bad_row,
       "invalid: v2 update B invalid, then bad row -> stop; remote A or B; v2 may land"},
      {"in doubt, newer behind", 'A',
       "updated: v2 update B in_doubt, then v4 update A -> send; remote A or B; v2 may land"},
      {"in doubt, newer behind", 'B',
       "updated: v2 update B in_doubt, then v4 update B -> send; remote A or B; v2 may land"},
      {"in doubt, newer behind", no_row,
       "removed: v2 update B in_doubt, then v4 delete -> send; remote A or B; v2 may land"},

      // A request that may still land holds nothing back, and is not forgotten.
      {"update to confirm", 'A', "updated: v4 update A waiting -> send; remote C; v2 may land"},
      {"update to confirm", 'B', "updated: v4 update B waiting -> send; remote C; v2 may land"},
      {"update to confirm", no_row, "removed: v4 delete waiting -> send; remote C; v2 may land"},
      {"update to confirm", bad_row, "invalid: bad row invalid -> stop; remote C; v2 may land"},
  };
  check_complete_table(
      std::vector{'A', 'B', bad_row, no_row}, [](char row) { return scan(row); }, rows);
}

TEST_CASE("only `mirror` mode deletes, and the other modes withdraw what was not delivered") {
  for (const Mode mode : {Mode::upsert, Mode::once}) {
    const std::vector gone{use(mode), scan(no_row)};
    check_sequences({
        {"acknowledged create", gone, "unchanged: as before"},
        {"new create", gone, "withdrawn: v1 create A withdrawn; remote none"},
        {"new delete", gone, "reverted: v2 delete withdrawn; remote A"},
        {"invalid row", gone, "reverted: bad row withdrawn; remote A"},
        {"update in doubt", gone, "withdrawn: v2 update B withdrawn; remote A or B; v2 may land"},
        {"awaited create", gone, "leaving: v1 create A awaiting leaving -> wait; remote perhaps A"},
        {"in doubt under hold", gone, "leaving: v1 create A in_doubt leaving -> stop; remote perhaps A"},
    });
  }
}

TEST_CASE("in `once` mode a changed row replaces a create only if that cannot have been applied") {
  const std::vector changed{use(Mode::once), scan('B')};
  check_sequences({
      {"create to retry", changed, "created: v2 create B waiting -> send; remote none"},
      {"acknowledged create", changed, "unchanged: as before"},
      {"awaited create", changed, "under_way: as before"},
      {"in doubt under hold", changed, "under_way: as before"},
      {"awaited, row gone", changed, "reappeared: v1 create A awaiting -> wait; remote perhaps A"},
  });
  // Later scans must look at the row again, in case the create is refused.
  CHECK(given("awaited create", changed).entry.seen == 'A');
  CHECK(given("awaited, row gone", changed).entry.seen == 'A');
}

TEST_CASE("`keep_unsent` keeps a change whose row has gone, unless an edit of the query took the row away") {
  const Step keep = setting("keep_unsent", [](Policy& policy) { policy.keep_unsent = true; });
  check_sequences({
      {"new create", {keep, scan(no_row)}, "unchanged: as before"},
      {"new create", {keep, scan(no_row, {.edited = true})}, "withdrawn: v1 create A withdrawn; remote none"},
      {"new create", {keep, scan(no_row), scan(no_row, {.edited = true})}, "unchanged: as before"},
  });
}

TEST_CASE("a stale record is sent again only if it is settled, and no guard holds that") {
  check_sequences({
      {"acknowledged create", {scan('A', {.stale = true})}, "refreshed: v2 update A waiting -> send; remote A"},
      {"acknowledged create",
       {scan('A', {Guard::max_changes, false, true})},
       "refreshed: v2 update A waiting -> send; remote A"},
      {"new update", {scan('B', {.stale = true})}, "unchanged: as before"},
      {"skipped update", {scan('B', {.stale = true})}, "unchanged: as before"},
  });
}

TEST_CASE("a corrected row goes back to waiting behind the request that was outstanding") {
  check_sequences({
      {"awaited create",
       {scan(bad_row), scan('B')},
       "created: v1 create A awaiting, then v2 create B -> wait; remote perhaps A"},
      {"awaited create", {scan(bad_row), answer(acknowledged)}, "stale: bad row invalid -> stop; remote A"},
      {"new create", {found_unfit()}, "v1 create A invalid -> stop; remote none"},
      {"new create", {found_unfit(), scan('B')}, "created: v2 create B waiting -> send; remote none"},
  });
}

TEST_CASE("a newer version keeps the time at which the record fell out of step, and gets a new budget") {
  const Progress progress = given("out of attempts", {after(5min), scan('B')}).entry.progress.value();
  CHECK(progress.since == start);
  CHECK(progress.attempts == 0);
}

TEST_CASE("a hold lasts until its change stops being true, or the definition is edited again") {
  const Step gone_with_many = scan(no_row, {Guard::removals});
  check_sequences({
      {"new create", {gone_with_many}, "withdrawn: v1 create A held by removals leaving -> stop; remote none"},
      {"new create", {gone_with_many, scan('A')}, "reappeared: as before"},
      {"held update", {scan('C')}, "updated: v3 update C held by redefined -> stop; remote A"},
      {"held update", {scan(bad_row), scan('C')}, "updated: v3 update C held by redefined -> stop; remote A"},
      {"held update", {scan('C', {.edited = true})}, "updated: v3 update C waiting -> send; remote A"},
      // Undoing the edit that made a held record needs no approval.
      {"unknown key",
       {scan('A', {Guard::redefined, true}), scan(no_row, {Guard::removals, true})},
       "reverted: v1 create A withdrawn; remote none"},
  });
}

TEST_CASE("a delete is held while its key is desired in another letter case, unless a person has approved it") {
  check_sequences({
      {"new delete", {twin_checked(true)}, "v2 delete held by letter_case -> stop; remote A"},
      {"new delete", {twin_checked(true), twin_checked(false)}, "as before"},
      {"new delete", {twin_checked(true), order(Repair::approve), twin_checked(true)}, "as before"},
      {"held delete", {twin_checked(false)}, "as before"},
      {"held delete", {order(Repair::approve), twin_checked(true)}, "v2 delete held by letter_case -> stop; remote A"},
  });
}

TEST_CASE("the guards hold what a scan found, by its numbers") {
  using enum Guard;
  struct Expected {
    std::string scan;
    Findings found;
    Holds holds;  ///< On puts, on deletes, and on withdrawals.
    Policy policy;
  };
  const Policy lifted{.guard = {.max_share = 1}};
  const Policy limited{.guard = {.max_changes = 5}};
  const Policy once{.mode = Mode::once};
  const std::vector<Expected> rows{
      {"fewer deletes than min_records", {.deletes = 9, .desired_before = 10}, {}},
      {"exactly max_share", {.deletes = 10, .desired_before = 50}, {}},
      {"over max_share", {.deletes = 10, .desired_before = 49}, {none, removals, removals}},
      {"withdrawals count too", {.deletes = 5, .withdrawals = 5, .desired_before = 20}, {none, removals, removals}},
      {"no rows", {.deletes = 1, .desired_before = 1, .no_rows = true}, {none, empty, none}},
      {"max_share = 1", {.deletes = 50, .desired_before = 50, .no_rows = true}, {}, lifted},
      {"a row without a key", {.deletes = 1, .unsure_of_keys = true}, {none, keyless, none}, lifted},
      {"many updates", {.puts = 50, .desired_before = 50}, {}},
      {"many updates by an edit", {.puts = 50, .desired_before = 50, .redefined = true}, {redefined}},
      {"few updates by an edit", {.puts = 9, .desired_before = 9, .redefined = true}, {}},
      {"another key", {.puts = 1, .deletes = 1, .rekeyed = true}, {rekeyed, rekeyed, none}},
      {"exactly max_changes", {.puts = 3, .deletes = 1, .withdrawals = 1}, {}, limited},
      {"over max_changes", {.puts = 4, .deletes = 1, .withdrawals = 1}, {max_changes, max_changes, removals}, limited},
      {"a short history", {.puts = 100, .first_scan = true}, {}, once},
      {"a long history", {.puts = 101, .first_scan = true}, {history}, once},
      {"many new rows later on", {.puts = 101}, {}, once},
      {"a first scan in upsert mode", {.puts = 101, .first_scan = true}, {}},
  };
  for (const Expected& row : rows) CHECK_MESSAGE(apply_guards(row.found, row.policy) == row.holds, row.scan);
}

TEST_CASE("every guard names the command that lifts it") {
  for (const Guard guard : every<Guard>()) {
    const bool names_command = explain_guard(guard, "orders").find("`settle approve orders`") != std::string::npos;
    CHECK_MESSAGE(names_command == (guard != Guard::none), name_of(guard));
  }
}

}  // namespace
}  // namespace settle::test::lifecycle
