// A request that got no answer may still land. If a newer version was acknowledged meanwhile, a run confirms that
// version once the connection's `lands_within` has passed.

#include <atomic>
#include <future>

#include "support/keeping_remote.h"

namespace settle::test {
namespace {

const std::string lands_soon = "lands_within = '600ms'";

void let_lands_within_pass() { system_clock().sleep(650ms); }

int to_confirm(Pushing& project) { return project.summary({"status"}).number("to_confirm"); }

/// Runs until the newest version is acknowledged, while every repeat of `lost` goes unanswered. Returns that version.
Arrival overtake(Pushing& project, const Arrival& lost) {
  project.target.treat(
      [id = lost.id](const Arrival& change) { return change.id == id ? Treatment::hang_up : Treatment::apply; });
  project.converge();
  return project.target.take().back();
}

/// The update of order 1 to 20 gets no answer, and then its update to 30 is acknowledged. Returns both updates.
std::pair<Arrival, Arrival> overtake_an_update(Pushing& project) {
  project.put({1});
  project.deliver();
  project.put({1}, "20");
  const Arrival lost = project.send_one(Treatment::hang_up);
  project.put({1}, "30");
  return {lost, overtake(project, lost)};
}

TEST_CASE_TEMPLATE("an update that lands after a newer one is put right by a new version, once", Project, Singly,
                   InBatches, ByProgram) {
  Project project;
  project.connect(project.target, lands_soon);
  const auto [lost, newer] = overtake_an_update(project);
  project.target.apply(lost);
  let_lands_within_pass();

  CHECK(open_records(project.run()) == 0);
  CHECK(project.target.holds() == "1=30");
  const std::vector<Arrival> sent = project.target.take();
  REQUIRE(sent.size() == 1);
  CHECK(sent[0].op == "update");
  CHECK(sent[0].remote_id == "R-1");
  // A remote that drops repeats would ignore a confirmation that reused either of these.
  CHECK(sent[0].id != newer.id);
  if (!newer.idempotency_key.empty()) CHECK(sent[0].idempotency_key != newer.idempotency_key);

  CHECK(to_confirm(project) == 0);
  CHECK(project.run_once() == Strings{});
}

TEST_CASE_TEMPLATE("a delete is confirmed if the create before it got no answer", Project, Singly, InBatches,
                   ByProgram) {
  Project project;
  project.connect(project.target, lands_soon);
  project.put({1});
  const Arrival create = project.send_one(Treatment::hang_up);
  project.remove(1);
  const Arrival removal = overtake(project, create);
  REQUIRE(removal.op == "delete");
  SUBCASE("the create lands") { project.target.apply(create); }
  SUBCASE("the create never lands") {}
  let_lands_within_pass();

  CHECK(open_records(project.run()) == 0);
  const std::vector<Arrival> sent = project.target.take();
  REQUIRE(sent.size() == 1);
  CHECK(sent[0].op == "delete");
  CHECK(sent[0].id != removal.id);
  CHECK(project.target.holds() == "");
}

TEST_CASE_FIXTURE(Singly, "a record is sent again if its earlier delete lands after it came back") {
  connect(target, lands_soon);
  put({1});
  deliver();
  remove(1);
  const Arrival removal = send_one(Treatment::hang_up);
  put({1}, "20");
  overtake(*this, removal);
  target.apply(removal);
  let_lands_within_pass();
  run();
  CHECK(target.holds() == "1=20");
}

TEST_CASE_FIXTURE(Singly, "a confirmation carries the newest content, and does not lead to another") {
  connect(target, "lands_within = '1s'");
  const Arrival lost = overtake_an_update(*this).first;
  put({1}, "40");
  deliver();
  target.apply(lost);
  system_clock().sleep(1050ms);
  CHECK(run_once() == Strings{"update 1=40"});
  CHECK(to_confirm(*this) == 0);
}

TEST_CASE_TEMPLATE("until lands_within has passed, a record to confirm is counted, but is neither open nor sent",
                   Project, Singly, InBatches, ByProgram) {
  Project project;
  overtake_an_update(project);
  CHECK(open_records(project.run()) == 0);
  CHECK(project.target.take_text() == Strings{});
  CHECK(open_records(project.summary({"status"})) == 0);
  CHECK(to_confirm(project) == 1);
}

TEST_CASE_FIXTURE(Singly, "an acknowledged repeat does not show that the first request will never land") {
  put({1});
  send_one(Treatment::hang_up);
  deliver();
  CHECK(to_confirm(*this) == 0);
  put({1}, "20");
  deliver();
  CHECK(to_confirm(*this) == 1);
}

TEST_CASE_FIXTURE(InBatches, "of a batch that got no answer, only the records with a newer version are confirmed") {
  put({1, 2, 3});
  send_one(Treatment::hang_up);
  put({1, 3}, "20");
  converge();
  CHECK(target.holds() == "1=20 2=10 3=20");
  CHECK(to_confirm(*this) == 2);
}

TEST_CASE_FIXTURE(Singly, "a request that was in flight when its run was killed may still land") {
  put({1});
  std::atomic<bool> arrived = false;
  std::promise<void> killed;
  target.treat([&arrived, done = killed.get_future().share()](const Arrival&) {
    arrived = true;
    done.wait();
    return Treatment::hang_up;
  });
  auto doomed = start({"run"});
  until([&] { return arrived.load(); });
  doomed.reset();
  killed.set_value();

  target.treat(Treatment::apply);
  put({1}, "20");
  converge();
  CHECK(to_confirm(*this) == 1);
}

TEST_CASE_TEMPLATE("a request that the remote answered needs no confirmation", Project, Singly, InBatches, ByProgram) {
  Project project;
  project.put({1});
  SUBCASE("it was acknowledged") { project.deliver(); }
  SUBCASE("it was refused") { project.send_one(Treatment::refuse); }
  SUBCASE("it was accepted, and acknowledged later") { project.land(project.send_one(Treatment::accept)); }
  project.put({1}, "20");
  project.deliver();
  CHECK(to_confirm(project) == 0);
}

TEST_CASE_TEMPLATE("a lands_within of 0s turns confirmation off", Project, Singly, ByProgram) {
  Project project;
  project.connect(project.target, "lands_within = '0s'");
  overtake_an_update(project);
  CHECK(to_confirm(project) == 0);
  CHECK(project.run_once() == Strings{});
}

TEST_CASE_FIXTURE(Singly, "a confirmation asks the probe first, and sends only if the older version did land") {
  connect(target, lands_soon);
  redefine("", probe + at_once);
  const Arrival lost = overtake_an_update(*this).first;
  Strings expected{"probe 1"};
  SUBCASE("the remote has the newest") {}
  SUBCASE("the remote has the older") { target.apply(lost), expected.emplace_back("update 1=30"); }
  let_lands_within_pass();

  converge();
  CHECK(target.take_text() == expected);
  CHECK(target.holds() == "1=30");
  CHECK(to_confirm(*this) == 0);
  CHECK(run_once() == Strings{});
}

TEST_CASE_FIXTURE(Singly, "a confirmation that the remote turns away is open until it is acknowledged") {
  connect(target, lands_soon);
  target.apply(overtake_an_update(*this).first);
  let_lands_within_pass();
  target.treat(Treatment::conflict);
  CHECK(open_records(run(75)) == 1);
  deliver();
  CHECK(target.holds() == "1=30");
}

TEST_CASE_FIXTURE(Singly, "nothing is confirmed where a record must not be applied twice") {
  connect(target, lands_soon);
  put({1});
  SUBCASE("under hold") {
    redefine("in_doubt = 'hold'");
    send_one(Treatment::hang_up);
    settle({"ack", "orders", "1"});
    put({1}, "20");
  }
  SUBCASE("in once mode") {
    redefine("", at_once, orders + "mode = 'once'\n");
    send_one(Treatment::hang_up);
    deliver();
    settle({"resend", "orders", "1"});
  }
  deliver();
  CHECK(to_confirm(*this) == 0);
  let_lands_within_pass();
  CHECK(run_once() == Strings{});
}

TEST_CASE_FIXTURE(Singly, "a plan shows the confirmation that the next run sends") {
  connect(target, lands_soon);
  overtake_an_update(*this);
  let_lands_within_pass();
  const std::vector<Json> planned = summary({"plan", "--requests"}).at("requests").items();
  REQUIRE(planned.size() == 1);
  CHECK(Json(planned[0]["body"])["record.total"] == "30");
  CHECK(run_once() == Strings{"update 1=30"});
}

}  // namespace
}  // namespace settle::test
