// What follows from the passing of time, and from edits. lifecycle_rig.h explains how to read a description.

#include "unit/lifecycle_rig.h"

namespace settle::test::lifecycle {
namespace {

using enum Outcome;

/// Checks a table with one event, which has one row for each situation in which that event can happen.
void check_everywhere(const Step& step, const std::vector<std::pair<OneOrMore<const char*>, std::string>>& results) {
  std::vector<Sequence> sequences;
  for (const auto& [names, expected] : results) {
    for (const char* name : names.items) sequences.push_back({name, {step}, expected});
  }
  check_sequences(sequences, {step});
}

Step later(Duration span, const Step& step) {
  return {after(span).name + ", " + step.name, [=](Life& life) { return after(span)(life) && step(life); }};
}

TEST_CASE("an overdue answer leaves the change in doubt, and lets a newer version go") {
  check_everywhere(later(1h, advance()),
                   {
                       {"awaited create", "v1 create A in_doubt -> send; remote perhaps A; v1 may land"},
                       {"awaited, newer behind", "v2 create B waiting -> send; remote perhaps A; v1 may land"},
                       {"awaited, delete behind", "v2 delete waiting -> send; remote perhaps A; v1 may land"},
                       {"awaited, row gone", "v1 create A in_doubt leaving -> advance; remote perhaps A; v1 may land"},
                   });
}

TEST_CASE("each reason to advance has its result") {
  const Step overdue = later(24h, advance());  // By then the request has also had its time to land.
  const Step hold = use(DoubtPolicy::hold);
  check_sequences({
      {"awaited create", {overdue}, "v1 create A in_doubt -> send; remote perhaps A"},
      {"awaited create",
       {overdue, reply(accepted), overdue, reply(accepted), overdue},
       "v1 create A failed -> wait; remote perhaps A; v1 may land"},
      {"awaited create", {hold, overdue, advance()}, "v1 create A in_doubt -> stop; remote perhaps A"},
      {"awaited, newer behind",
       {hold, overdue, advance()},
       "v1 create A in_doubt, then v2 create B -> stop; remote perhaps A"},
      {"awaited, row gone", {overdue, advance()}, "v1 create A withdrawn; remote perhaps A"},
      {"pulled create", {scan('B'), overdue}, "v2 create B waiting -> send; remote perhaps A"},
      {"in doubt, newer behind",
       {other_record(Readiness::later), advance()},
       "v3 update C waiting -> wait; remote A or B; v2 may land"},
  });
  CHECK(given("awaited create", {later(-5h, advance())}).next() == Next{Action::wait, Why::awaited, start - 4h});
}

TEST_CASE("the newest version is confirmed once, when an overtaken request has had its time to land") {
  const Step due = later(10min, confirmation_due());
  check_sequences({
      {"update to confirm", {later(9min, confirmation_due())}, "as before"},
      {"update to confirm", {due}, "v4 update C waiting confirming -> send; remote C or B"},
      {"update to confirm", {due, reply(acknowledged), due}, "v4 update C acknowledged; remote C"},
      {"update to confirm", {use_probe(), due}, "v4 update C waiting confirming -> probe; remote C or B"},
      {"update to confirm", {use_probe(), due, probe_says(acknowledged)}, "v4 update C acknowledged; remote C"},
      {"update to confirm", {use_probe(), due, probe_says(absent)}, "v4 update C waiting -> send; remote C or B"},
      {"update to confirm", {use_probe(), due, probe_says(unconfirmed)}, "v4 update C waiting -> send; remote C or B"},
      {"update to confirm",
       {scan(no_row), reply(acknowledged), due},
       "v5 delete waiting confirming -> send; remote perhaps B"},
      // An open change does the work of a confirmation, so a return to C must not cancel it.
      {"update to confirm", {scan('D'), due}, "v4 update D waiting -> send; remote C or B"},
      {"update to confirm", {scan('D'), due, scan('C')}, "updated: v5 update C waiting -> send; remote C or B"},
      {"update to confirm", {scan('D'), scan('C'), due}, "v5 update C waiting confirming -> send; remote C or B"},
      // A change that is under way may have been applied before the late request, so the confirmation waits for it.
      {"update to confirm",
       {scan('D'), reply(accepted), due},
       "v4 update D awaiting -> wait; remote C or D; v2 may land"},
      {"update to confirm",
       {scan('D'), reply(accepted), due, answer(acknowledged), confirmation_due()},
       "v5 update D waiting confirming -> send; remote D or B"},
      {"update to confirm", {scan('D'), order(Repair::skip), due}, "v4 update D skipped; remote C or B"},
      // A request cannot undo its own version.
      {"update in doubt", {reply(acknowledged), due}, "v2 update B acknowledged; remote B"},
      // A clock that is set back delays the confirmation by no more than the longest wait.
      {"update to confirm",
       {later(-240h, confirmation_due()), later(70min, confirmation_due())},
       "v4 update C waiting confirming -> send; remote C or B"},
  });
}

TEST_CASE("no confirmation is planned with `lands_within` at zero, in `once` mode, or under `hold`") {
  const Step off = setting("lands_within 0s", [](Policy& policy) { policy.lands_within = 0s; });
  for (const Step& step : {off, use(Mode::once), use(DoubtPolicy::hold)})
    CHECK_MESSAGE(!given("new create", {step, reply(in_doubt)}).entry.late, step.name);
}

TEST_CASE("a confirmation opens a change only where a request was overtaken") {
  for (const NamedSituation& situation : situations()) {
    const Life before = given(situation.name);
    if (!before.entry.known()) continue;
    const Life life = given(situation.name, {later(10min, confirmation_due())});
    INFO(situation.name);
    CHECK((life.entry.latest != before.entry.latest) == (situation.name == "update to confirm"));
    CHECK(life.entry.at_remote().acknowledged == before.entry.at_remote().acknowledged);
  }
}

TEST_CASE("when an answer shows that the remote holds the wrong version, the next run puts that right") {
  const std::vector shown{answer(acknowledged), confirmation_due()};
  check_sequences({
      {"withdrawn create", shown, "v2 delete waiting -> send; remote A or not"},
      {"reverted update", shown, "v3 update A waiting -> send; remote B or not"},
      {"delete that got 404",
       {scan('A'), answer(acknowledged), confirmation_due()},
       "v3 create A waiting -> send; remote perhaps A"},
      {"refused update",
       {scan('C'), reply(acknowledged), answer(acknowledged, {.version = 2}), confirmation_due()},
       "v4 update C waiting -> send; remote C or B"},
      // Only a mirror deletes.
      {"withdrawn create",
       {use(Mode::upsert), answer(acknowledged), confirmation_due()},
       "v1 create A acknowledged; remote A"},
  });
}

TEST_CASE("a child that went with its parent's former id is sent again") {
  const Step lost = parent_lost_id('A');
  check_sequences({
      {"acknowledged create", {lost, confirmation_due()}, "v2 update A waiting -> send; remote A or not"},
      {"reverted update", {lost, confirmation_due()}, "v3 update A waiting -> send; remote A or not"},
      {"new update", {lost, confirmation_due(), scan('A')}, "updated: v3 update A waiting -> send; remote A or not"},
      {"awaited create",
       {lost, confirmation_due(), answer(acknowledged), confirmation_due()},
       "v2 update A waiting -> send; remote A or not"},
      {"new delete", {lost, scan('A')}, "updated: v3 update A waiting -> send; remote A or not"},
      // The remote does not hold that payload, or must not be sent another.
      {"update to confirm", {lost}, "as before"},
      {"create to retry", {lost}, "as before"},
      {"acknowledged create", {use(Mode::once), lost}, "as before"},
  });
}

TEST_CASE("an edit of the rules revives what the remote had stopped, and nothing else") {
  check_everywhere(
      rules_edited(),
      {
          {"refused update", "v2 update B waiting -> send; remote A"},
          {"out of attempts", "v1 create A waiting -> send; remote none"},
          {"delete that got 404", "v2 delete waiting -> send; remote A"},
          // The policy is looked at again. It is still `hold`, so the change will stop again.
          {"in doubt under hold", "v1 create A in_doubt -> advance; remote perhaps A"},
          {{"new create", "new update", "new delete", "create to retry", "awaited create", "awaited, newer behind",
            "awaited, delete behind", "awaited, row gone", "pulled create", "update in doubt", "in doubt, newer behind",
            "in doubt under probe", "blocked delete", "invalid row", "held update", "held delete"},
           "as before"},
      });
  check_sequences({
      {"in doubt under hold", {rules_edited(), advance()}, "as before"},
      {"in doubt under hold",
       {use(DoubtPolicy::resend), rules_edited()},
       "v1 create A in_doubt -> send; remote perhaps A"},
      {"in doubt under hold", {use_pull(), rules_edited()}, "v1 create A waiting -> send; remote perhaps A"},
      {"new create", {found_unfit(), rules_edited()}, "as before"},
  });
  CHECK(given("out of attempts", {rules_edited()}).entry.progress.value().attempts == 0);
}

TEST_CASE("another system gets a new create of whatever is desired, and nothing else") {
  check_everywhere(readdressed(true),
                   {
                       {{"new create", "acknowledged create", "create to retry", "awaited create", "pulled create",
                         "in doubt under hold", "in doubt under probe", "out of attempts"},
                        "v2 create A waiting -> send; remote none"},
                       {{"new update", "awaited, newer behind", "update in doubt", "refused update"},
                        "v3 create B waiting -> send; remote none"},
                       {{"in doubt, newer behind", "update to confirm"}, "v4 create C waiting -> send; remote none"},
                       {"reverted update", "v3 create A waiting -> send; remote none"},
                       {"held update", "v3 create B held by redefined -> stop; remote none"},
                       {{"new delete", "acknowledged delete", "awaited, delete behind", "delete that got 404",
                         "blocked delete", "held delete"},
                        "v2 delete withdrawn; remote none"},
                       {"awaited, row gone", "v1 create A withdrawn; remote none"},
                       {"withdrawn create", "as before"},
                       {"invalid row", "bad row invalid -> stop; remote none"},
                       {"skipped update", "v2 update B skipped; remote none"},
                   });
  CHECK(given("acknowledged create", {readdressed(true)}).remote_id.empty());
}

TEST_CASE("a new address that may be the same system starts afresh, but `hold` and `probe` keep their doubt") {
  check_everywhere(readdressed(false),
                   {
                       {{"create to retry", "awaited create", "pulled create", "out of attempts"},
                        "v2 create A waiting -> send; remote none"},
                       {"awaited, newer behind", "v3 create B waiting -> send; remote none"},
                       {"awaited, delete behind", "v2 delete withdrawn; remote none"},
                       {"awaited, row gone", "v1 create A withdrawn; remote none"},
                       {"in doubt under hold", "v2 create A in_doubt -> advance; remote perhaps A"},
                       {"in doubt under probe", "v2 create A in_doubt -> probe; remote perhaps A; v1 may land"},
                   });
  // A change that no address has been given keeps its version.
  check_sequences({{"new create", {found_unfit(), readdressed(false)}, "v1 create A invalid -> stop; remote none"}});
}

}  // namespace
}  // namespace settle::test::lifecycle
