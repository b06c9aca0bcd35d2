// After an edit, stored replies are judged again, but only for what they can still speak of.

#include "support/rig.h"

namespace settle::test {
namespace {

const std::string mistyped_ack = "ack = \"@status = 200 AND @json ->> 'okay'\"\n";
const std::string listed_results =
    "batch = 10\nresults = \"SELECT value ->> 'id' AS id, value ->> 'ok' AS ok FROM json_each(@json, '$.rows')\"\n";

TEST_CASE_FIXTURE(Rig, "a flat batch_ack does not acknowledge a record that results had refused or missed") {
  define(orders, listed_results);
  put({1, 2});
  SUBCASE("refused") {
    remote.answer({200, R"({"ok": true, "rows": [{"id": 1, "ok": true}, {"id": 2, "ok": false}]})"});
  }
  SUBCASE("missed") { remote.answer({200, R"({"ok": true, "rows": [{"id": 1, "ok": true}]})"}); }
  CHECK(run(any).counts() == "2 1 1");
  remote.take();

  define(orders, "batch = 10\nbatch_" + ack);
  remote.answer({409});
  CHECK(run(any)["acknowledged"] == "0");
  CHECK(sent() == std::vector{2});
  remote.answer(Answer{});
  CHECK(run().counts() == "1 1 1");
}

TEST_CASE_FIXTURE(Rig, "a stored reply does not speak for another method or path") {
  define(orders, "request = 'POST /drafts/{{id}}'\n" + mistyped_ack);
  put({1});
  run(75);
  remote.take();
  std::string request;
  SUBCASE("another path") { request = "POST /orders/1"; }
  SUBCASE("another method") { request = "PUT /drafts/1"; }
  define(orders, "request = '" + request + "'\n" + ack);
  CHECK(run().counts() == "1 1 1");
  CHECK(calls() == Strings{request});
}

TEST_CASE_FIXTURE(Rig, "the stored reply to a batch does not speak for another path") {
  define(orders, "request = 'POST /validate'\n" + listed_results);
  put({1, 2});
  remote.answer(each_ok([](int) { return true; }));
  run(75);
  remote.take();
  define(orders, "request = 'POST /import'\nbatch = 10\n" + by_id);
  CHECK(run().counts() == "2 2 2");
  CHECK(calls() == Strings{"POST /import"});
}

TEST_CASE_FIXTURE(Rig, "an edit of the updates' path sends updates again, and lets creates be judged again") {
  const std::string creates = "request = 'POST /orders'\n";
  define(orders, creates + ack, "[update]\nrequest = 'PUT /drafts/{{id}}'\n" + at_once);
  put({1});
  run();
  remote.answer({200, R"({"saved": true})"});
  put({1, 2}, "20");
  run(75);
  remote.take();
  define(orders, creates + "ack = \"@json ->> 'saved'\"", "[update]\nrequest = 'PUT /orders/{{id}}'\n" + at_once);
  CHECK(run().counts() == "1 2 2");
  CHECK(calls() == Strings{"PUT /orders/1"});
}

TEST_CASE_FIXTURE(Rig, "a stored reply from the old address says nothing about the new one") {
  HttpServer sandbox;
  configure("", sandbox.url());
  define(orders, mistyped_ack);
  put({1});
  run(75);
  configure();
  define();
  CHECK(run().counts() == "1 1 1");
  CHECK(sent() == std::vector{1});
}

TEST_CASE_FIXTURE(Rig, "a corrected rule acknowledges from stored replies while the method and path are unchanged") {
  const std::string request = "request = 'PUT /orders/{{total}}'\n";
  std::string before = mistyped_ack;
  std::string after = ack;
  SUBCASE("ack") {}
  SUBCASE("ack, together with a header") { after += "headers = { X-Trace = 'on' }"; }
  SUBCASE("batch_ack") { before = "batch = 10\nbatch_" + mistyped_ack, after = "batch = 10\nbatch_" + ack; }
  SUBCASE("results") {
    before = listed_results;
    after = "batch = 10\n" + by_id;
    remote.answer(each_ok([](int) { return true; }));
  }
  define(orders, request + before);
  put({1, 2});
  run(75);
  remote.take();
  define(orders, request + after);
  CHECK(run().counts() == "0 2 2");
  CHECK(remote.count() == 0);
}

}  // namespace
}  // namespace settle::test
