// What `next` says about each of the named situations. lifecycle_rig.h explains how to read a description.

#include "unit/lifecycle_rig.h"

namespace settle::test::lifecycle {
namespace {

using enum Outcome;

constexpr Next send{Action::send};
constexpr Next probe{Action::probe};
constexpr Next advances(Why why) { return {Action::advance, why}; }
constexpr Next waits(Why why) { return {Action::wait, why}; }
constexpr Next stops(Why why) { return {Action::stop, why}; }

Next without_time(Next step) { return {step.action, step.why}; }

TEST_CASE("each named situation is what its name says, and together they show every state") {
  const std::map<std::string, std::string> descriptions{
      {"unknown key", "unknown"},
      {"new create", "v1 create A waiting -> send; remote none"},
      {"acknowledged create", "v1 create A acknowledged; remote A"},
      {"new update", "v2 update B waiting -> send; remote A"},
      {"new delete", "v2 delete waiting -> send; remote A"},
      {"acknowledged delete", "v2 delete acknowledged; remote none"},
      {"create to retry", "v1 create A waiting -> wait; remote none"},
      {"awaited create", "v1 create A awaiting -> wait; remote perhaps A"},
      {"awaited, newer behind", "v1 create A awaiting, then v2 create B -> wait; remote perhaps A"},
      {"awaited, delete behind", "v1 create A awaiting, then v2 delete -> wait; remote perhaps A"},
      {"awaited, row gone", "v1 create A awaiting leaving -> wait; remote perhaps A"},
      {"pulled create", "v1 create A awaiting -> wait; remote perhaps A"},
      {"update in doubt", "v2 update B in_doubt -> wait; remote A or B; v2 may land"},
      {"in doubt, newer behind", "v2 update B in_doubt, then v3 update C -> send; remote A or B; v2 may land"},
      {"in doubt under hold", "v1 create A in_doubt -> stop; remote perhaps A"},
      {"in doubt under probe", "v1 create A in_doubt -> wait; remote perhaps A; v1 may land"},
      {"update to confirm", "v3 update C acknowledged; remote C; v2 may land"},
      {"refused update", "v2 update B failed -> stop; remote A"},
      {"out of attempts", "v1 create A failed -> wait; remote none"},
      {"delete that got 404", "v2 delete failed not_found -> stop; remote A"},
      {"blocked delete", "v2 delete waiting blocked -> wait; remote A"},
      {"invalid row", "bad row invalid -> stop; remote A"},
      {"held update", "v2 update B held by redefined -> stop; remote A"},
      {"held delete", "v2 delete held by removals -> stop; remote A"},
      {"skipped update", "v2 update B skipped; remote A"},
      {"reverted update", "v2 update B withdrawn; remote A"},
      {"withdrawn create", "v1 create A withdrawn; remote none"},
  };
  std::set<State> states;
  for (const NamedSituation& situation : situations()) {
    const Life life = given(situation.name);
    REQUIRE_MESSAGE(descriptions.contains(situation.name), situation.name);
    CHECK(describe(life) == descriptions.at(situation.name));
    if (life.entry.open) states.insert(life.entry.state());
  }
  for (const State state : every<State>()) CHECK_MESSAGE(states.contains(state), name_of(state));
}

TEST_CASE("every open change has its next step, at once and an hour later, and someone who must take it") {
  struct Expected {
    Next at_once;
    Next an_hour_later;
    Mover mover;
  };
  const std::map<std::string, Expected> rows{
      {"new create", {send, send, Mover::run}},
      {"new update", {send, send, Mover::run}},
      {"new delete", {send, send, Mover::run}},
      {"create to retry", {waits(Why::backoff), send, Mover::run}},
      {"awaited create", {waits(Why::awaited), advances(Why::answer_overdue), Mover::remote}},
      {"awaited, newer behind", {waits(Why::awaited), advances(Why::answer_overdue), Mover::remote}},
      {"awaited, delete behind", {waits(Why::awaited), advances(Why::answer_overdue), Mover::remote}},
      {"awaited, row gone", {waits(Why::awaited), advances(Why::answer_overdue), Mover::remote}},
      {"pulled create", {waits(Why::awaited), send, Mover::remote}},
      {"update in doubt", {waits(Why::backoff), send, Mover::run}},
      {"in doubt, newer behind", {send, send, Mover::run}},
      {"in doubt under hold", {stops(Why::in_doubt), stops(Why::in_doubt), Mover::person}},
      {"in doubt under probe", {waits(Why::backoff), probe, Mover::run}},
      {"refused update", {stops(Why::refused), stops(Why::refused), Mover::person}},
      {"out of attempts", {waits(Why::out_of_attempts), send, Mover::person}},
      {"delete that got 404", {stops(Why::refused), stops(Why::refused), Mover::person}},
      {"blocked delete", {waits(Why::other_record), waits(Why::other_record), Mover::person}},
      {"invalid row", {stops(Why::invalid), stops(Why::invalid), Mover::person}},
      {"held update", {stops(Why::held), stops(Why::held), Mover::person}},
      {"held delete", {stops(Why::held), stops(Why::held), Mover::person}},
  };
  for (const NamedSituation& situation : situations()) {
    INFO(situation.name);
    const Life life = given(situation.name);
    REQUIRE(rows.contains(situation.name) == life.entry.open);
    if (!life.entry.open) continue;
    const Expected& expected = rows.at(situation.name);
    CHECK(without_time(life.next()) == expected.at_once);
    CHECK(without_time(given(situation.name, {after(1h)}).next()) == expected.an_hour_later);
    const bool stopped = life.entry.progress && life.entry.progress->is_stopped();
    CHECK(mover_of(life.entry.state(), stopped, life.policy) == expected.mover);
  }
}

TEST_CASE("settings, other records and the clock alter the next step") {
  struct Expected {
    std::string given;
    std::vector<Step> steps;
    Next next;
  };
  const Step in_the_way = other_record(Readiness::later);
  const Step window = setting("window", [](Policy& policy) { policy.idempotency_window = 1h; });
  const std::vector<Expected> rows{
      // A change waits for another record. A prior version does not, since the latest may need no such record.
      {"new create", {in_the_way}, waits(Why::other_record)},
      {"update in doubt", {after(1min), in_the_way}, waits(Why::other_record)},
      {"in doubt, newer behind", {in_the_way}, advances(Why::prior_given_up)},
      {"in doubt under probe", {after(1min), in_the_way}, probe},
      // A request is repeated only while the remote still knows its idempotency key.
      {"update in doubt", {window, after(1h)}, send},
      {"update in doubt", {window, after(61min)}, advances(Why::must_not_repeat)},
      {"update in doubt", {window, use_probe(), after(61min)}, probe},
      {"create to retry", {window, after(61min)}, send},
      {"update in doubt", {use(DoubtPolicy::hold), use_probe(), after(1min)}, advances(Why::must_not_repeat)},
      // The probe is asked about an awaited change, even if runs are further apart than `ack_within`.
      {"awaited create", {use_probe()}, probe},
      {"awaited create", {use_probe(), after(24h)}, probe},
      // A change that is no longer desired is not sent again.
      {"awaited, row gone", {after(1h), advance()}, advances(Why::no_longer_desired)},
      // A newer version is offered only when the lease of the older has ended.
      {"pulled create", {scan('B')}, waits(Why::awaited)},
      {"pulled create", {scan('B'), after(1h)}, advances(Why::prior_given_up)},
      {"pulled create", {answer(refused)}, stops(Why::refused)},
      // A clock that is set back does not prolong a wait.
      {"create to retry", {after(-2h)}, send},
      {"awaited create", {after(-2h)}, advances(Why::clock_set_back)},
      {"pulled create", {after(-2h)}, send},
  };
  for (const Expected& row : rows) {
    const Life life = given(row.given, row.steps);
    CHECK_MESSAGE(without_time(life.next()) == row.next, row.given, " became ", describe(life));
  }
}

TEST_CASE("a wait says when it ends, and is over at that very time") {
  CHECK(given("awaited create").next().until == start + 1h);
  CHECK(given("pulled create").next().until == start + 1h);
  CHECK(given("blocked delete").next().until == std::nullopt);
  for (const std::string name : {"create to retry", "update in doubt", "out of attempts", "pulled create"}) {
    INFO(name);
    Life life = given(name);
    life.now = life.next().until.value() - 1ms;
    CHECK(life.next().action == Action::wait);
    life.now += 1ms;
    CHECK(life.next() == send);
  }
}

TEST_CASE("one run neither repeats what the remote claimed to have done, nor probes an awaited change twice") {
  const auto in_same_run = [](const Life& life) {
    return without_time(next(life.entry, life.policy, {.now = life.now, .tried_in_this_run = true}));
  };
  const Life claimed = given("new create", {reply(unconfirmed), after(1min)});
  CHECK(in_same_run(claimed) == waits(Why::rests));
  CHECK(claimed.next() == send);
  CHECK(in_same_run(given("new create", {reply(in_doubt), after(1min)})) == send);
  CHECK(in_same_run(given("awaited create", {use_probe()})) == waits(Why::awaited));
}

TEST_CASE("a change that is out of attempts gets its hourly try only while the remote acknowledges others") {
  const Life life = given("out of attempts", {after(1h)});
  CHECK(next(life.entry, life.policy, {.now = life.now, .remote_is_acknowledging = true}) == send);
  CHECK(next(life.entry, life.policy, {.now = life.now}) == waits(Why::out_of_attempts));
}

TEST_CASE("a backoff grows fourfold up to an hour, less up to a quarter that depends on the seed") {
  const std::map<int, Duration> longest{{1, 1s}, {2, 4s}, {3, 16s}, {6, 1024s}, {7, 1h}, {1'000'000, 1h}};
  for (const auto& [attempts, limit] : longest) {
    std::set<Duration> spans;
    for (int64_t seed = 0; seed < 100; ++seed) spans.insert(backoff(1s, attempts, seed));
    CHECK(spans.size() > 50);
    CHECK(*spans.begin() >= limit * 3 / 4);
    CHECK(*spans.rbegin() <= limit);
  }
  CHECK(backoff(0s, 5, 1) == 0s);
}

}  // namespace
}  // namespace settle::test::lifecycle
