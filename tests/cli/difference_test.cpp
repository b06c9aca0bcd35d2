// What a run finds: modes, identity, invalid rows.

#include "support/rig.h"

namespace settle::test {
namespace {

TEST_CASE_FIXTURE(Rig, "three, then none, then one") {
  define(stamped);
  put({1, 2, 3});
  CHECK(run().counts() == "3 3 3");
  CHECK(sent() == std::vector{1, 2, 3});
  CHECK(run().counts() == "0 0 0");
  put({4});
  CHECK(run()["diff"] == R"({"create":1,"update":0,"delete":0,"withdrawn":0,"unchanged":3,"invalid":0})");
  CHECK(remote.take().at(0).body == R"({"id":4,"total":10})");
}

TEST_CASE_FIXTURE(Rig, "A, B, A is three deliveries, each with its own version, id and key") {
  define(orders, ack + "body = '[{{total}}, {{@version}}, {{@op}}, {{@id}}]'");
  for (const char* total : {"1", "2", "1"}) put({1}, total), run();
  const auto requests = remote.take();
  REQUIRE(requests.size() == 3);
  CHECK(requests[0].body == Has{R"([1, 1, "create", )"});
  CHECK(requests[2].body == Has{R"([1, 3, "update", )"});
  CHECK(Json(requests[0].body)["3"] != Json(requests[2].body)["3"]);
  CHECK(requests[0].key() != requests[2].key());
}

TEST_CASE_FIXTURE(Rig, "once never repeats, even after the row has left and come back") {
  define(orders + "mode = 'once'");
  put({1}, "1"), run();
  put({1}, "2"), run();
  home.sql("DELETE FROM orders"), run();
  put({1}, "3"), run();
  CHECK(sent("total") == std::vector{1});
}

TEST_CASE_FIXTURE(Rig, "upsert leaves what is no longer desired, and mirror deletes it with the last record sent") {
  const std::string tail = "[delete]\nrequest = 'DELETE /{{id}}/{{total}}'";
  define(orders, ack, tail);
  home.sql("INSERT INTO orders VALUES ('a', 1, NULL), ('b/c d', 2, NULL)"), run();
  remote.take();
  home.sql("DELETE FROM orders WHERE id <> 'a'"), run();
  CHECK(calls() == Strings{});
  define(mirror, ack, tail);
  CHECK(run()["diff.delete"] == "1");
  run();
  CHECK(calls() == Strings{"DELETE /b%2Fc%20d/2"});
  home.sql("INSERT INTO orders VALUES ('b/c d', 2, NULL)");
  CHECK(run()["diff.create"] == "1");
}

TEST_CASE_FIXTURE(Rig, "records go in the query's order, with every digit") {
  configure("concurrency = 1");
  define(
      "source = 'shop'\nkey = 'ID'\ntypes = { L = 'json' }\ndesired = \"SELECT id, total, updated_at AS l FROM orders "
      "ORDER BY rowid DESC; -- newest first\"");
  home.sql(
      "INSERT INTO orders VALUES (7, x'00ff', NULL), ('007', 1234567890123.4567, '[1.10]'), (9007199254740993, "
      "'Straße', '{}')");
  run();
  Strings bodies;
  for (const Received& request : remote.take()) bodies.push_back(request.body);
  CHECK(bodies == Strings{R"({"id":9007199254740993,"total":"Straße","l":{}})",
                          R"({"id":"007","total":1234567890123.4568,"l":[1.10]})",
                          R"({"id":7,"total":"AP8=","l":null})"});
}

TEST_CASE_FIXTURE(Rig, "another storage type, column order or letter case changes nothing") {
  define();
  put({42}, "7"), run();
  home.sql("UPDATE orders SET id = '42', total = 7.0");
  define("source = 'shop'\nkey = 'id'\ndesired = 'SELECT total AS TOTAL, id FROM orders'");
  CHECK(run()["diff.unchanged"] == "1");
  CHECK(remote.count() == 1);
}

TEST_CASE_FIXTURE(Rig, "bad rows are listed with their reasons, and the rest go on") {
  home.sql(
      "DROP TABLE orders; CREATE TABLE orders (id, total); INSERT INTO orders VALUES (1, 1), (1, 1), (NULL, 2), (NULL, "
      "2), ('', 2),"
      "(3, 3), ('3', 4), (4, 9e999), (5, CAST(x'ff' AS TEXT)), (6, printf('%.*c', 17000000, 'x')), (printf('%.*c', "
      "5000, 'k'), 1)");
  define();
  const Finished first = settle({"run"}, 1);
  for (const char* reason :
       {"id is part of the key, and is NULL", "and is empty", "id=3: a different row has the same key",
        "id=4: total is not a finite number", "id=5: total is not valid UTF-8",
        "id=6: total takes the record over the limit of 16 MiB", "over 4096 bytes"}) {
    CHECK(first.err == Has{reason});
  }
  CHECK(sent() == std::vector{1});
  const Json again = run(1);
  CHECK(again["open.invalid"] == "8");
  CHECK(again["diff.invalid"] == "0");
  home.sql("DELETE FROM orders WHERE rowid NOT IN (1, 6)");
  CHECK(run()["open.invalid"] == "0");
  CHECK(sent() == std::vector{3});
}

TEST_CASE_FIXTURE(Rig, "an invalid row causes no delete, and its correction sends only a real change") {
  define(mirror, ack,
         "[[fields]]\nname = 'total'\ncheck = ':total > 0'\nmessage = 'a total of {{total}} is too small'\n" + deletes);
  put({1}), run();
  put({1}, "0");
  CHECK(run(1)["causes.0.cause"] == "a total of 0 is too small");
  put({1}), run();
  CHECK(calls() == Strings{"POST /"});
}

TEST_CASE_FIXTURE(Rig, "a record that would escape its path or header is invalid, until the template changes") {
  define(orders, ack + "request = 'PUT /a/{{total}}'\nheaders = { X-Id = '{{id}}' }");
  home.sql(
      "INSERT INTO orders VALUES (1, '..', NULL), (2, NULL, NULL), ('3' || char(13, 10) || 'X: y', 1, NULL), (4, "
      "'fine', NULL)");
  CHECK(summary({"plan"})["diff.invalid"] == "3");
  CHECK(run(1).counts() == "1 1 1");
  CHECK(calls() == Strings{"PUT /a/fine"});
  define();
  CHECK(run().counts() == "3 3 3");
}

TEST_CASE_FIXTURE(Rig, "a waiting record goes in its newest form, or not at all") {
  define(stamped);
  put({1, 2, 3}, "10", ago(72h));
  put({4}, "10", ago(1h));
  remote.answer({401});
  run(75);
  remote.take();
  remote.answer(Answer{});
  home.sql("UPDATE orders SET total = 99 WHERE id = 1; DELETE FROM orders WHERE id IN (2, 4)");
  const Json result = run();
  CHECK(result["scan"] == "full");
  CHECK(result["diff.withdrawn"] == "2");
  CHECK(sent("total") == std::vector{10, 99});
}

TEST_CASE_FIXTURE(Rig, "keep_unsent outlasts a feed that rolls over, but not an edit of the query") {
  const std::string once = "source = 'shop'\nkey = 'id'\nmode = 'once'\ndesired = 'SELECT id, total FROM orders";
  define(once + "'");
  put({1, 2, 3});
  remote.answer({401});
  run(75);
  home.sql("DELETE FROM orders WHERE id = 1");
  CHECK(run(75)["open.waiting"] == "3");
  define(once + " WHERE id <> 2'");
  remote.take();
  remote.answer(Answer{});
  run();
  CHECK(sent() == std::vector{1, 3});
}

TEST_CASE_FIXTURE(Rig, "a failed or partial read removes nothing, and what is open still goes") {
  define("source = 'shop'\nkey = 'id'\nmode = 'mirror'\ndesired = 'SELECT id, json(total) AS total FROM orders'", ack,
         deletes + at_once);
  put(range(0, 5)), run();
  put({9});
  remote.answer({401});
  run(75);
  remote.take();
  remote.answer(Answer{});
  SUBCASE("missing") { std::filesystem::remove(home / "shop.db"); }
  SUBCASE("not a database") { home.write("shop.db", std::string(5000, 'x')); }
  SUBCASE("part way") { home.sql("UPDATE orders SET total = '{' WHERE id = 2"); }
  const Json result = run(75);
  CHECK(result["scan"] == "none");
  CHECK(result["problems.0"] == Has{"cannot read the source 'shop' (shop.db)"});
  CHECK(sent() == std::vector{9});
}

TEST_CASE_FIXTURE(Rig, "a child waits for its parent, gets its remote id, and is deleted first") {
  configure("concurrency = 1");
  define("source = 'shop'\nkey = 'id'\nmode = 'mirror'\ndesired = 'SELECT DISTINCT total AS id FROM orders'",
         ack + "request = 'POST /parents'\nremote_id = \"@json ->> 'ref'\"",
         "[delete]\nrequest = 'DELETE /parents/{{@remote_id}}'\n" + at_once, "parents");
  define(mirror, ack + "request = 'POST /parents/{{@needs.parent}}/orders'",
         "[needs.parent]\nreconciler = 'parents'\nkey = 'total'\n" + deletes + at_once);
  put({1}, "10");
  put({2}, "20");
  remote.answer([](const Received& request) {
    return request.body == R"({"id":20})" ? Answer{422} : Answer{200, R"({"ok": true, "ref": 77})"};
  });
  CHECK(run(1)["causes.0.cause"] == Has{"waits for the record that it needs in 'parents'"});
  CHECK(calls() == Strings{"POST /parents", "POST /parents", "POST /parents/77/orders"});

  home.sql("DELETE FROM orders WHERE id = 1");
  remote.answer({409});
  run(1);
  CHECK(calls() == Strings{"DELETE /1"});
  remote.answer(Answer{});
  run(1);
  CHECK(calls() == Strings{"DELETE /1", "DELETE /parents/77"});
}

TEST_CASE_FIXTURE(Rig, "a tree that needs itself goes from the root down in one run") {
  define(orders, ack, "[needs.above]\nreconciler = 'orders'\nkey = 'total'\n" + at_once);
  home.sql("INSERT INTO orders VALUES (1, 2, NULL), (2, 3, NULL), (3, NULL, NULL)");
  run();
  const auto requests = remote.take();
  REQUIRE(requests.size() == 3);
  CHECK(requests[0].body == Has{"\"id\":3"});
  CHECK(requests[2].body == Has{"\"id\":1"});
}

TEST_CASE_FIXTURE(Rig, "a parent is deleted only after its children have gone or moved, though they have a watermark") {
  home.sql("CREATE TABLE parents (id); INSERT INTO parents VALUES (10), (20)");
  define("source = 'shop'\nkey = 'id'\nmode = 'mirror'\ndesired = 'SELECT id FROM parents'", ack,
         "[delete]\nrequest = 'DELETE /parents/{{id}}'", "parents");
  define(stamped + "mode = 'mirror'", ack, "[needs.parent]\nreconciler = 'parents'\nkey = 'total'\n" + deletes);
  put({1, 2}, "10", ago(72h));
  put({3}, "20", ago(1h)), run();
  remote.take();
  home.sql("DELETE FROM parents WHERE id = 10; DELETE FROM orders WHERE id = 1; UPDATE orders SET total = 20");
  run(75), run();
  CHECK(calls() == Strings{"DELETE /1", "POST /", "DELETE /parents/10"});
}

TEST_CASE_FIXTURE(Rig, "when a read fails, a template that needs a new field sends nothing without it") {
  define();
  put({1});
  remote.answer({401});
  run(75);
  remote.take();
  define("source = 'shop'\nkey = 'id'\ndesired = \"SELECT id, json('!' || id) AS more FROM orders\"",
         ack + "body = '[{{more}}]'");
  run(2), run(2);
  CHECK(remote.count() == 0);
}

}  // namespace
}  // namespace settle::test
