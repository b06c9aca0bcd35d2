// Longer sequences of events, each of which is an easy way to end wrong or stuck. See lifecycle_rig.h.

#include "unit/lifecycle_rig.h"

namespace settle::test::lifecycle {
namespace {

using enum Outcome;

TEST_CASE("whatever sends a settled record again sends its present row") {
  check_sequences({
      {"in doubt, newer behind",
       {reply(in_doubt), reply(in_doubt), scan('D'), scan('C'), reply(acknowledged), after(1h), confirmation_due()},
       "v6 update C waiting confirming -> send; remote C or B"},
      {"reverted update",
       {answer(acknowledged), order(Repair::resend)},
       "v3 update A waiting -> send; remote B or not; v2 landed"},
      {"new update",
       {reply(acknowledged), scan('C'), scan('B'), undo(2), order(Repair::resend)},
       "v4 update B waiting -> send; remote B or not"},
  });
}

TEST_CASE("if the ledger no longer has the present row, the scan after a resend corrects what is sent") {
  check_sequences({{"reverted update",
                    {undo(1), order(Repair::resend), scan('A')},
                    "created: v4 create A waiting -> send; remote none"}});
}

TEST_CASE("a record that turns out to be at the remote while its withdrawal is held is deleted, under the same guard") {
  check_sequences({{"create to retry",
                    {scan(no_row, {Guard::removals}), answer(acknowledged)},
                    "applied: v2 delete held by removals -> stop; remote A"},
                   {"new create",
                    {scan(no_row, {Guard::removals}), order(Repair::ack)},
                    "v2 delete held by removals -> stop; remote A"}});
}

TEST_CASE("an accepted request stays outstanding while its row is invalid, gone and back") {
  check_sequences({{"awaited create",
                    {use(Mode::once), scan(bad_row), scan(no_row), scan('B')},
                    "created: v1 create A awaiting, then v2 create B -> wait; remote perhaps A"}});
}

TEST_CASE("nothing is deleted after the only request for a create was refused") {
  const Step refusal = answer(refused);
  check_sequences({{"awaited, delete behind", {refusal}, "stale: v2 delete withdrawn; remote none"},
                   {"awaited create", {refusal, scan(no_row)}, "withdrawn: v1 create A withdrawn; remote none"},
                   {"new create",
                    {reply(in_doubt), reply(accepted), refusal, refusal},
                    "repeat: v1 create A failed -> stop; remote perhaps A; v1 may land"}});
}

TEST_CASE("an earlier doubt about a record that the remote has acknowledged does not excuse a 404") {
  check_sequences({
      {"update in doubt",
       {reply(acknowledged), scan(no_row), reply_404()},
       "v3 delete failed not_found -> stop; remote B; v2 may land"},
      {"update in doubt",
       {scan(no_row), reply(in_doubt), reply_404()},
       "v3 delete failed not_found -> stop; remote A or B; v2 may land"},
  });
}

TEST_CASE("a request that cannot be composed makes a change invalid only if there is no other way on") {
  check_sequences({
      {"awaited create", {use_probe(), probe_unfit()}, "v1 create A awaiting -> probe; remote perhaps A"},
      {"awaited create", {use_probe(), after(24h), probe_unfit()}, "v1 create A in_doubt -> send; remote perhaps A"},
      {"update to confirm",
       {use_probe(), after(1h), confirmation_due(), probe_unfit()},
       "v4 update C waiting -> send; remote C or B"},
      {"in doubt, newer behind", {found_unfit()}, "v3 update C waiting -> send; remote A or B; v2 may land"},
      {"new delete", {use_probe(), found_unfit()}, "v2 delete waiting confirming -> probe; remote A"},
      {"new delete",
       {use_probe(), found_unfit(), probe_says(absent), found_unfit()},
       "v2 delete invalid -> stop; remote A"},
      {"in doubt under probe",
       {after(1min), probe_unfit()},
       "v1 create A invalid -> stop; remote perhaps A; v1 may land"},
  });
}

TEST_CASE("a delete that will be confirmed keeps the remote id, or takes the one that a late answer gives") {
  CHECK(given("refused update", {scan(no_row), answer(acknowledged), reply(acknowledged)}).remote_id == "first id");
  const Life life = given("new create", {reply(in_doubt), reply(acknowledged, "R1"), scan(no_row), reply(acknowledged),
                                         answer(acknowledged, {.version = 1, .remote_id = "R2"})});
  CHECK(life.remote_id == "R2");
}

TEST_CASE("a child whose parent lost its id while the child was not desired is updated when it returns") {
  check_sequences({{"acknowledged create",
                    {use(Mode::upsert), scan(no_row), parent_lost_id('A'), confirmation_due(), scan(no_row), scan('A')},
                    "updated: v3 update A waiting -> send; remote A or not"}});
}

TEST_CASE("a delete that is sent again has a payload, also after undo has removed the row") {
  CHECK(given("new delete", {undo(1), order(Repair::resend)}).entry.latest.content != 0);
}

}  // namespace
}  // namespace settle::test::lifecycle
