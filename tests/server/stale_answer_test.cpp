// Answers that come after settle has moved on: to another version, or to another address.

#include <fmt/format.h>

#include "support/keeping_remote.h"

namespace settle::test {
namespace {

const std::string by_key_alone = R"({"key": {"id": 1}})";

/// Runs against a remote that turns the request away, in one subcase for now and in another for good.
Arrival turn_away(Pushing& project) {
  Treatment treatment{};
  SUBCASE("it was to be retried") { treatment = Treatment::conflict; }
  SUBCASE("it was refused") { treatment = Treatment::refuse; }
  return project.send_one(treatment);
}

TEST_CASE_TEMPLATE("a withdrawn create that is acknowledged late is deleted by the next run", Project, Singly,
                   InBatches, ByProgram) {
  Project project;
  project.put({1});
  const Arrival create = turn_away(project);
  project.remove(1);
  project.converge();

  project.land(create, R"("remote_id": "LATE-1")");
  project.run();
  CHECK(project.target.holds() == "");
  const std::vector<Arrival> sent = project.target.take();
  REQUIRE(sent.size() == 1);
  CHECK(sent[0].remote_id == "LATE-1");
}

TEST_CASE_TEMPLATE("a reverted update that is acknowledged late is undone by the next run", Project, Singly, InBatches,
                   ByProgram) {
  Project project;
  project.put({1});
  project.deliver();
  project.put({1}, "20");
  const Arrival update = turn_away(project);
  project.put({1}, "10");
  project.converge();

  project.land(update);
  CHECK(project.run_once() == Strings{"update 1=10"});
  CHECK(project.run_once() == Strings{});
}

TEST_CASE_TEMPLATE("a withdrawn delete that is acknowledged late is undone by the next run", Project, Singly, InBatches,
                   ByProgram) {
  Project project;
  project.put({1});
  project.deliver();
  project.remove(1);
  const Arrival removal = turn_away(project);
  project.put({1});
  project.converge();

  project.land(removal);
  project.run();
  CHECK(project.target.holds() == "1=10");
}

TEST_CASE_TEMPLATE("an older version that is acknowledged after a newer one is overwritten by the next run", Project,
                   Singly, InBatches, ByProgram) {
  Project project;
  project.put({1});
  const Arrival older = turn_away(project);
  project.put({1}, "20");
  project.deliver();

  project.land(older);
  CHECK(project.run_once() == Strings{"update 1=20"});
}

TEST_CASE_FIXTURE(Singly, "a late acknowledgement is reconciled though the next scan does not read its row") {
  const std::string head = stamped + "mode = 'mirror'\noverlap = '1s'\n";
  redefine("", at_once, head);
  put({1}, "10", ago(3h));
  deliver();
  put({1}, "20", ago(2h));
  const Arrival update = send_one(Treatment::refuse);
  put({1}, "10", ago(1h));
  put({2}, "10", ago(1min));
  deliver();

  land(update);
  run();
  CHECK(target.holds() == "1=10 2=10");
}

TEST_CASE_FIXTURE(Singly, "a late answer that shows nothing wrong at the remote sends nothing") {
  put({1});
  SUBCASE("the refusal of a withdrawn create") {
    const Arrival create = send_one(Treatment::conflict);
    remove(1);
    converge();
    answer_to(create, R"("error": "no stock")");
  }
  SUBCASE("an acknowledgement that is repeated after a newer version") {
    const Arrival create = send_one(Treatment::accept);
    land(create);
    put({1}, "20");
    deliver();
    answer_to(create);
  }
  SUBCASE("the acknowledgement of a withdrawn create, in a mode that never deletes") {
    redefine("", at_once, orders);
    const Arrival create = send_one(Treatment::conflict);
    remove(1);
    converge();
    land(create);
  }
  CHECK(open_records(run()) == 0);
  CHECK(target.take_text() == Strings{});
}

TEST_CASE_FIXTURE(Served, "a consumer that acknowledges what it had refused is offered the change that puts it right") {
  define(mirror, to_books);
  put({1, 2});
  run();
  for (const Json& record : pull()) answer(by_its_id(record));
  std::string revert;
  std::string expected;
  SUBCASE("a withdrawn create") { put({3}), revert = "DELETE FROM orders WHERE id = 3", expected = "delete 3=10"; }
  SUBCASE("a reverted update") { put({1}, "20"), revert = "UPDATE orders SET total = 10", expected = "update 1=10"; }
  run();
  const Json refused = pull().at(0);
  answer(by_its_id(refused, R"("error": "the period is closed")"));
  home.sql(revert);
  run();

  answer(by_its_id(refused));
  run();
  const std::vector<Json> offered = pull();
  REQUIRE(offered.size() == 1);
  CHECK(fmt::format("{} {}={}", offered[0]["op"], offered[0]["key.id"], offered[0]["record.total"]) == expected);
}

/// Order 1 is accepted by `sandbox`, and then the connection is pointed at the project's own target.
Arrival accept_at_sandbox(Pushing& project, KeepingRemote& sandbox) {
  sandbox.treat(Treatment::accept);
  project.connect(sandbox);
  project.put({1});
  project.run();
  project.connect(project.target);
  return sandbox.take().at(0);
}

TEST_CASE_TEMPLATE("a record that was only awaited at the old address goes to the new one in the next run", Project,
                   Singly, InBatches, ByProgram) {
  Project project;
  KeepingRemote sandbox;
  accept_at_sandbox(project, sandbox);
  CHECK(project.run_once() == Strings{"create 1=10"});
  CHECK(open_records(project.run()) == 0);
  CHECK(sandbox.take().empty());
}

TEST_CASE_TEMPLATE("an answer from the old address is stale, and stores no remote id", Project, Singly, InBatches,
                   ByProgram) {
  Project project;
  KeepingRemote sandbox;
  const Arrival awaited = accept_at_sandbox(project, sandbox);
  SUBCASE("after the new address has turned the record away") {
    project.target.treat(Treatment::conflict);
    project.run_once();
    project.target.treat(Treatment::apply);
  }
  SUBCASE("after the new address has acknowledged the record") { project.run_once(); }
  CHECK(project.answer_to(awaited, R"("remote_id": "SANDBOX-1")") == "207 stale");

  project.converge();
  REQUIRE(project.target.holds() == "1=10");
  project.put({1}, "20");
  CHECK(project.send_one(Treatment::apply).remote_id == "R-1");
}

TEST_CASE_FIXTURE(Singly, "when both addresses have accepted a record, only the new one's answer settles it") {
  KeepingRemote sandbox;
  const Arrival at_sandbox = accept_at_sandbox(*this, sandbox);
  const Arrival at_target = send_one(Treatment::accept);
  CHECK(answer_to(at_sandbox) == "207 stale");
  CHECK(run()["open.awaiting"] == "1");
  CHECK(land(at_target) == "200 applied");
  CHECK(open_records(run()) == 0);
}

TEST_CASE_FIXTURE(Singly, "a refusal from the old address does not stop a record from going to the new one") {
  KeepingRemote sandbox;
  const Arrival awaited = accept_at_sandbox(*this, sandbox);
  SUBCASE("before the next run") {}
  SUBCASE("after it") { run_once(); }
  answer_to(awaited, R"("error": "unknown account")");
  converge();
  CHECK(target.holds() == "1=10");
}

TEST_CASE_FIXTURE(Singly, "an answer that comes before any run has seen the new address counts for the old one") {
  KeepingRemote sandbox;
  CHECK(answer_to(accept_at_sandbox(*this, sandbox)) == "200 applied");
  CHECK(settle({"run"}, 1).err == Has{"address"});
  CHECK(target.take().empty());
  settle({"approve", "orders"});
  converge();
  CHECK(target.holds() == "1=10");
}

TEST_CASE_FIXTURE(Singly, "a child does not go with the remote id that the old address gave its parent") {
  KeepingRemote sandbox;
  const Arrival awaited = accept_at_sandbox(*this, sandbox);
  bool held = false;
  SUBCASE("the answer comes before the next run") { held = true; }
  SUBCASE("it comes after") { run_once(); }
  answer_to(awaited, R"("remote_id": "SANDBOX-1")");
  define(orders, ack + "request = 'PUT /receipts/{{@needs.order}}'",
         "[needs.order]\nreconciler = 'orders'\nkey = 'id'\n" + at_once, "receipts");
  settle({"run"}, any);
  if (held) settle({"approve", "orders"});
  settle({"run"}, any);
  settle({"run"});
  CHECK(calls() == Strings{"PUT /receipts/R-1"});
}

TEST_CASE_FIXTURE(Singly, "an answer still applies after an edit of the connection that keeps its address") {
  put({1});
  const Arrival create = send_one(Treatment::accept);
  connect(target, "timeout = '20s'");
  CHECK(run_once() == Strings{});
  CHECK(land(create) == "200 applied");
}

TEST_CASE_TEMPLATE("an answer by key alone that comes twice does not acknowledge the next version", Project, Singly,
                   InBatches, ByProgram) {
  Project project;
  project.put({1});
  project.target.apply(project.send_one(Treatment::accept));
  CHECK(project.answer(by_key_alone) == "200 applied");
  project.put({1}, "20");
  std::string state;
  SUBCASE("which was refused") { project.send_one(Treatment::refuse), state = "failed"; }
  SUBCASE("which is to be retried") { project.send_one(Treatment::conflict), state = "waiting"; }
  SUBCASE("which is in doubt") { project.send_one(Treatment::hang_up), state = "in_doubt"; }

  CHECK_FALSE(project.answer(by_key_alone) == Has{"applied"});
  CHECK(project.summary({"status"})["open." + state] == "1");
}

TEST_CASE_FIXTURE(Singly, "an answer by key and version settles a version that is in doubt") {
  put({1});
  send_one(Treatment::hang_up);
  CHECK(answer(R"({"key": {"id": 1}, "version": 1})") == "200 applied");
  CHECK(run_once() == Strings{});
}

TEST_CASE_FIXTURE(Singly, "an answer by key alone settles the awaited version, and not the edit that waits behind it") {
  put({1});
  target.apply(send_one(Treatment::accept));
  put({1}, "20");
  CHECK(run_once() == Strings{});
  CHECK(answer(by_key_alone) == "207 stale");
  CHECK_FALSE(answer(by_key_alone) == Has{"applied"});
  converge();
  CHECK(target.take_text() == Strings{"update 1=20"});
}

TEST_CASE_FIXTURE(Served, "a consumer's answer by key alone does not acknowledge a version that is not awaiting") {
  set_up("lease = '1h'");
  define(orders, to_books);
  put({1});
  run();
  pull();
  CHECK(answer(by_key_alone) == "200 applied");
  put({1}, "20");
  run();
  std::string state;
  SUBCASE("it was not offered yet") { state = "waiting"; }
  SUBCASE("it was refused") { answer(by_its_id(pull().at(0), R"("error": "no stock")")), state = "failed"; }

  CHECK_FALSE(answer(by_key_alone) == Has{"applied"});
  CHECK(summary({"status"})["open." + state] == "1");
}

TEST_CASE_FIXTURE(Singly, "a stored 202 that an edited rule would accept does not overrule the refusal that followed") {
  put({1});
  answer_to(send_one(Treatment::accept), R"("error": "no")");
  redefine("", "[create]\nack = '@status IN (200, 202)'\n" + at_once);
  CHECK(run_once() == Strings{"create 1=10"});
}

TEST_CASE_FIXTURE(Singly, "no delete follows a create that was accepted and then refused") {
  put({1, 2});
  target.treat([](const Arrival& change) { return change.order == 1 ? Treatment::accept : Treatment::apply; });
  run();
  const std::vector<Arrival> sent = target.take();
  remove(1);
  run_once();
  answer_to(sent.at(0).order == 1 ? sent.at(0) : sent.at(1), R"("error": "no")");
  CHECK(run_once() == Strings{});
  CHECK(open_records(run()) == 0);
}

}  // namespace
}  // namespace settle::test
