// What must hold for any sequence of events. A failure prints a short sequence that shows it.

#include "support/dice.h"
#include "unit/lifecycle_rig.h"

namespace settle::test::lifecycle {
namespace {

using enum Outcome;

using Steps = std::vector<Step>;
/// Takes a sequence from an unknown key, and passes over any step that cannot happen. Returns what went wrong, if
/// anything did.
using Property = std::function<std::string(const Steps&)>;

/// Any step can be drawn. The commoner ones are listed several times.
Steps all_steps() {
  Steps steps{scan(bad_row),      scan(no_row, {Guard::removals}),
              request_leaves(),   scan('B', {Guard::redefined, true}),
              reply_404(),        scan('A', {.stale = true}),
              found_unfit(),      scan(no_row, {.edited = true}),
              rules_edited(),     route_proved(),
              twin_checked(true), twin_checked(false),
              readdressed(true),  readdressed(false),
              after(-2h),         parent_lost_id('A')};
  for (int times = 0; times < 3; ++times) {
    steps.insert(steps.end(),
                 {scan('A'), scan('B'), scan('C'), scan(no_row), reply(acknowledged, "id"), reply(accepted),
                  reply(in_doubt), pull(), advance(), confirmation_due(), other_record(Readiness::ready)});
  }
  steps.insert(steps.end(), {after(1min), after(1h), other_record(Readiness::later), other_record(Readiness::never)});
  for (const Outcome outcome : every<Outcome>()) steps.push_back(reply(outcome));
  for (const Outcome outcome : {acknowledged, absent, in_doubt, unconfirmed, pause})
    steps.push_back(probe_says(outcome));
  for (const Outcome outcome : {acknowledged, refused, accepted})
    steps.insert(steps.end(), {answer(outcome), answer(outcome, {.by_key_alone = true})});
  for (const int64_t version : {1, 2, 3}) steps.insert(steps.end(), {answer(acknowledged, {version}), undo(version)});
  for (const Repair repair : every<Repair>()) steps.push_back(order(repair));
  for (const auto found : {Audited::Found::same, Audited::Found::different, Audited::Found::missing})
    steps.insert(steps.end(), {audit({.found = found, .repair = true}), audit({.found = found, .adopt = true})});
  return steps;
}

Steps random_sequence(uint64_t seed) {
  static const Steps choices = all_steps();
  Dice dice(seed);
  Steps steps{use(dice.among({Mode::mirror, Mode::mirror, Mode::upsert, Mode::once})),
              use(dice.among({DoubtPolicy::resend, DoubtPolicy::resend, DoubtPolicy::hold, DoubtPolicy::probe}))};
  if (dice.chance(30)) steps.push_back(use_probe());
  if (dice.chance(15)) steps.push_back(use_pull());
  if (dice.chance(15)) steps.push_back(setting("keep_unsent", [](Policy& policy) { policy.keep_unsent = true; }));
  if (dice.chance(15)) steps.push_back(setting("window", [](Policy& policy) { policy.idempotency_window = 30min; }));
  for (int count = 0; count < 80; ++count)
    steps.push_back(choices.at(static_cast<size_t>(dice.pick(static_cast<int>(choices.size())))));
  return steps;
}

/// Leaves out steps for as long as the property still fails.
Steps shortened(Steps steps, const Property& property) {
  for (size_t index = 0; index < steps.size(); ++index) {
    Steps fewer = steps;
    fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(index));
    if (!property(fewer).empty()) return shortened(fewer, property);
  }
  return steps;
}

void check_random_sequences(const Property& property) {
  constexpr uint64_t seeds = 1500;
  std::string failure;
  for (uint64_t seed = 1; seed <= seeds && failure.empty(); ++seed) {
    if (property(random_sequence(seed)).empty()) continue;
    const Steps steps = shortened(random_sequence(seed), property);
    failure = "seed " + std::to_string(seed) + ": " + property(steps) + ", after";
    for (const Step& step : steps) failure += " + " + step.name;
  }
  CHECK_MESSAGE(failure.empty(), failure);
}

/// Checks a rule about the entry before each step, the step, and the record after it.
void check_each_step(const std::function<bool(const Entry&, const Step&, const Life&)>& rule) {
  check_random_sequences([&](const Steps& steps) -> std::string {
    Life life;
    for (const Step& step : steps) {
      const Entry before = life.entry;
      if (step(life) && !rule(before, step, life)) return describe(life);
    }
    return "";
  });
}

/// Gives the same steps to two records, of which the second is `altered` before each step. They must stay alike.
void check_no_difference(const std::function<void(Life&)>& alter) {
  const auto decided = [](const Life& life) {
    Entry entry = life.entry;
    if (entry.progress) entry.progress->cause.clear();
    const Effects& effects = life.effects;
    return std::tuple(entry, entry.open ? life.next() : Next{}, life.said, effects.acknowledged,
                      effects.acknowledged_version, effects.remote_id, effects.keeps_known_remote_id, effects.answer,
                      effects.objection);
  };
  check_random_sequences([&](const Steps& steps) -> std::string {
    Life plain;
    Life altered;
    for (const Step& step : steps) {
      alter(altered);
      if (step(plain) != step(altered) || decided(plain) != decided(altered))
        return "'" + describe(plain) + "' differs from '" + describe(altered) + "'";
    }
    return "";
  });
}

bool is_order(const Step& step) { return step.name.starts_with("settle "); }

TEST_CASE("no event that the engine can give throws, even if the settings are edited on the way") {
  const Steps edits{use(Mode::mirror),      use(Mode::upsert),       use(Mode::once), use(DoubtPolicy::resend),
                    use(DoubtPolicy::hold), use(DoubtPolicy::probe), use_pull()};
  check_random_sequences([&](const Steps& steps) -> std::string {
    Life life;
    try {
      for (const Step& step : steps) {
        step(life);
        if (step.name == "rules edited") edits.at(life.numbers.size() % edits.size())(life) && step(life);
        if (life.entry.open) static_cast<void>(life.next());
      }
    } catch (const std::exception& error) {
      return error.what();
    }
    return "";
  });
}

TEST_CASE("only the remote's word or a person's order acknowledges, and each is recorded as what it is") {
  check_each_step([](const Entry& before, const Step& step, const Life& life) {
    const Entry& entry = life.entry;
    const ChangeId held = entry.at_remote().acknowledged;
    const auto is_done = [](const Entry& one) { return one.known() && !one.open && is_acknowledged(one.ending); };
    const bool remote_has_more = held != 0 && held != before.at_remote().acknowledged;
    const bool newly_done = is_done(entry) && !is_done(before);
    const std::optional<Ending> ending = life.effects.acknowledged;
    if (is_order(step)) return ending != Ending::remote && (ending || !newly_done);
    const bool remote_said_so =
        step.name.find("acknowledged") != std::string::npos || step.name == "reply 404" || step.name == "route proved";
    return ending ? remote_said_so && ending == Ending::remote : !remote_has_more && !newly_done;
  });
}

TEST_CASE("while a request is outstanding, no other version of its key can be sent") {
  check_random_sequences([](const Steps& steps) -> std::string {
    Life life;
    ChangeId outstanding = 0;
    Time until;
    for (const Step& step : steps) {
      const Entry before = life.entry;
      if (!step(life)) continue;
      const Entry& entry = life.entry;
      const bool same_version = entry.open && entry.sending().id == before.sending().id;
      const bool is_about_request = step.name.starts_with("reply") || step.name.starts_with("answer");
      // The remote's last word ends the wait. So do a person, a new address, and a clock that jumps back.
      if (life.effects.acknowledged || step.name.find("refused") != std::string::npos || is_order(step) ||
          step.name.starts_with("reply") || step.name.starts_with("another") || step.name == after(-2h).name)
        outstanding = 0;
      if ((is_about_request || step.name == "pull") && same_version && entry.state() == State::awaiting &&
          entry.progress != before.progress) {
        outstanding = entry.sending().id;
        until = entry.progress.value().awaited_until.value();
      }
      if (outstanding != 0 && life.now < until && life.is_next(Action::send) && entry.sending().id != outstanding)
        return describe(life);
    }
    return "";
  });
}

TEST_CASE("a few advances always lead to a step of another kind, or close the change") {
  check_each_step([](const Entry& /*before*/, const Step& /*step*/, const Life& life) {
    if (!life.is_next(Action::advance)) return true;
    Life advanced = life;
    for (int times = 0; times < 3 && advanced.is_next(Action::advance); ++times)
      advanced.take(Advanced{advanced.next().why});
    return !advanced.is_next(Action::advance);
  });
}

TEST_CASE("a closed entry has no progress, and a version that can be sent has a payload") {
  check_each_step([](const Entry& /*before*/, const Step& /*step*/, const Life& life) {
    if (!life.entry.open) return !life.entry.progress;
    const Version& version = life.entry.sending();
    return !life.is_next(Action::send) || (version.op != Op::none && version.content != 0);
  });
}

TEST_CASE("an order that meets an objection changes nothing") {
  check_each_step([](const Entry& before, const Step& /*step*/, const Life& life) {
    return life.effects.objection == nullptr || life.entry == before;
  });
}

TEST_CASE("where `needs_whole_entry` is false, the open change alone gives the same result as the whole entry") {
  check_no_difference([](Life& life) { life.loads_whole_entries = false; });
}

TEST_CASE("no decision depends on the wording of a cause or a detail") {
  check_no_difference([](Life& life) {
    life.words = "offered to consumer: held, invalid, in doubt";
    if (life.entry.progress) life.entry.progress->cause = life.last_request % 2 == 0 ? "" : life.words;
  });
}

}  // namespace
}  // namespace settle::test::lifecycle
