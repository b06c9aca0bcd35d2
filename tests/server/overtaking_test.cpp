// One request for each key is outstanding, so a newer version or a delete never overtakes an older request.

#include "support/keeping_remote.h"

namespace settle::test {
namespace {

TEST_CASE_TEMPLATE("a delete waits for the answer to an accepted create", Project, Singly, InBatches, ByProgram) {
  Project project;
  project.put({1});
  const Arrival create = project.send_one(Treatment::accept);
  project.remove(1);
  CHECK(project.run_once() == Strings{});
  CHECK(project.run_once() == Strings{});

  CHECK(project.land(create) == "207 stale");
  project.converge();
  CHECK(project.target.take_text() == Strings{"delete 1"});
  CHECK(project.target.holds() == "");
}

TEST_CASE_TEMPLATE("an edit waits for an accepted create, and then goes as an update with the answer's remote id",
                   Project, Singly, InBatches, ByProgram) {
  Project project;
  project.put({1});
  const Arrival create = project.send_one(Treatment::accept);
  project.put({1}, "20");
  CHECK(project.run_once() == Strings{});

  CHECK(project.land(create, R"("remote_id": "LATE-1")") == "207 stale");
  project.converge();
  const std::vector<Arrival> sent = project.target.take();
  REQUIRE(sent.size() == 1);
  CHECK(sent[0].op == "update");
  CHECK(sent[0].remote_id == "LATE-1");
  CHECK(project.target.holds() == "1=20");
}

TEST_CASE_TEMPLATE("of the edits that wait for an accepted update, only the newest goes", Project, Singly, InBatches,
                   ByProgram) {
  Project project;
  project.put({1});
  project.deliver();
  project.put({1}, "20");
  const Arrival update = project.send_one(Treatment::accept);
  std::string newest;
  SUBCASE("a new total") { newest = "40"; }
  SUBCASE("the total that was acknowledged before") { newest = "10"; }
  for (const std::string& total : {std::string("30"), newest}) {
    project.put({1}, total);
    CHECK(project.run_once() == Strings{});
  }

  project.land(update);
  project.converge();
  CHECK(project.target.take_text() == Strings{"update 1=" + newest});
  CHECK(project.target.holds() == "1=" + newest);
}

TEST_CASE_TEMPLATE("a row that comes back waits for its accepted delete", Project, Singly, InBatches, ByProgram) {
  Project project;
  project.put({1});
  project.deliver();
  project.remove(1);
  const Arrival removal = project.send_one(Treatment::accept);
  project.put({1});
  CHECK(project.run_once() == Strings{});

  project.land(removal);
  project.converge();
  CHECK(project.target.take_text() == Strings{"create 1=10"});
  CHECK(project.target.holds() == "1=10");
}

TEST_CASE_TEMPLATE("a note of progress keeps an edit waiting, and a late refusal lets it go", Project, Singly,
                   InBatches, ByProgram) {
  Project project;
  project.put({1});
  const Arrival create = project.send_one(Treatment::accept);
  project.put({1}, "20");
  CHECK(project.run_once() == Strings{});
  project.answer_to(create, R"("progress": "in review")");
  CHECK(project.run_once() == Strings{});

  project.answer_to(create, R"("error": "the total is too low")");
  project.converge();
  CHECK(project.target.take_text() == Strings{"create 1=20"});
}

TEST_CASE_TEMPLATE("an accepted request holds up its own keys and no others", Project, Singly, InBatches, ByProgram) {
  Project project;
  project.put({1, 2});
  const Arrival second = project.send_one(Treatment::accept);
  REQUIRE(second.order == 2);
  project.land(second);
  project.put({1, 2, 3}, "20");
  project.run_once();
  CHECK(project.target.holds() == "2=20 3=20");
}

TEST_CASE_TEMPLATE("a newer version stops waiting when ack_within has passed", Project, Singly, InBatches, ByProgram) {
  Project project;
  project.redefine("ack_within = '200ms'");
  project.put({1});
  project.send_one(Treatment::accept);
  project.put({1}, "20");
  system_clock().sleep(250ms);
  project.converge();
  CHECK(project.target.holds() == "1=20");
}

TEST_CASE_TEMPLATE("a newer version waits while the remote answers the older one's repeat with 409", Project, Singly,
                   InBatches) {
  Project project;
  project.put({1});
  const Arrival first = project.send_one(Treatment::hang_up);
  project.target.treat(
      [&](const Arrival& change) { return change.id == first.id ? Treatment::conflict : Treatment::apply; });
  std::string desired;
  SUBCASE("an edit") { project.put({1}, "20"), desired = "1=20"; }
  SUBCASE("a delete") { project.remove(1); }
  for (int runs = 0; runs < 3; ++runs) project.settle({"run"}, Rig::any);
  const std::vector<Arrival> repeats = project.target.take();
  CHECK(repeats.size() == 3);
  for (const Arrival& repeat : repeats) CHECK(repeat.idempotency_key == first.idempotency_key);

  project.target.apply(first);
  project.target.treat(Treatment::apply);
  project.converge();
  CHECK(project.target.holds() == desired);
}

TEST_CASE_TEMPLATE("a remote that answers 409 for ever holds up a newer version only within attempts", Project, Singly,
                   InBatches) {
  Project project;
  project.redefine("", at_once + "attempts = 3");
  project.put({1});
  const Arrival first = project.send_one(Treatment::hang_up);
  project.target.treat(
      [&](const Arrival& change) { return change.id == first.id ? Treatment::conflict : Treatment::apply; });
  project.put({1}, "20");
  project.converge();
  CHECK(project.target.take_text() == Strings{"create 1=10", "create 1=10", "create 1=20"});
}

TEST_CASE_TEMPLATE("a version that was turned away at its first try holds up nothing", Project, Singly, InBatches,
                   ByProgram) {
  Project project;
  project.put({1});
  SUBCASE("for now") { project.send_one(Treatment::conflict); }
  SUBCASE("for good") { project.send_one(Treatment::refuse); }
  project.put({1}, "20");
  CHECK(project.run_once() == Strings{"create 1=20"});
}

TEST_CASE_FIXTURE(Served, "a consumer is offered a newer version only after it has answered the one that it leased") {
  set_up("lease = '1h'");
  define(mirror, to_books);
  put({1, 2});
  run();
  const Json first = pull().at(0);
  std::string op;
  SUBCASE("an edit") { put({1}, "20"), op = "update"; }
  SUBCASE("a delete") { home.sql("DELETE FROM orders WHERE id = 1"), op = "delete"; }
  run();
  CHECK(pulled("branch").empty());

  answer(by_its_id(first, R"("remote_id": "V-1")"));
  run();
  const std::vector<Json> offered = pull("branch");
  REQUIRE(offered.size() == 1);
  CHECK(offered[0]["op"] == op);
  CHECK(offered[0]["remote_id"] == "V-1");
}

TEST_CASE_TEMPLATE("a late refusal that arrives during a version's last try is not counted as acknowledged", Project,
                   Singly, InBatches, ByProgram) {
  Project project;
  project.redefine("", at_once + "attempts = 2");
  project.put({1});
  const Arrival first = project.send_one(Treatment::hang_up);
  SUBCASE("it is out of attempts") {}
  SUBCASE("a newer version waits behind it") { project.put({1}, "20"); }
  project.serve();
  project.target.treat([&](const Arrival& change) {
    if (change.id != first.id) return Treatment::refuse;
    project.answer_to(first, R"("error": "no stock")");
    return Treatment::hang_up;
  });
  const Json result = project.run(Rig::any);
  CHECK(result["acknowledged"] == "0");
  CHECK(result["rows_affected"] == "0");
  CHECK(open_records(result) == 1);
}

TEST_CASE_TEMPLATE("a probe is asked before an accepted record goes again, however far apart runs are", Project, Singly,
                   InBatches) {
  Project project;
  project.redefine("ack_within = '100ms'", Pushing::probe + at_once);
  project.put({1});
  SUBCASE("a create") {}
  SUBCASE("an update") { project.deliver(), project.put({1}, "20"); }
  project.target.apply(project.send_one(Treatment::accept));
  system_clock().sleep(150ms);
  CHECK(project.run_once() == Strings{"probe 1"});
  CHECK(open_records(project.run()) == 0);
}

TEST_CASE_FIXTURE(Singly, "an accepted record goes again if the probe finds it absent after ack_within") {
  redefine("ack_within = '100ms'", probe + at_once);
  put({1});
  send_one(Treatment::accept);
  system_clock().sleep(150ms);
  converge();
  CHECK(target.take_text() == Strings{"probe 1", "create 1=10"});
}

}  // namespace
}  // namespace settle::test
