// Replies that are easy to misread: 303, a 4xx with Retry-After, and 409.

#include "support/rig.h"

namespace settle::test {
namespace {

const Answer see_other{303, "", "Location: /orders/1\r\n"};

TEST_CASE_FIXTURE(Rig, "a 303 to a write is in doubt, and its repeat keeps the idempotency key") {
  put({1});
  SUBCASE("a create") { define(); }
  SUBCASE("a batch") { define(orders, "batch = 10\nbatch_" + ack); }
  SUBCASE("an update") { define(), run(), put({1}, "20"); }
  SUBCASE("a delete") {
    define(mirror, ack, deletes + at_once);
    put({2}), run();
    home.sql("DELETE FROM orders WHERE id = 1");
  }
  remote.take();
  remote.answer(see_other);
  CHECK(run(75)["open.in_doubt"] == "1");
  remote.answer(Answer{});
  run();
  const std::vector<Received> requests = remote.take();
  REQUIRE(requests.size() == 2);
  CHECK(requests[1].key() == requests[0].key());
}

TEST_CASE_FIXTURE(Rig, "under hold, a record that got 303 does not go again after an edit") {
  const std::string head = orders + "mode = 'once'\n";
  const std::string send = ack + "in_doubt = 'hold'\n";
  define(head, send);
  put({1});
  remote.answer(see_other);
  run(1);
  SUBCASE("of the definition") { define(head, send + "headers = { X-Trace = 'on' }"); }
  SUBCASE("of the row") { put({1}, "20"); }
  CHECK(run(1)["open.in_doubt"] == "1");
  CHECK(remote.count() == 1);
}

TEST_CASE_FIXTURE(Rig, "a create that got 303 is deleted when its row goes") {
  define(mirror, ack, deletes + at_once);
  put({2}), run();
  put({1});
  remote.answer([](const Received& request) { return request.method == "POST" ? see_other : Answer{}; });
  run(any);
  home.sql("DELETE FROM orders WHERE id = 1");
  run(any), run();
  CHECK(calls().back() == "DELETE /1");
}

TEST_CASE_FIXTURE(Rig, "an ack may accept a 303") {
  define(orders, "ack = '@status = 303'");
  put({1});
  remote.answer(see_other);
  CHECK(run().counts() == "1 1 1");
}

TEST_CASE_FIXTURE(Rig, "other redirects are refusals, and are not followed") {
  define();
  for (const int status : {301, 307, 308}) {
    put({1}, std::to_string(status));
    remote.answer({status, "", "Location: /elsewhere\r\n"});
    CHECK(run(1)["open.failed"] == "1");
    CHECK(calls() == Strings{"POST /"});
  }
}

TEST_CASE_FIXTURE(Rig, "a 4xx with Retry-After is tried again after that time, and not before") {
  int status = 0;
  SUBCASE("400 to one record") { define(), status = 400; }
  SUBCASE("420 to a batch") { define(orders, "batch = 10\nbatch_" + ack), status = 420; }
  put({1});
  remote.answer({status, "", "Retry-After: 1\r\n"});
  CHECK(run(75)["open.failed"] == "0");
  remote.answer(Answer{});
  until([&] { return settle({"run"}, any).code != 75; });
  const std::vector<Received> requests = remote.take();
  REQUIRE(requests.size() == 2);
  CHECK(requests[1].at - requests[0].at >= 950ms);
  run();
}

TEST_CASE_FIXTURE(Rig, "the same 4xx without Retry-After is a refusal") {
  define();
  put({1});
  remote.answer({420, ""});
  CHECK(run(1)["open.failed"] == "1");
}

TEST_CASE_FIXTURE(Rig, "explain shows the request that got 409 with its reply, and names no repair that nobody made") {
  SUBCASE("one record") { define(orders, "request = 'POST /orders'\n" + ack); }
  SUBCASE("a batch") { define(orders, "request = 'POST /orders'\nbatch = 10\nbatch_" + ack); }
  put({1});
  remote.answer({409, R"({"error": "locked by Ada"})"});
  run(75);
  remote.answer(Answer{});
  run();
  const std::string story = settle({"explain", "orders", "1"}).out;
  CHECK(story == Has{"409"});
  CHECK(story == Has{R"("locked by Ada")"});
  CHECK_FALSE(story == Has{"settle retry"});
}

TEST_CASE_FIXTURE(Rig, "explain still shows a retry that a person asked for") {
  define();
  put({1});
  remote.answer({422});
  run(1);
  settle({"retry", "orders", "1"});
  remote.answer(Answer{});
  run();
  CHECK(settle({"explain", "orders", "1"}).out == Has{"settle retry"});
}

}  // namespace
}  // namespace settle::test
