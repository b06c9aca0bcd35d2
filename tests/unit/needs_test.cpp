// The rules between parents and children, in each of the situations of lifecycle_next_test.cpp.

#include "model/needs.h"

#include "unit/lifecycle_rig.h"

namespace settle::test::lifecycle {
namespace {

using enum Outcome;

using enum Readiness;

/// In these situations a record has the readiness `usually`, or `otherwise` in the case that the test names.
struct Expected {
  OneOrMore<const char*> given;
  Readiness usually;
  Readiness otherwise;
};

void check_every_situation(const std::function<Readiness(const Entry&, bool)>& readiness,
                           const std::vector<Expected>& rows) {
  std::multiset<std::string> covered;
  for (const Expected& row : rows) {
    for (const std::string name : row.given.items) {
      CHECK_MESSAGE(readiness(given(name).entry, false) == row.usually, name);
      CHECK_MESSAGE(readiness(given(name).entry, true) == row.otherwise, name);
      covered.insert(name);
    }
  }
  for (const NamedSituation& situation : situations())
    CHECK_MESSAGE(covered.count(situation.name) == 1, "one row for ", situation.name);
}

TEST_CASE("a child goes once its parent has arrived, and a repeated child does not wait for its parent's delete") {
  const std::vector<Expected> rows{
      {{"acknowledged create", "new update", "update in doubt", "in doubt, newer behind", "update to confirm",
        "refused update", "invalid row", "held update", "skipped update", "reverted update"},
       ready,
       ready},
      {{"new create", "create to retry", "awaited create", "awaited, newer behind", "awaited, row gone",
        "pulled create", "in doubt under hold", "in doubt under probe", "out of attempts"},
       later,
       later},
      {{"unknown key", "acknowledged delete", "withdrawn create", "awaited, delete behind"}, never, never},
      {{"new delete", "delete that got 404", "blocked delete"}, never, ready},
      {"held delete", later, ready},  // The hold already calls for a person.
  };
  check_every_situation(parent_readiness, rows);
}

TEST_CASE("a child waits for a parent that has come back while its delete is in doubt") {
  CHECK(parent_readiness(given("new delete", {reply(in_doubt), scan('A')}).entry, false) == later);
  CHECK(parent_readiness(given("new delete", {scan('A')}).entry, false) == ready);
}

TEST_CASE("a parent's delete waits for a child whose row A points to it, and for ever if its latest row does too") {
  const std::vector<Expected> rows{
      // The remote does not hold A, and will not be sent it.
      {{"acknowledged delete", "withdrawn create", "update to confirm"}, ready, ready},
      // The child is being deleted.
      {{"new delete", "awaited, delete behind", "delete that got 404", "blocked delete", "held delete"}, later, later},
      // An open change takes the child away, unless it points to the same parent.
      {{"new create", "create to retry", "awaited create", "awaited, newer behind", "awaited, row gone",
        "pulled create", "in doubt under hold", "in doubt under probe", "out of attempts", "new update",
        "update in doubt", "in doubt, newer behind", "refused update", "invalid row", "held update"},
       later,
       never},
      // The remote holds A, and nothing is going to replace it.
      {{"acknowledged create", "skipped update", "reverted update"}, never, never},
      {"unknown key", ready, ready},
  };
  constexpr ChangeId row_a = 1;
  check_every_situation(
      [](const Entry& child, bool points_there) { return child_readiness(child, row_a, points_there); }, rows);
}

TEST_CASE("a parent's delete waits for a payload that the remote only perhaps holds") {
  constexpr ChangeId row_b = 2;
  CHECK(child_readiness(given("in doubt, newer behind").entry, row_b, false) == later);
  CHECK(child_readiness(given("in doubt, newer behind", {reply(in_doubt), reply(accepted)}).entry, row_b, false) ==
        later);
  CHECK(child_readiness(given("update in doubt", {order(Repair::skip)}).entry, row_b, true) == never);
  CHECK(child_readiness(given("reverted update").entry, row_b, false) == ready);
}

TEST_CASE("an obstacle that needs a person blocks the change, and gives the cause, until it has gone") {
  check_sequences({
      {"new create", {other_record(later)}, "v1 create A waiting -> wait; remote none"},
      {"new create", {other_record(never)}, "v1 create A waiting blocked -> wait; remote none"},
      {"blocked delete", {other_record(later)}, "v2 delete waiting -> wait; remote A"},
      {"blocked delete", {other_record(ready)}, "v2 delete waiting -> send; remote A"},
  });
  const Life blocked = given("blocked delete");
  CHECK(blocked.entry.progress.value().cause == blocked.words);
  CHECK(given("blocked delete", {other_record(ready)}).entry.progress.value().cause.empty());
  CHECK_FALSE(given("new create", {other_record(ready)}).entry.progress);
}

}  // namespace
}  // namespace settle::test::lifecycle
