#include "unit/lifecycle_rig.h"

namespace settle::test::lifecycle {
namespace {

std::string describe(const Life& life, const Version& version) {
  if (version.op == Op::none) return "bad row";
  const std::string text = "v" + std::to_string(version.number) + " " + std::string(name_of(version.op));
  return version.op == Op::remove ? text : text + " " + life.rows.at(version.content);
}

std::string describe(const Life& life, const RemoteState& remote) {
  const auto row = [&](ChangeId content) { return std::string(1, life.rows.at(content)); };
  if (remote.acknowledged == 0) return remote.doubt == 0 ? "none" : "perhaps " + row(remote.doubt);
  if (remote.doubt == 0) return row(remote.acknowledged);
  return row(remote.acknowledged) + " or " + (remote.doubt == remote.acknowledged ? "not" : row(remote.doubt));
}

std::string describe_open_change(const Life& life) {
  constexpr std::array actions{"send", "probe", "advance", "wait", "stop"};
  const Entry& entry = life.entry;
  const Progress progress = entry.progress.value_or(Progress{});
  std::string text = describe(life, entry.sending()) + " " + std::string(name_of(entry.state()));
  if (entry.state() == State::held) text += " by " + std::string(name_of(progress.guard));
  if (progress.condition != Condition::none && progress.condition != Condition::sent_once)
    text += " " + std::string(name_of(progress.condition));
  if (progress.leaving) text += " leaving";
  if (progress.prior) text += ", then " + describe(life, entry.latest);
  return text + " -> " + actions.at(static_cast<size_t>(life.next().action));
}

}  // namespace

std::string describe(const Life& life) {
  const Entry& entry = life.entry;
  if (!entry.known()) return "unknown";
  const std::string ending(entry.ending == Ending::remote ? "acknowledged" : name_of(entry.ending));
  std::string text = entry.open ? describe_open_change(life) : describe(life, entry.latest) + " " + ending;
  text += "; remote " + describe(life, entry.at_remote());
  if (!entry.late) return text;
  return text + "; v" + std::to_string(life.numbers.at(entry.late->version)) +
         (entry.late->landed ? " landed" : " may land");
}

/// If you add a situation here, each of the complete tables fails until it has rows for it.
const std::vector<NamedSituation>& situations() {
  using enum Outcome;
  static const std::vector<NamedSituation> all{
      {"unknown key", "", {}},
      {"new create", "unknown key", {scan('A')}},
      {"acknowledged create", "new create", {reply(acknowledged, "first id")}},
      {"new update", "acknowledged create", {scan('B')}},
      {"new delete", "acknowledged create", {scan(no_row)}},
      {"acknowledged delete", "new delete", {reply(acknowledged)}},
      {"create to retry", "new create", {reply(retry)}},
      {"awaited create", "new create", {reply(accepted)}},
      {"awaited, newer behind", "awaited create", {scan('B')}},
      {"awaited, delete behind", "awaited create", {scan(no_row)}},
      {"awaited, row gone", "awaited create", {use(Mode::upsert), scan(no_row)}},
      {"pulled create", "new create", {use_pull(), pull()}},
      {"update in doubt", "new update", {reply(in_doubt)}},
      {"in doubt, newer behind", "update in doubt", {scan('C')}},
      {"in doubt under hold", "new create", {use(DoubtPolicy::hold), reply(in_doubt)}},
      {"in doubt under probe", "new create", {use(DoubtPolicy::probe), reply(in_doubt)}},
      {"update to confirm", "in doubt, newer behind", {reply(in_doubt), reply(acknowledged)}},
      {"refused update", "new update", {reply(refused)}},
      {"out of attempts", "create to retry", {reply(retry), reply(retry)}},
      {"delete that got 404", "new delete", {reply_404()}},
      {"blocked delete", "new delete", {other_record(Readiness::never)}},
      {"invalid row", "acknowledged create", {scan(bad_row)}},
      {"held update", "acknowledged create", {scan('B', {Guard::redefined, true})}},
      {"held delete", "acknowledged create", {scan(no_row, {Guard::removals})}},
      {"skipped update", "refused update", {order(Repair::skip)}},
      {"reverted update", "refused update", {scan('A')}},
      {"withdrawn create", "create to retry", {scan(no_row)}},
  };
  return all;
}

Life given(const std::string& name, const std::vector<Step>& steps) {
  const auto found = std::ranges::find(situations(), name, &NamedSituation::name);
  REQUIRE_MESSAGE(found != situations().end(), "no situation is called '", name, "'");
  Life life = found->earlier.empty() ? Life() : given(found->earlier, found->steps);
  for (const Step& step : steps)
    REQUIRE_MESSAGE(step(life), "'", step.name, "' cannot happen to '", describe(life), "', which began as ", name);
  return life;
}

void check_sequences(const std::vector<Sequence>& sequences, const std::vector<Step>& complete_for) {
  std::multiset<std::string> covered;
  for (const Sequence& sequence : sequences) {
    std::string trace = sequence.given;
    for (const Step& step : sequence.steps) trace += " + " + step.name;
    const Life life = given(sequence.given, sequence.steps);
    const std::string text = describe(life) == describe(given(sequence.given)) ? "as before" : describe(life);
    CHECK_MESSAGE((life.said.empty() ? text : life.said + ": " + text) == sequence.expected, trace);
    covered.insert(trace);
  }
  for (const NamedSituation& situation : situations()) {
    for (const Step& step : complete_for) {
      const std::string trace = situation.name + " + " + step.name;
      if (Life life = given(situation.name); step(life))
        CHECK_MESSAGE(covered.count(trace) == 1, "there must be one row for ", trace);
    }
  }
}

}  // namespace settle::test::lifecycle
