// What follows from replies, probes, late answers and pulls. lifecycle_rig.h explains how to read a description.

#include "unit/lifecycle_rig.h"

namespace settle::test::lifecycle {
namespace {

using enum Outcome;

TEST_CASE("every outcome of a request, in every situation in which one can be sent") {
  const std::vector<Row<Outcome>> rows{
      {{"new create", "create to retry", "out of attempts"}, acknowledged, "v1 create A acknowledged; remote A"},
      {{"new create", "create to retry", "out of attempts"},
       accepted,
       "v1 create A awaiting -> wait; remote perhaps A"},
      {{"new create", "create to retry", "out of attempts"}, refused, "v1 create A failed -> stop; remote none"},
      {{"new create", "create to retry"}, singly, "v1 create A waiting -> send; remote perhaps A"},
      {{"new create", "create to retry"},
       {in_doubt, unconfirmed},
       "v1 create A in_doubt -> wait; remote perhaps A; v1 may land"},
      {"new create", {retry, conflict}, "v1 create A waiting -> wait; remote none"},
      {{"new create", "new update", "new delete", "in doubt, newer behind"}, {pause, halve}, "as before"},
      {{"create to retry", "out of attempts"}, {retry, conflict}, "as before"},
      {"create to retry", {pause, halve}, "v1 create A waiting -> send; remote none"},
      {"out of attempts", {in_doubt, unconfirmed}, "v1 create A failed -> wait; remote perhaps A; v1 may land"},
      {"out of attempts", {pause, halve}, "v1 create A failed -> send; remote none"},
      {"out of attempts", singly, "v1 create A failed -> send; remote perhaps A"},

      {"new update", acknowledged, "v2 update B acknowledged; remote B"},
      {"new update", accepted, "v2 update B awaiting -> wait; remote A or B"},
      {"new update", refused, "v2 update B failed -> stop; remote A"},
      {"new update", {retry, conflict}, "v2 update B waiting -> wait; remote A"},
      {"new update", {in_doubt, unconfirmed}, "v2 update B in_doubt -> wait; remote A or B; v2 may land"},
      {"new update", singly, "v2 update B waiting -> send; remote A or B"},

      {"new delete", acknowledged, "v2 delete acknowledged; remote none"},
      {"new delete", accepted, "v2 delete awaiting -> wait; remote A or not"},
      {"new delete", refused, "v2 delete failed -> stop; remote A"},
      {"new delete", {retry, conflict}, "v2 delete waiting -> wait; remote A"},
      {"new delete", {in_doubt, unconfirmed}, "v2 delete in_doubt -> wait; remote A or not; v2 may land"},
      {"new delete", singly, "v2 delete waiting -> send; remote A or not"},

      // Whatever the repeat is told, the first request may still land.
      {"update in doubt", acknowledged, "v2 update B acknowledged; remote B; v2 may land"},
      {"update in doubt", accepted, "v2 update B awaiting -> wait; remote A or B; v2 may land"},
      {"update in doubt", refused, "v2 update B failed -> stop; remote A or B; v2 may land"},
      {"update in doubt", {retry, conflict, in_doubt, unconfirmed}, "as before"},
      {"update in doubt", {pause, halve, singly}, "v2 update B in_doubt -> send; remote A or B; v2 may land"},

      // The prior version has one last try. It stays in the way only if the remote says that it is working on it.
      {"in doubt, newer behind", acknowledged, "v3 update C waiting -> send; remote B; v2 may land"},
      {"in doubt, newer behind",
       {refused, retry, in_doubt, unconfirmed},
       "v3 update C waiting -> send; remote A or B; v2 may land"},
      {"in doubt, newer behind", accepted,
       "v2 update B awaiting, then v3 update C -> wait; remote A or B; v2 may land"},
      {"in doubt, newer behind", conflict,
       "v2 update B in_doubt, then v3 update C -> wait; remote A or B; v2 may land"},
      {"in doubt, newer behind", singly, "as before"},
  };
  check_complete_table(
      every<Outcome>(), [](Outcome outcome) { return reply(outcome); }, rows);
}

TEST_CASE("every outcome of a probe about a change in doubt") {
  const std::vector<Row<Outcome>> rows{
      {"in doubt under probe", acknowledged, "v1 create A acknowledged; remote A; v1 may land"},
      {"in doubt under probe", absent, "v1 create A waiting -> send; remote perhaps A; v1 may land"},
      {"in doubt under probe", {in_doubt, unconfirmed}, "as before"},
      {"in doubt under probe", pause, "v1 create A in_doubt -> probe; remote perhaps A; v1 may land"},
  };
  check_complete_table(std::vector{acknowledged, absent, in_doubt, unconfirmed, pause}, probe_says, rows);
}

TEST_CASE("a request spends an attempt unless it was paused or its batch was split, and a probe spends none") {
  for (const Outcome outcome : every<Outcome>()) {
    if (outcome == acknowledged || outcome == absent) continue;
    const int spent = outcome == pause || outcome == halve || outcome == singly ? 0 : 1;
    CHECK_MESSAGE(given("new create", {reply(outcome)}).entry.progress.value().attempts == spent, name_of(outcome));
  }
  CHECK(given("in doubt under probe", {probe_says(unconfirmed), probe_says(absent)}).entry.progress.value().attempts ==
        1);
}

TEST_CASE("a newer version waits for an outstanding request, and no longer") {
  check_sequences({
      // A 409 holds it back only within `attempts`.
      {"in doubt, newer behind",
       {reply(conflict), reply(conflict)},
       "v3 update C waiting -> send; remote A or B; v2 may land"},
      // It needs no request if the prior version turns out to have the same content.
      {"awaited, newer behind", {scan('A'), answer(acknowledged)}, "stale: v3 update A withdrawn; remote A"},
      {"in doubt under hold",
       {scan('B'), advance()},
       "v1 create A in_doubt, then v2 create B -> stop; remote perhaps A"},
      {"in doubt under probe",
       {scan('B'), probe_says(acknowledged)},
       "v2 update B waiting -> send; remote A; v1 may land"},
      {"in doubt under probe",
       {scan('B'), probe_says(absent)},
       "v2 create B waiting -> send; remote perhaps A; v1 may land"},
      {"in doubt under probe",
       {scan('B'), probe_says(unconfirmed)},
       "v1 create A in_doubt, then v2 create B -> wait; remote perhaps A; v1 may land"},
  });
}

TEST_CASE("a probe can acknowledge an awaited change, but cannot end the wait early") {
  check_sequences({
      {"awaited create", {use_probe(), probe_says(acknowledged)}, "v1 create A acknowledged; remote A; v1 may land"},
      {"awaited create", {use_probe(), probe_says(absent)}, "v1 create A awaiting -> probe; remote perhaps A"},
      {"awaited create", {use_probe(), after(24h), probe_says(acknowledged)}, "v1 create A acknowledged; remote A"},
      {"awaited create",
       {use_probe(), after(24h), probe_says(absent)},
       "v1 create A in_doubt -> send; remote perhaps A"},
      {"awaited create",
       {use(DoubtPolicy::probe), after(24h), probe_says(absent)},
       "v1 create A waiting -> send; remote perhaps A"},
      {"awaited, newer behind",
       {use_probe(), after(24h), probe_says(absent)},
       "v2 create B waiting -> send; remote perhaps A"},
  });
}

TEST_CASE("a 404 acknowledges a delete only if something shows that its route is right") {
  const std::string done = "v2 delete acknowledged; remote none";
  check_sequences({
      {"delete that got 404", {route_proved()}, done},
      {"new delete", {reply(refused), route_proved()}, "v2 delete failed -> stop; remote A"},
      {"new delete", {reply(in_doubt), reply_404()}, done + "; v2 may land"},
      {"new delete", {use_probe(), reply_404()}, "v2 delete waiting not_found -> probe; remote A"},
      {"new delete", {use_probe(), reply_404(), probe_says(acknowledged)}, done},
      {"new delete", {use_probe(), reply_404(), probe_says(absent)}, "v2 delete failed not_found -> stop; remote A"},
  });
  CHECK(given("delete that got 404").entry.progress.value().cause.ends_with("its route may be wrong"));

  Verdict not_found{.outcome = refused, .not_found = true};
  weigh_not_found(not_found, given("new delete").entry, true);
  CHECK(not_found.outcome == acknowledged);
  Verdict other_refusal{refused};
  weigh_not_found(other_refusal, given("new delete").entry, true);
  CHECK(other_refusal == Verdict{refused});
}

TEST_CASE("every answer about the last version that the remote was given, in every situation") {
  const std::vector<Row<Outcome>> rows{
      // The version is open. The outcome `accepted` is a note of progress.
      {{"create to retry", "awaited create", "awaited, row gone", "pulled create", "in doubt under hold",
        "out of attempts"},
       acknowledged,
       "applied: v1 create A acknowledged; remote A"},
      {{"create to retry", "awaited create", "out of attempts"},
       refused,
       "applied: v1 create A failed -> stop; remote none"},
      {{"pulled create", "in doubt under hold"}, refused, "applied: v1 create A failed -> stop; remote perhaps A"},
      {{"create to retry", "in doubt under hold", "out of attempts"},
       accepted,
       "applied: v1 create A awaiting -> wait; remote perhaps A"},
      {{"awaited create", "awaited, row gone", "pulled create"}, accepted, "applied: as before"},
      {"awaited, row gone", refused, "applied: v1 create A failed leaving -> stop; remote none"},
      {"update in doubt", acknowledged, "applied: v2 update B acknowledged; remote B; v2 may land"},
      {"update in doubt", refused, "applied: v2 update B failed -> stop; remote A or B; v2 may land"},
      {"update in doubt", accepted, "applied: v2 update B awaiting -> wait; remote A or B; v2 may land"},
      {"in doubt under probe", acknowledged, "applied: v1 create A acknowledged; remote A; v1 may land"},
      {"in doubt under probe", refused, "applied: v1 create A failed -> stop; remote perhaps A; v1 may land"},
      {"in doubt under probe", accepted, "applied: v1 create A awaiting -> probe; remote perhaps A; v1 may land"},
      {"refused update", acknowledged, "applied: v2 update B acknowledged; remote B"},
      {"delete that got 404", acknowledged, "applied: v2 delete acknowledged; remote none"},
      {{"refused update", "delete that got 404"}, {refused, accepted}, "repeat: as before"},

      // A newer version waits behind it.
      {"awaited, newer behind", acknowledged, "stale: v2 update B waiting -> send; remote A"},
      {"awaited, newer behind", refused, "stale: v2 create B waiting -> send; remote none"},
      {"awaited, delete behind", acknowledged, "stale: v2 delete waiting -> send; remote A"},
      {"awaited, delete behind", refused, "stale: v2 delete withdrawn; remote none"},
      {{"awaited, newer behind", "awaited, delete behind"}, accepted, "stale: as before"},
      {"in doubt, newer behind", acknowledged, "stale: v3 update C waiting -> send; remote B; v2 may land"},
      {"in doubt, newer behind", refused, "stale: v3 update C waiting -> send; remote A or B; v2 may land"},
      {"in doubt, newer behind", accepted,
       "stale: v2 update B awaiting, then v3 update C -> wait; remote A or B; v2 may land"},

      // It was acknowledged before.
      {{"acknowledged create", "acknowledged delete", "update to confirm"},
       {acknowledged, accepted},
       "repeat: as before"},
      {{"acknowledged create", "acknowledged delete", "update to confirm"}, refused, "stale: as before"},
      {{"new update", "new delete", "blocked delete", "invalid row", "held update", "held delete"},
       {acknowledged, refused, accepted},
       "stale: as before"},

      // It was given up. If the remote should not hold it, the next run puts that right.
      {"skipped update", acknowledged, "applied: v2 update B acknowledged; remote B"},
      {"reverted update", acknowledged, "applied: v2 update B acknowledged; remote B or not; v2 landed"},
      {"withdrawn create", acknowledged, "applied: v1 create A acknowledged; remote A or not; v1 landed"},
      {{"skipped update", "reverted update", "withdrawn create"}, {refused, accepted}, "stale: as before"},
  };
  check_complete_table(
      std::vector{acknowledged, refused, accepted}, [](Outcome said) { return answer(said); }, rows);
}

TEST_CASE("an answer by key alone applies only to a version that is awaited") {
  for (const NamedSituation& situation : situations()) {
    for (const Outcome outcome : {acknowledged, refused, accepted}) {
      INFO(situation.name, " + ", name_of(outcome));
      const Life before = given(situation.name);
      Life life = before;
      if (!answer(outcome, {.by_key_alone = true})(life)) continue;
      const bool awaited = before.entry.state() == State::awaiting;
      CHECK(life.entry == (awaited ? given(situation.name, {answer(outcome)}).entry : before.entry));
      if (!awaited) CHECK(life.effects.answer != AnswerResult::applied);
    }
  }
}

TEST_CASE("an answer from the old address changes nothing, and stores no remote id") {
  const Life before = given("awaited create", {readdressed(false)});
  const Life life = given("awaited create", {readdressed(false), answer(acknowledged, {.remote_id = "old id"})});
  CHECK(life.entry == before.entry);
  CHECK(life.said == "stale");
  CHECK(life.remote_id.empty());
}

TEST_CASE("a late acknowledgement of a superseded create turns the newer create into an update") {
  check_sequences({
      {"create to retry",
       {scan('B'), answer(acknowledged)},
       "stale: v2 update B waiting -> send; remote A or not; v1 landed"},
      // In `once` mode the record has now had its one delivery.
      {"create to retry",
       {use(Mode::once), scan('B'), answer(acknowledged)},
       "stale: v2 update B withdrawn; remote A or not"},
  });
}

TEST_CASE("an answer that overtakes a reply stands, unless the reply says something more definite") {
  const auto overtaken = [](Outcome first, Outcome second) {
    return std::vector{request_leaves(), answer(first), reply(second)};
  };
  check_sequences({
      {"new create", overtaken(acknowledged, refused), "v1 create A acknowledged; remote A"},
      {"new create", overtaken(acknowledged, accepted), "v1 create A acknowledged; remote A"},
      {"new create", overtaken(acknowledged, in_doubt), "v1 create A acknowledged; remote A; v1 may land"},
      {"new create", overtaken(refused, accepted), "v1 create A failed -> stop; remote perhaps A"},
      {"new create", overtaken(refused, retry), "v1 create A failed -> stop; remote none"},
      {"new create", overtaken(refused, acknowledged), "v1 create A acknowledged; remote A"},
      {"new create", overtaken(accepted, in_doubt), "v1 create A awaiting -> wait; remote perhaps A; v1 may land"},
      {"new create", overtaken(accepted, refused), "v1 create A failed -> stop; remote perhaps A"},
  });
  CHECK_FALSE(given("new create", overtaken(acknowledged, acknowledged)).effects.acknowledged);
  CHECK_FALSE(given("in doubt, newer behind", overtaken(refused, in_doubt)).effects.acknowledged);
}

TEST_CASE("a pull leases the change, a note of progress renews the lease, and neither spends an attempt") {
  const Progress offered_twice = given("pulled create", {after(1h), pull()}).entry.progress.value();
  CHECK(offered_twice.holder == "consumer");
  CHECK(offered_twice.due == start + 2h);
  CHECK(offered_twice.attempts == 0);
  CHECK(given("pulled create", {after(30min), answer(accepted)}).next().until == start + 90min);
  CHECK(given("awaited create", {after(30min), answer(accepted)}).next().until == start + 90min);
}

TEST_CASE("the remote id is stored when the remote gives one, and forgotten with the record") {
  CHECK(given("acknowledged create").remote_id == "first id");
  CHECK(given("new create", {reply(accepted, "early id")}).remote_id == "early id");
  CHECK(given("new create", {reply(refused, "false id")}).remote_id.empty());
  CHECK(given("awaited, delete behind", {answer(acknowledged, {.remote_id = "late id"})}).remote_id == "late id");
  CHECK(given("withdrawn create", {answer(acknowledged, {.remote_id = "late id"})}).remote_id == "late id");
  CHECK(given("new update", {reply(acknowledged)}).remote_id == "first id");
  CHECK(given("new update", {reply(acknowledged, "second id")}).remote_id == "second id");
  CHECK(given("acknowledged create", {answer(acknowledged, {.remote_id = "late id"})}).remote_id == "first id");
  CHECK(given("acknowledged delete").remote_id.empty());
  // A delete that is still to be confirmed needs the id once more.
  CHECK(given("update to confirm", {scan(no_row), reply(acknowledged)}).remote_id == "first id");
}

TEST_CASE("a verdict for a whole reply never overrules what `results` may have said about each record") {
  const std::set<std::pair<Rule, Rule>> forbidden{{Rule::results, Rule::ack},
                                                  {Rule::results, Rule::batch_ack},
                                                  {Rule::results, Rule::unknown},
                                                  {Rule::unknown, Rule::batch_ack}};
  for (const Rule earlier : every<Rule>()) {
    for (const Rule today : every<Rule>()) {
      CHECK_MESSAGE(may_judge_again(earlier, today) != forbidden.contains({earlier, today}), name_of(earlier), " then ",
                    name_of(today));
    }
  }
}

TEST_CASE("a request whose run died is in doubt") { CHECK(crash_verdict().outcome == in_doubt); }

}  // namespace
}  // namespace settle::test::lifecycle
