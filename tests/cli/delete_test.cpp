// What shows that a delete is done: a 404 or 410 on a route that works, or a probe that says so.

#include <algorithm>

#include "support/rig.h"

namespace settle::test {
namespace {

const std::string record_probe = "[probe]\nrequest = 'GET /orders/{{id}}'\nack = '@status = 200'\n";
const std::string task_probe =
    "[probe]\nrequest = 'GET /tasks/{{@id}}'\nack = \"@json ->> 'status' = 'succeeded'\"\n"
    "absent = \"@json ->> 'status' = 'failed'\"\n";

/// Orders 1 to 4 have been acknowledged.
struct Deleting : Rig {
  Deleting() {
    route("/orders");
    put({1, 2, 3, 4});
    run();
    remote.take();
  }

  void route(const std::string& path, const std::string& tail = "", const std::string& send = "") {
    define(mirror, ack + send,
           "[delete]\nrequest = 'DELETE " + path + "/{{id}}'\nack = '@status = 204'\n" + tail + at_once);
  }
  void remove(int id) { home.sql("DELETE FROM orders WHERE id = " + std::to_string(id)); }
  void reply(const Answer& to_deletes, const Answer& to_probes = {500}) {
    remote.answer([=](const Received& request) { return request.method == "GET" ? to_probes : to_deletes; });
  }
  std::string state_of(int id) {
    return Json(settle({"list", "orders", std::to_string(id), "--json"}).out)["records.0.state"];
  }

