// Requests that were perhaps applied.

#include "support/rig.h"

namespace settle::test {
namespace {

struct Doubting : Rig {
  void lose_reply() {
    remote.answer({Answer::hang_up});
    settle({"run"}, any);
    remote.answer(Answer{});
  }
  Strings bodies() {
    Strings all;
    for (const Received& request : remote.take()) all.push_back(request.method + request.body);
    return all;
  }
};

const std::string probe =
    "[probe]\nrequest = 'GET /{{id}}'\nabsent = '@status = 404'\nremote_id = \"'found'\"\n" + ack + at_once;

TEST_CASE_FIXTURE(Doubting, "a batch in doubt goes again with its key, members and bytes, though new records wait") {
  configure("concurrency = 1");
  define(orders, "batch = 10\nitem = '[{{id}}, {{@now}}, {{@id}}]'\nbatch_" + ack);
  put({1, 2});
  lose_reply();
  remote.answer({409});
  CHECK(run(75)["open.in_doubt"] == "2");
  remote.answer(Answer{});
  put({3});
  run();
  const auto requests = remote.take();
  REQUIRE(requests.size() == 4);
  CHECK(requests[3].key() + requests[3].body == requests[0].key() + requests[0].body);
}

TEST_CASE_FIXTURE(Doubting, "an edited template gives a new key and the same @id") {
  define(orders, ack + "body = '[{{@id}}]'");
  put({1});
  lose_reply();
  define(orders, ack + "body = '[{{@id}}, 2]'");
  run();
  const auto requests = remote.take();
  CHECK(requests.at(0).key() != requests.at(1).key());
  CHECK(Json(requests.at(0).body)["0"] == Json(requests.at(1).body)["0"]);
}

TEST_CASE_FIXTURE(Doubting, "A, then B in doubt, then A: B gets one more try, and A goes again") {
  define();
  put({1}, "1"), run();
  put({1}, "2"), lose_reply();
  put({1}, "1");
  remote.answer([](const Received& request) { return request.body == Has{"\"total\":2"} ? Answer{500} : Answer{}; });
  run();
  CHECK(bodies() == Strings{R"(POST{"id":1,"total":1})", R"(POST{"id":1,"total":2})", R"(POST{"id":1,"total":2})",
                            R"(POST{"id":1,"total":1})"});
}

TEST_CASE_FIXTURE(Doubting, "a change to a create in doubt becomes an update once the create is acknowledged") {
  define(orders, ack + "remote_id = \"'R1'\"", "[update]\nrequest = 'PUT /{{@remote_id}}'\n" + at_once);
  put({1}), lose_reply();
  put({1}, "11"), run();
  CHECK(calls() == Strings{"POST /", "POST /", "PUT /R1"});
}

TEST_CASE_FIXTURE(Doubting, "a 404 acknowledges a delete only if the key was perhaps applied") {
  define(mirror, ack, deletes + at_once);
  put({1, 2}), run();
  put({3}), lose_reply();
  home.sql("DELETE FROM orders WHERE id > 1");
  remote.answer({404});
  run(1);
  CHECK(Json(settle({"list", "orders", "2", "--json"}).out)["records.0.state"] == "failed");
  CHECK(Json(settle({"list", "orders", "3", "--json"}).out)["records.0.state"] == "deleted");
}

TEST_CASE_FIXTURE(Doubting, "hold waits for a person, and so does any newer version") {
  define(orders, ack + "in_doubt = 'hold'");
  put({1}), lose_reply();
  put({1}, "11");
  CHECK(run(1)["causes.0.cause"] == Has{"`settle ack orders KEY` if it is there"});
  CHECK(remote.count() == 1);
  std::vector totals{10, 11};
  SUBCASE("it is there") { settle({"ack", "orders", "1"}); }
  SUBCASE("it is not") { settle({"retry", "orders", "1"}), totals = {10, 10, 11}; }
  run();
  CHECK(sent("total") == totals);
}

TEST_CASE_FIXTURE(Doubting, "a record in doubt that left and came back changed is still delivered") {
  define(orders + "mode = 'once'\nkeep_unsent = false", ack + "in_doubt = 'hold'");
  put({1}), lose_reply();
  home.sql("DELETE FROM orders"), run(1);
  put({1}, "11"), run(1);
  settle({"retry", "orders", "1"});
  CHECK(run().counts() == "1 1 1");
}

TEST_CASE_FIXTURE(Doubting, "a record in doubt that became invalid and then left can be settled") {
  define(orders, ack + "in_doubt = 'hold'");
  put({1}), lose_reply();
  put({1}, "9e999"), run(1);
  home.sql("DELETE FROM orders"), run(1);
  settle({"retry", "orders", "1"});
  CHECK(run().counts() == "0 0 0");
}

TEST_CASE_FIXTURE(Doubting, "under hold, a bare 503 and a refused batch that is not atomic are in doubt") {
  define(orders, "in_doubt = 'hold'\nbatch = 5\nbatch_" + ack);
  put({1, 2});
  SUBCASE("503") { remote.answer({503}); }
  SUBCASE("422") { remote.answer({422}); }
  SUBCASE("by `otherwise`") {
    define(orders, "in_doubt = 'hold'\notherwise = \"'refused'\"\nbatch = 5\nbatch_" + ack), remote.answer({500});
  }
  CHECK(run(1)["open.in_doubt"] == "2");
  CHECK(remote.count() == 1);
}

TEST_CASE_FIXTURE(Doubting, "a probe asks before anything is repeated") {
  define(orders, ack + "in_doubt = 'probe'", probe);
  put({1}), lose_reply();
  remote.take();
  SUBCASE("it is there") {
    run();
    CHECK(calls() == Strings{"GET /1"});
    CHECK(Json(settle({"list", "orders", "--json"}).out)["records.0.remote_id"] == "found");
  }
  SUBCASE("it is absent") {
    remote.answer([](const Received& request) { return request.method == "GET" ? Answer{404} : Answer{}; });
    run();
    CHECK(calls() == Strings{"GET /1", "POST /"});
  }
  SUBCASE("no telling") {
    remote.answer({500});
    CHECK(run(75)["open.in_doubt"] == "1");
    CHECK(calls() == Strings{"GET /1"});
  }
}

TEST_CASE_FIXTURE(Doubting, "a probe that finds only the key cannot settle an update") {
  define(orders, ack + "in_doubt = 'probe'", probe);
  put({1}), run();
  put({1}, "11"), lose_reply();
  CHECK(run(75)["causes.0.cause"] == Has{"this may be an earlier version"});
}

TEST_CASE_FIXTURE(Doubting, "past the idempotency window, resend probes if it can, and else holds") {
  configure("idempotency_window = '1ms'");
  put({1});
  SUBCASE("hold") {
    define(), lose_reply();
    system_clock().sleep(5ms);
    CHECK(run(1)["open.in_doubt"] == "1");
    CHECK(calls() == Strings{"POST /"});
  }
  SUBCASE("probe") {
    define(orders, ack, probe), lose_reply();
    system_clock().sleep(5ms);
    run();
    CHECK(calls() == Strings{"POST /", "GET /1"});
  }
}

TEST_CASE_FIXTURE(Doubting, "an accepted record is awaiting, and in doubt after ack_within") {
  define(orders, ack + "otherwise = \"iif(@status = 202, 'accepted', NULL)\"\nack_within = '1h'\nin_doubt = 'hold'");
  put({1});
  remote.answer({202, ""});
  for (int again = 0; again < 2; ++again) CHECK(run()["open.awaiting"] == "1");
  define(orders, ack + "otherwise = \"iif(@status = 202, 'accepted', NULL)\"\nack_within = '0s'\nin_doubt = 'hold'",
         at_once, "copies");
  settle({"run", "copies"});
  CHECK(summary({"run"}, 1, "copies")["open.in_doubt"] == "1");
  CHECK(remote.count() == 2);
}

TEST_CASE_FIXTURE(Doubting,
                  "a batch in doubt stays whole though only one member is due, and though --limit is smaller") {
  define(orders, "batch = 10\nbatch_" + ack, "[retry]\nbackoff = '1h'");
  put({1, 2, 3}), lose_reply();
  settle({"retry", "orders", "2"});
  put({4});
  CHECK(settle({"run", "--limit", "2"}, 75).err == Has{"a batch in doubt must go again whole"});
  run();
  const auto requests = remote.take();
  REQUIRE(requests.size() == 3);
  CHECK(requests[2].key() + requests[2].body == requests[0].key() + requests[0].body);
}

TEST_CASE_FIXTURE(Doubting, "probes that settle nothing starve no others, and the probe can be removed") {
  define(orders, "batch = 100\nin_doubt = 'probe'\nbatch_" + ack, probe);
  put(range(0, 100)), lose_reply();
  remote.answer([](const Received& request) { return request.path == "/47" ? Answer{} : Answer{500}; });
  for (int again = 0; again < 4; ++again) run(75);
  CHECK(summary({"status"})["open.in_doubt"] == "99");
  remote.answer(Answer{});
  define(orders, "batch = 100\nbatch_" + ack, "");
  CHECK(run().counts() == "99 99 99");
}

TEST_CASE_FIXTURE(Doubting,
                  "an accepted record that is never acknowledged runs out of attempts, or is probed by its id") {
  const std::string accepted =
      ack + "otherwise = \"iif(@status = 202, 'accepted', NULL)\"\nack_within = '0s'\nremote_id = \"'J1'\"\n";
  put({1});
  remote.answer([](const Received& request) { return request.method == "GET" ? Answer{} : Answer{202, ""}; });
  SUBCASE("resend") {
    define(orders, accepted, at_once + "attempts = 2");
    run(), run(), run(1), run(1);
    CHECK(calls() == Strings{"POST /", "POST /"});
  }
  SUBCASE("probe") {
    define(orders, accepted + "in_doubt = 'probe'", "[probe]\nrequest = 'GET /{{@remote_id}}'\n" + ack);
    run(), run();
    CHECK(calls() == Strings{"POST /", "GET /J1"});
  }
}

TEST_CASE_FIXTURE(Doubting, "the delete of one record from a batching reconciler goes singly, and its 404 counts") {
  define(mirror, "batch = 10\nbatch_" + ack, deletes + at_once);
  put({1, 2}), run();
  home.sql("DELETE FROM orders WHERE id = 2"), lose_reply();
  remote.answer({404});
  run();
  CHECK(bodies().back() == "DELETE");
}

}  // namespace
}  // namespace settle::test
