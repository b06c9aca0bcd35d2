// `plan --requests` shows what `run` would send now, request for request, if the remote acknowledged each.

#include "support/rig.h"

namespace settle::test {
namespace {

const std::string routes = "[update]\nrequest = 'PUT /{{id}}'\n" + deletes;
const std::string creates = "request = 'POST /new'\notherwise = \"iif(@status = 202, 'accepted', NULL)\"\n";
const std::string single = creates + ack;
const std::string batched = creates + "batch = 2\nbatch_" + ack;

/// Order 9 has been acknowledged.
struct Planning : Rig {
  Planning() {
    configure("concurrency = 1");
    send(single);
    put({9});
    run();
  }

  void send(const std::string& settings, const std::string& tail = at_once) { define(mirror, settings, routes + tail); }

  void run_against(const Answer& reply) {
    remote.answer(reply);
    settle({"run"}, any);
    remote.answer(Answer{});
  }

  /// Plans, runs, and checks that the run sent what was planned. Returns each request's method and path.
  Strings plan_and_run() {
    remote.take();
    Strings planned;
    for (const Json& request : summary({"plan", "--requests"}).at("requests").items())
      planned.push_back(request["method"] + " " + request["url"] + " " + request["body"]);
    CHECK(remote.count() == 0);

    settle({"run"}, any);
    Strings made;
    Strings routes_taken;
    for (const Received& request : remote.take()) {
      made.push_back(request.method + " " + remote.url() + request.path + " " + request.body);
      routes_taken.push_back(request.method + " " + request.path);
    }
    CHECK(planned == made);
    return routes_taken;
  }
};

TEST_CASE_FIXTURE(Planning, "a plan shows the repeat of a request in doubt, with its idempotency key") {
  SUBCASE("of one record") { put({1}); }
  SUBCASE("of a batch") { send(batched), put({1, 2}); }
  run_against({Answer::hang_up});
  const std::string key = remote.take().back().key();
  CHECK(summary({"plan", "--requests"}).at("requests.0")["headers.Idempotency-Key"] == key);
  CHECK(plan_and_run() == Strings{"POST /new"});
}

TEST_CASE_FIXTURE(Planning, "a plan shows the last try of a version in doubt, and then what replaces it") {
  SUBCASE("a create, and then an edit") {
    put({1}), run_against({Answer::hang_up});
    put({1}, "20");
    CHECK(plan_and_run() == Strings{"POST /new", "PUT /1"});
  }
  SUBCASE("an update, and then an edit back") {
    put({9}, "20"), run_against({Answer::hang_up});
    put({9}, "10");
    CHECK(plan_and_run() == Strings{"PUT /9", "PUT /9"});
  }
  SUBCASE("a create, and then a delete") {
    put({1}), run_against({Answer::hang_up});
    home.sql("DELETE FROM orders WHERE id = 1");
    CHECK(plan_and_run().back() == "DELETE /1");
  }
}

TEST_CASE_FIXTURE(Planning, "a plan keeps a batch in doubt whole, beside new records") {
  send(batched);
  put({1, 2}), run_against({Answer::hang_up});
  put({3, 4, 5});
  SUBCASE("its records are unchanged") {}
  SUBCASE("one of its records is edited") { put({2}, "20"); }
  CHECK(plan_and_run().size() >= 3);
}

TEST_CASE_FIXTURE(Planning, "a plan shows the repeat of an accepted record once ack_within has passed") {
  SUBCASE("of one record") { send(single + "ack_within = '100ms'"); }
  SUBCASE("of a batch") { send(batched + "ack_within = '100ms'"); }
  put({1}), run_against({202, ""});
  system_clock().sleep(150ms);
  CHECK(plan_and_run() == Strings{"POST /new"});
}

TEST_CASE_FIXTURE(Planning, "a plan shows the probe that a run asks") {
  send(single + "in_doubt = 'probe'", "[probe]\nrequest = 'GET /{{id}}'\nabsent = '@status = 404'\n" + ack + at_once);
  put({1});
  SUBCASE("after a lost reply") { run_against({Answer::hang_up}); }
  SUBCASE("after a 202") { run_against({202, ""}); }
  CHECK(plan_and_run() == Strings{"GET /1"});
}

TEST_CASE_FIXTURE(Planning, "a plan shows a failed record once an edit of the definition has released it") {
  put({1}), run_against({422});
  send(single + "headers = { X-Trace = 'on' }");
  CHECK(plan_and_run() == Strings{"POST /new"});
}

TEST_CASE_FIXTURE(Planning, "a plan shows retries in the order in which a run sends them") {
  put({1, 2}), run_against({409});
  put({3, 9}, "20");
  CHECK(plan_and_run().size() == 4);
}

TEST_CASE_FIXTURE(Planning, "a plan shows no request for a record that a run would leave alone") {
  put({1});
  SUBCASE("it has failed") { run_against({422}); }
  SUBCASE("it is awaited") { run_against({202, ""}); }
  SUBCASE("it waits behind an awaited version") { run_against({202, ""}), put({1}, "20"); }
  SUBCASE("it is in doubt under hold") { send(single + "in_doubt = 'hold'"), run_against({Answer::hang_up}); }
  SUBCASE("its retry is not due") { send(single, "[retry]\nbackoff = '1h'\nlinger = '0s'"), run_against({409}); }
  SUBCASE("a corrected rule acknowledges its stored reply") {
    run_against({200, R"({"saved": true})"});
    send(creates + "ack = \"@json ->> 'saved'\"");
  }
  CHECK(plan_and_run() == Strings{});
}

}  // namespace
}  // namespace settle::test
