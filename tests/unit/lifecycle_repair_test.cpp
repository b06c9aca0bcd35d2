// What follows from the repair commands, `audit` and `undo`. lifecycle_rig.h explains how to read a description.

#include "unit/lifecycle_rig.h"

namespace settle::test::lifecycle {
namespace {

using enum Outcome;

constexpr const char* objection = "objection: as before";

TEST_CASE("every repair command, in every situation") {
  using enum Repair;
  const std::vector<Row<Repair>> rows{
      {{"acknowledged create", "acknowledged delete", "update to confirm", "skipped update", "reverted update",
        "withdrawn create"},
       {Repair::retry, skip, ack, baseline, approve},
       objection},

      // `retry` makes a change due now. It keeps any doubt, except where the person's word is needed to send again.
      {{"new create", "new update", "new delete", "blocked delete", "in doubt, newer behind"},
       Repair::retry,
       "as before"},
      {{"create to retry", "out of attempts"}, Repair::retry, "v1 create A waiting -> send; remote none"},
      {"refused update", Repair::retry, "v2 update B waiting -> send; remote A"},
      {"delete that got 404", Repair::retry, "v2 delete waiting -> send; remote A"},
      {"update in doubt", Repair::retry, "v2 update B in_doubt -> send; remote A or B; v2 may land"},
      {{"in doubt under hold", "pulled create"}, Repair::retry, "v1 create A waiting -> send; remote perhaps A"},
      {"in doubt under probe", Repair::retry, "v1 create A in_doubt -> probe; remote perhaps A; v1 may land"},
      {"awaited create", Repair::retry, "v1 create A in_doubt -> send; remote perhaps A; v1 may land"},
      {"awaited, newer behind", Repair::retry,
       "v1 create A in_doubt, then v2 create B -> send; remote perhaps A; v1 may land"},
      {"awaited, delete behind", Repair::retry,
       "v1 create A in_doubt, then v2 delete -> send; remote perhaps A; v1 may land"},
      {"awaited, row gone", Repair::retry, "v1 create A in_doubt leaving -> advance; remote perhaps A; v1 may land"},
      {{"invalid row", "held update", "held delete"}, {Repair::retry, resend}, objection},

      // `resend` opens a new version of what is desired.
      {{"new create", "create to retry", "out of attempts"}, resend, "v2 create A waiting -> send; remote none"},
      {"in doubt under hold", resend, "v2 create A waiting -> send; remote perhaps A"},
      {"in doubt under probe", resend, "v2 create A waiting -> send; remote perhaps A; v1 may land"},
      {{"awaited create", "pulled create"}, resend, "v1 create A awaiting, then v2 create A -> wait; remote perhaps A"},
      {"awaited, newer behind", resend, "v1 create A awaiting, then v3 create B -> wait; remote perhaps A"},
      {"awaited, delete behind", resend, "v1 create A awaiting, then v3 delete -> wait; remote perhaps A"},
      {"acknowledged create", resend, "v2 update A waiting -> send; remote A or not"},
      {"reverted update", resend, "v3 update A waiting -> send; remote A or not"},
      {{"new update", "refused update", "skipped update"}, resend, "v3 update B waiting -> send; remote A or not"},
      {"update in doubt", resend, "v3 update B waiting -> send; remote A or B; v2 may land"},
      {"in doubt, newer behind", resend, "v4 update C waiting -> send; remote A or B; v2 may land"},
      {"update to confirm", resend, "v4 update C waiting -> send; remote C or not; v2 may land"},
      {{"new delete", "delete that got 404"}, resend, "v3 delete waiting -> send; remote A or not"},
      {"blocked delete", resend, "v3 delete waiting -> wait; remote A or not"},
      {{"acknowledged delete", "withdrawn create", "awaited, row gone"}, resend, objection},

      // `skip` gives up on the latest version, and remembers what the remote may hold.
      {{"new create", "create to retry", "out of attempts"}, skip, "v1 create A skipped; remote none"},
      {{"pulled create", "in doubt under hold"}, skip, "v1 create A skipped; remote perhaps A"},
      {{"awaited create", "in doubt under probe"}, skip, "v1 create A skipped; remote perhaps A; v1 may land"},
      {"awaited, newer behind", skip, "v2 create B skipped; remote perhaps A; v1 may land"},
      {"awaited, delete behind", skip, "v2 delete skipped; remote perhaps A; v1 may land"},
      {"awaited, row gone", skip, "v1 create A withdrawn; remote perhaps A; v1 may land"},
      {{"new update", "refused update", "held update"}, skip, "v2 update B skipped; remote A"},
      {"update in doubt", skip, "v2 update B skipped; remote A or B; v2 may land"},
      {"in doubt, newer behind", skip, "v3 update C skipped; remote A or B; v2 may land"},
      {{"new delete", "delete that got 404", "blocked delete", "held delete"}, skip, "v2 delete skipped; remote A"},
      {"invalid row", skip, "bad row skipped; remote A"},

      // `ack` says that the remote has the version that goes next.
      {{"new create", "create to retry", "out of attempts", "awaited create", "awaited, row gone", "pulled create",
        "in doubt under hold"},
       ack,
       "v1 create A manual; remote A"},
      {"in doubt under probe", ack, "v1 create A manual; remote A; v1 may land"},
      {"awaited, newer behind", ack, "v2 update B waiting -> send; remote A"},
      {"awaited, delete behind", ack, "v2 delete waiting -> send; remote A"},
      {{"new update", "refused update", "held update"}, ack, "v2 update B manual; remote B"},
      {"update in doubt", ack, "v2 update B manual; remote B; v2 may land"},
      {"in doubt, newer behind", ack, "v3 update C waiting -> send; remote B; v2 may land"},
      {{"new delete", "delete that got 404", "blocked delete", "held delete"}, ack, "v2 delete manual; remote none"},
      {"invalid row", {ack, baseline}, objection},

      // `baseline` says that the remote has the row that is desired.
      {{"new create", "create to retry", "out of attempts", "pulled create", "in doubt under hold"},
       baseline,
       "v1 create A baseline; remote A"},
      {{"awaited create", "in doubt under probe"}, baseline, "v1 create A baseline; remote A; v1 may land"},
      {"awaited, newer behind", baseline, "v2 create B baseline; remote B; v1 may land"},
      {{"new update", "refused update", "held update"}, baseline, "v2 update B baseline; remote B"},
      {"update in doubt", baseline, "v2 update B baseline; remote B; v2 may land"},
      {"in doubt, newer behind", baseline, "v3 update C baseline; remote C; v2 may land"},
      {{"new delete", "delete that got 404", "blocked delete", "held delete", "awaited, delete behind",
        "awaited, row gone"},
       baseline,
       objection},

      // `approve` lifts a hold. It also frees a blocked delete, for which the queue then sees no obstacle.
      {"held update", approve, "v2 update B waiting -> send; remote A"},
      {"held delete", approve, "v2 delete waiting -> send; remote A"},
      {"blocked delete", approve, "v2 delete waiting -> wait; remote A"},
      {{"new create", "new update", "new delete", "create to retry", "awaited create", "awaited, newer behind",
        "awaited, delete behind", "awaited, row gone", "pulled create", "update in doubt", "in doubt, newer behind",
        "in doubt under hold", "in doubt under probe", "refused update", "out of attempts", "delete that got 404",
        "invalid row"},
       approve,
       objection},
  };
  check_complete_table(
      every<Repair>(), [](Repair repair) { return order(repair); }, rows);
}

TEST_CASE("what a repair command has decided lasts as long as it should") {
  check_sequences({
      {"acknowledged create",
       {order(Repair::resend), scan('B'), scan('A')},
       "updated: v4 update A waiting -> send; remote A or not"},
      {"skipped update", {scan('C')}, "updated: v3 update C waiting -> send; remote A"},
      {"new delete", {order(Repair::skip), scan(no_row)}, "unchanged: v2 delete skipped; remote A"},
      {"new delete", {order(Repair::skip), order(Repair::resend)}, "v3 delete waiting -> send; remote A or not"},
      {"new create", {scan(no_row, {Guard::removals}), order(Repair::approve)}, "v1 create A withdrawn; remote none"},
      // Under `hold`, a person's word allows one more request only.
      {"in doubt under hold", {order(Repair::retry), reply(in_doubt)}, "as before"},
  });
  CHECK(given("out of attempts", {order(Repair::retry)}).entry.progress.value().attempts == 0);
  CHECK(given("blocked delete", {order(Repair::approve)}).entry.progress.value().approved);
  CHECK(given("in doubt under hold", {order(Repair::ack, "typed id")}).remote_id == "typed id");
}

TEST_CASE("every finding of `audit --repair`, in every situation in which a valid row is desired") {
  using enum Audited::Found;
  const std::vector<Row<Audited::Found>> rows{
      {{"new create", "create to retry", "out of attempts", "pulled create", "in doubt under hold"},
       same,
       "v1 create A adopted; remote A"},
      {{"awaited create", "in doubt under probe"}, same, "v1 create A adopted; remote A; v1 may land"},
      {"awaited, newer behind", same, "v2 create B adopted; remote B; v1 may land"},
      {{"new update", "refused update", "held update"}, same, "v2 update B adopted; remote B"},
      {"update in doubt", same, "v2 update B adopted; remote B; v2 may land"},
      {"in doubt, newer behind", same, "v3 update C adopted; remote C; v2 may land"},
      {{"acknowledged create", "update to confirm", "skipped update", "reverted update"}, same, objection},

      {{"new create", "create to retry", "out of attempts", "in doubt under hold"},
       different,
       "v1 update A waiting -> send; remote A or not"},
      {"in doubt under probe", different, "v1 update A waiting -> send; remote A or not; v1 may land"},
      {"acknowledged create", different, "v2 update A waiting -> send; remote A or not"},
      {"reverted update", different, "v3 update A waiting -> send; remote A or not"},
      {{"new update", "refused update"}, different, "v2 update B waiting -> send; remote A or not"},
      {"held update", different, "v2 update B held by redefined -> stop; remote A or not"},
      {"update in doubt", different, "v2 update B waiting -> send; remote A or not; v2 may land"},
      {"update to confirm", different, "v4 update C waiting -> send; remote C or not; v2 may land"},

      {"new create", missing, "as before"},
      {{"create to retry", "out of attempts", "in doubt under hold"},
       missing,
       "v1 create A waiting -> send; remote none"},
      {"in doubt under probe", missing, "v1 create A waiting -> send; remote none; v1 may land"},
      {"acknowledged create", missing, "v2 create A waiting -> send; remote none"},
      {"reverted update", missing, "v3 create A waiting -> send; remote none"},
      {{"new update", "refused update"}, missing, "v2 create B waiting -> send; remote none"},
      {"held update", missing, "v2 create B held by redefined -> stop; remote none"},
      {"update in doubt", missing, "v2 create B waiting -> send; remote none; v2 may land"},
      {"update to confirm", missing, "v4 create C waiting -> send; remote none; v2 may land"},

      // An audit overrules neither an outstanding request nor a person.
      {{"awaited create", "awaited, newer behind", "pulled create", "in doubt, newer behind", "skipped update"},
       {different, missing},
       objection},
  };
  const auto repairing = [](Audited::Found found) { return audit({.found = found, .repair = true}); };
  check_complete_table(std::vector{same, different, missing}, repairing, rows);
}

TEST_CASE("an audit sends nothing that was not asked for, or that might make a record twice") {
  using enum Audited::Found;
  const Step once = use(Mode::once);
  check_sequences({
      {"acknowledged create", {audit({.found = missing, .adopt = true})}, objection},
      {"new create", {audit({.found = different, .adopt = true})}, "v1 update A waiting -> send; remote A or not"},
      {"refused update", {audit({.found = different, .adopt = true})}, "v2 update B failed -> stop; remote A or not"},
      // The row has changed since the audit read it.
      {"new update", {audit({.found = same, .digest = 'A', .adopt = true})}, objection},
      // The remote spells the key in another way.
      {"new create", {audit({.findable = false, .adopt = true})}, "v1 create A held by spelling -> stop; remote none"},
      {"acknowledged create", {audit({.found = different, .findable = false, .repair = true})}, objection},
      // In `once` mode, a record that is there has had its delivery.
      {"new create", {once, audit({.found = different, .adopt = true})}, "v1 create A adopted; remote A"},
      {"acknowledged create", {once, audit({.found = different, .repair = true})}, objection},
      {"acknowledged create", {once, scan('B'), audit({.found = missing, .repair = true})}, objection},
      {"acknowledged create",
       {once, audit({.found = missing, .repair = true})},
       "v2 create A waiting -> send; remote none"},
  });
}

TEST_CASE("an audit stores the remote id that it finds, and forgets that of a missing record") {
  CHECK(given("acknowledged create", {audit({.remote_id = "listed id", .repair = true})}).remote_id == "listed id");
  CHECK(given("acknowledged create", {audit({.found = Audited::Found::missing, .repair = true})}).remote_id.empty());
}

TEST_CASE("an undone change is skipped until its row changes, and a later open change is still sent") {
  const Step done = reply(acknowledged);
  check_sequences({
      {"acknowledged create", {undo(1)}, "v1 create A skipped; remote none"},
      {"acknowledged delete", {undo(2)}, "v2 delete skipped; remote A"},
      {"new update", {done, undo(2)}, "v2 update B skipped; remote A"},
      {"new update", {done, undo(2), undo(2)}, "v2 update B skipped; remote A"},
      {"new update", {done, undo(2), undo(1)}, "v2 update B skipped; remote none"},
      {"new update", {done, undo(2), scan('B')}, "unchanged: v2 update B skipped; remote A"},
      {"new update", {done, undo(2), scan('C')}, "updated: v3 update C waiting -> send; remote A"},
      {"new update", {done, undo(2), order(Repair::resend)}, "v3 update B waiting -> send; remote A or not"},
      {"new update", {done, scan('C'), undo(2)}, "v3 update C waiting -> send; remote B or not"},
      {"new update", {done, scan('C'), undo(2), scan('B')}, "updated: v4 update B waiting -> send; remote B or not"},
  });
}

}  // namespace
}  // namespace settle::test::lifecycle