  /// Leaves the delete of order 1 in doubt under the policy `probe`.
  void lose_a_delete(const std::string& probe) {
    route("/orders", probe, "in_doubt = 'probe'");
    remove(1);
    reply({Answer::hang_up});
    run(75);
    remote.take();
  }
  long deletes_sent() { return std::ranges::count(calls(), "DELETE /orders/1"); }
};

TEST_CASE_FIXTURE(Deleting, "a 404 or 410 to a delete fails on a route that has never acknowledged one") {
  SUBCASE("404") { reply({404}); }
  SUBCASE("410") { reply({410}); }
  remove(1);
  const Json result = run(1);
  CHECK(result["open.failed"] == "1");
  CHECK(result["causes.0.cause"] == Has{"route may be wrong"});
}

TEST_CASE_FIXTURE(Deleting, "a 404 or 410 acknowledges a delete once its route has acknowledged another") {
  reply({204, ""});
  remove(1);
  run();
  SUBCASE("404") { reply({404}); }
  SUBCASE("410") { reply({410}); }
  SUBCASE("after an edit of something else") { reply({404}), route("/orders", "", "headers = { X-Trace = 'on' }"); }
  remove(2);
  CHECK(run().counts() == "1 1 1");
  CHECK(state_of(2) == "deleted");
}

TEST_CASE_FIXTURE(Deleting, "a route is still known to work after its history has been pruned") {
  home.write("settle.toml", "keep_history = '1s'\n" + home.read("settle.toml"));
  reply({204, ""});
  remove(1);
  run();
  system_clock().sleep(1050ms);
  run();
  reply({404});
  remove(2);
  CHECK(run().counts() == "1 1 1");
}

TEST_CASE_FIXTURE(Deleting, "a delete that one route acknowledged does not vouch for an edited route") {
  reply({204, ""});
  remove(1);
  run();
  route("/odrers");
  reply({404});
  remove(2);
  CHECK(run(1)["causes.0.cause"] == Has{"route may be wrong"});

  route("/orders");
  reply({204, ""});
  CHECK(run().counts() == "1 1 1");
}

TEST_CASE_FIXTURE(Deleting, "a delete that the old address acknowledged does not vouch for the new address") {
  reply({204, ""});
  remove(1);
  run();
  HttpServer other;
  other.answer([](const Received& request) { return request.method == "DELETE" ? Answer{404} : Answer{}; });
  configure("", other.url());
  run(1);
  settle({"approve", "orders"});
  run();
  remove(2);
  CHECK(run(1)["causes.0.cause"] == Has{"route may be wrong"});
}

TEST_CASE_FIXTURE(Deleting, "a 404 that ends the delete of a perhaps applied create does not vouch for the route") {
  put({5});
  reply({Answer::hang_up});
  run(75);
  remove(5);
  reply({404});
  run(any);
  run(any);
  CHECK(state_of(5) == "deleted");
  remove(1);
  run(1);
  CHECK(state_of(1) == "failed");
}

TEST_CASE_FIXTURE(Deleting, "a 404 on a route that has never worked acknowledges a delete if the probe agrees") {
  route("/orders", record_probe + "absent = '@status = 404'\n");
  remove(1);
  bool is_absent = true;
  SUBCASE("the probe finds it absent") { reply({404}, {404}); }
  SUBCASE("the probe finds it there") { reply({404}, {200}), is_absent = false; }
  run(any);
  run(any);
  CHECK((state_of(1) == "deleted") == is_absent);
}

TEST_CASE_FIXTURE(Deleting, "a probe that gets 404 or 410 acknowledges a delete in doubt, if `absent` says so") {
  lose_a_delete(record_probe + "absent = '@status IN (404, 410)'\n");
  SUBCASE("404") { reply({500}, {404}); }
  SUBCASE("410") { reply({500}, {410}); }
  run();
  CHECK(calls() == Strings{"GET /orders/1"});
  CHECK(state_of(1) == "deleted");
}

TEST_CASE_FIXTURE(Deleting, "a probe that finds the record sends its delete again") {
  lose_a_delete(record_probe + "absent = '@status = 404'\n");
  reply({204, ""}, {200});
  run();
  CHECK(calls() == Strings{"GET /orders/1", "DELETE /orders/1"});
}

TEST_CASE_FIXTURE(Deleting, "without `delete_ack`, a probe that gets 200 does not acknowledge a delete") {
  SUBCASE("the task has failed") {
    lose_a_delete(task_probe);
    reply({409}, {200, R"({"status": "failed"})"});
  }
  SUBCASE("the task has succeeded") {
    lose_a_delete(task_probe);
    reply({409}, {200, R"({"status": "succeeded"})"});
  }
  SUBCASE("a search finds nothing") {
    lose_a_delete(
        "[probe]\nrequest = 'GET /search/{{id}}'\nack = 'json_array_length(@json) = 1'\n"
        "absent = 'json_array_length(@json) = 0'\n");
    reply({409}, {200, "[]"});
  }
  CHECK(run(any)["acknowledged"] == "0");
  CHECK(state_of(1) != "deleted");
}

TEST_CASE_FIXTURE(Deleting, "`delete_ack` tells a task that applied a delete from one that did not") {
  lose_a_delete(task_probe + "delete_ack = \"@json ->> 'status' = 'succeeded'\"\n");
  SUBCASE("the task has succeeded") {
    reply({409}, {200, R"({"status": "succeeded"})"});
    run();
    CHECK(state_of(1) == "deleted");
    CHECK(deletes_sent() == 0);
  }
  SUBCASE("the task has failed") {
    reply({409}, {200, R"({"status": "failed"})"});
    CHECK(run(any)["acknowledged"] == "0");
  }
  SUBCASE("the task is still running") {
    reply({409}, {200, R"({"status": "running"})"});
    CHECK(run(any)["acknowledged"] == "0");
    CHECK(deletes_sent() == 0);
  }
}

TEST_CASE_FIXTURE(Deleting, "`delete_ack` lets an empty search acknowledge a delete") {
  lose_a_delete(
      "[probe]\nrequest = 'GET /search/{{id}}'\nack = 'json_array_length(@json) = 1'\n"
      "absent = 'json_array_length(@json) = 0'\ndelete_ack = 'json_array_length(@json) = 0'\n");
  reply({409}, {200, "[]"});
  run();
  CHECK(calls() == Strings{"GET /search/1"});
  CHECK(state_of(1) == "deleted");
}

TEST_CASE_FIXTURE(Deleting, "a failed task does not acknowledge a delete that the remote had accepted") {
  route("/orders", task_probe, "otherwise = \"iif(@status = 202, 'accepted', NULL)\"");
  remove(1);
  reply({202, ""}, {200, R"({"status": "failed"})"});
  run(any);
  run(any);
  CHECK(state_of(1) != "deleted");
}

TEST_CASE_FIXTURE(Rig, "a delete that lacks its remote id gets it from the probe, or from a person") {
  std::string probe;
  SUBCASE("the probe") { probe = record_probe + "remote_id = \"@json ->> 'id'\"\n"; }
  SUBCASE("a person") {}
  define(mirror, ack, "[delete]\nrequest = 'DELETE /{{@remote_id}}'\n" + probe + at_once);
  put({1, 2}), run();
  home.sql("DELETE FROM orders WHERE id = 1");
  remote.answer(Answer{200, R"({"ok": true, "id": "R-1"})"});
  if (probe.empty()) {
    CHECK(run(1)["open.invalid"] == "1");
    CHECK(settle({"explain", "orders", "1"}).out == Has{"--remote-id"});
    settle({"ack", "orders", "1", "--remote-id", "R-1"}, 1);
    settle({"retry", "orders", "1", "--remote-id", "R-1"});
  }
  run();
  CHECK(calls().back() == "DELETE /R-1");
}

TEST_CASE_FIXTURE(Deleting, "a route that has accepted a delete is known to be right") {
  route("/orders", "", "otherwise = \"iif(@status = 202, 'accepted', NULL)\"");
  remove(1);
  reply({202});
  run();
  remove(2);
  reply({404});
  CHECK(run()["acknowledged"] == "1");
}

TEST_CASE_FIXTURE(Deleting, "a probe that gets a server's error settles nothing, whatever its rules make of it") {
  lose_a_delete(record_probe + "delete_ack = '@status <> 200'\n");
  reply({409}, {500});
  CHECK(run(any)["acknowledged"] == "0");
}

}  // namespace
}  // namespace settle::test
