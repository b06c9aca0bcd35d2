// What counts as an acknowledgement, and what follows when there is none.

#include <fmt/format.h>

#include <set>

#include "support/rig.h"

namespace settle::test {
namespace {

TEST_CASE_FIXTURE(Rig, "a 200 is not success, is not repeated within the run, and is repeated later with its key") {
  define(orders, ack, "[retry]\nbackoff = '0s'");
  put({1});
  for (const std::string& body :
       Strings{R"({"error": 401})", "[]", "", "<html>Sign in</html>", R"({"ok": true)",
               std::string("{\"ok\": true}\0!", 14), std::string(300, '[') + std::string(300, ']')}) {
    remote.answer({200, body});
    CHECK(run(75).counts() == "1 0 0");
  }
  remote.answer({200, "\uFEFF{\"ok\": true}"});
  CHECK(run().counts() == "1 1 1");
  const auto requests = remote.take();
  CHECK(requests.size() == 8);
  CHECK(requests.front().key() == requests.back().key());
}

TEST_CASE_FIXTURE(Rig, "87 of 208 silently dropped stay open, loudly, and go again under a new key") {
  define(orders, by_id + "batch = 250");
  put(range(0, 208));
  remote.answer(each_ok([](int id) { return id >= 87; }));
  const Finished first = settle({"run"}, 75);
  CHECK(first.err == Has{"rows_requested=208 acknowledged=121 rows_affected=121"});
  CHECK(first.err == Has{"WARN  orders: 87 of 208 records sent were NOT ACKNOWLEDGED"});
  CHECK(summary({"status"})["open.in_doubt"] == "87");
  const std::string first_key = remote.take().at(0).key();
  remote.answer(each_ok([](int) { return true; }));
  CHECK(run().counts() == "87 87 87");
  const auto again = remote.take();
  CHECK(Json(again.at(0).body).items().size() == 87);
  CHECK(again.at(0).key() != first_key);
}

TEST_CASE_FIXTURE(Rig, "only true acknowledges") {
  put({1}, "7.5");
  remote.answer({201, R"({"id": "1", "word": "true", "total": 7.50, "none": null})", "X-Stored: yes\r\n"});
  int number = 0;
  for (const auto& [rule, code] :
       {std::pair{"same(@json ->> 'id', :ID) AND same(@json ->> 'total', :total) -- echoed", 0},
        {"header('x-stored') REGEXP '^y' AND @count = 1 AND @op = 'create' AND @body LIKE '{%'", 0},
        {"@json ->> 'word'", 75},
        {"@json ->> 'id'", 75},
        {"@json ->> 'none'", 75},
        {"same(@json ->> 'none', @json ->> 'other')", 75},
        {"json('!')", 75}}) {
    const std::string name = fmt::format("r{}", ++number);
    define(orders, fmt::format("ack = \"{}\"", rule), at_once, name);
    settle({"run", name}, code);
  }
}

TEST_CASE_FIXTURE(Rig, "each row of results has its own outcome") {
  define(orders,
         "batch = 10\nresults = \"SELECT value ->> 0 AS id, value ->> 1 AS ok, value ->> 2 AS error, value ->> 3 AS "
         "otherwise, 'R' || (value ->> 0) AS remote_id FROM json_each(@json)\"");
  put(range(1, 10));
  remote.answer(
      {200,
       R"([["1", true], [2, false], [3, null, "no such ledger"], [4, null], [5, false, "busy", "retry"], [6, true], [6, false],
                          [7, false, null, "accepted"], [8, "yes"], [99, true], [9, true], [9, true]])"});
  const Json result = run(1);
  CHECK(result.counts() == "9 2 2");
  CHECK(result["open"] == R"({"waiting":1,"awaiting":1,"in_doubt":3,"failed":2,"invalid":0,"held":0})");
  CHECK(Json(settle({"list", "orders", "3", "--json"}).out)["records.0.cause"] == "no such ledger");
  CHECK(Json(settle({"list", "orders", "1", "--json"}).out)["records.0.remote_id"] == "R1");
}

TEST_CASE_FIXTURE(Rig, "positions are trusted only with one row for each record") {
  define(orders, "batch = 10\nresults = 'SELECT key AS position, value AS ok FROM json_each(@json)'");
  put({1, 2, 3});
  remote.answer({200, "[true, true]"});
  const Json result = run(75);
  CHECK(result.counts() == "3 0 0");
  CHECK(result["causes.0.cause"] == Has{"2 results for 3 records"});
  remote.answer({200, "[true, false, true]"});
  CHECK(run(1).counts() == "3 2 2");
}

TEST_CASE("the default table") {
  for (const auto& [status, state, attempts] : {std::tuple{401, "waiting", "0"},
                                                {407, "waiting", "0"},
                                                {429, "waiting", "0"},
                                                {503, "waiting", "0"},
                                                {403, "waiting", "1"},
                                                {408, "waiting", "1"},
                                                {409, "waiting", "1"},
                                                {423, "waiting", "1"},
                                                {425, "waiting", "1"},
                                                {302, "failed", "1"},
                                                {400, "failed", "1"},
                                                {404, "failed", "1"},
                                                {413, "failed", "1"},
                                                {202, "in_doubt", "1"},
                                                {500, "in_doubt", "1"},
                                                {Answer::hang_up, "in_doubt", "1"}}) {
    Rig rig;
    rig.define();
    rig.put({1});
    rig.remote.answer({status, "", "Location: /elsewhere\r\n"});
    rig.run(std::string(state) == "failed" ? 1 : 75);
    const Json record = Json(rig.settle({"list", "orders", "--json"}).out).at("records.0");
    CHECK(fmt::format("{} {} {}", status, record["state"], record["attempts"]) ==
          fmt::format("{} {} {}", status, state, attempts));
    CHECK(rig.remote.count() == 1);
  }
}

TEST_CASE_FIXTURE(Rig, "`otherwise` decides before the table, and `error` gives the cause") {
  define(orders, ack + "otherwise = \"@json ->> 'then'\"\nerror = \"@json ->> 'why'\"");
  put({1});
  remote.answer({200, R"({"then": "pause", "why": "quota"})"});
  CHECK(run(75)["problems.0"] == Has{"HTTP 200: quota"});
  remote.answer({400, R"({"then": "nonsense"})"});
  CHECK(run(75)["causes.0.cause"] == Has{"`otherwise` must give"});
  remote.answer({200, R"({"then": "refused", "why": "closed period"})"});
  CHECK(run(1)["causes.0"] == R"({"state":"failed","records":1,"cause":"HTTP 200: closed period"})");
}

TEST_CASE_FIXTURE(Rig, "one bad record does not sink its batch") {
  put(range(0, 16));
  const auto refuse_with = [&](int status) {
    remote.answer(
        [status](const Received& request) { return request.body == Has{"\"id\":11,"} ? Answer{status} : Answer{}; });
  };
  size_t requests = 9;
  SUBCASE("atomic, halved") { define(orders, "batch = 16\natomic = true\nbatch_" + ack), refuse_with(422); }
  SUBCASE("too large, halved") { define(orders, "batch = 16\nbatch_" + ack), refuse_with(413); }
  SUBCASE("else singly") { define(orders, "batch = 16\nbatch_" + ack), refuse_with(400), requests = 17; }
  const Json result = run(1);
  CHECK(result.counts() == "16 15 15");
  CHECK(result["open.failed"] == "1");
  std::set<std::string> keys;
  for (const Received& request : remote.take()) keys.insert(request.key());
  CHECK(keys.size() == requests);
}

TEST_CASE_FIXTURE(Rig, "a corrected rule judges the stored reply before anything is sent again") {
  define(orders, "batch = 5\nresults = \"SELECT key AS position, value ->> 'okay' AS ok FROM json_each(@json)\"");
  put({1, 2, 3});
  remote.answer({200, R"([{"okay": true}, {"ok": true}, {"ok": true}])"});
  run(75);
  remote.take();
  remote.answer({401});
  run(75);
  define(orders, "batch = 5\nresults = \"SELECT key AS position, value ->> 'ok' AS ok FROM json_each(@json)\"");
  CHECK(run().counts() == "0 2 2");
  CHECK(remote.count() == 1);
}

TEST_CASE_FIXTURE(Rig, "what a test system once answered acknowledges nothing at the real one") {
  define(orders, "ack = \"@json ->> 'okay'\"");
  put({1});
  run(75);
  configure("", remote.url() + "/real");
  define();
  run();
  CHECK(calls() == Strings{"POST /", "POST /real"});
}

TEST_CASE_FIXTURE(Rig, "an update goes to the id that the create was given") {
  define(orders, ack + "remote_id = \"@json ->> 'id'\"",
         "[update]\nrequest = 'PATCH /{{@remote_id}}'\nbody = '{\"was\": {{@remote_id}}}'");
  remote.answer({200, R"({"ok": true, "id": 9007199254740993})"});
  put({1}), run();
  remote.answer(Answer{});
  put({1}, "11"), run();
  put({1}, "12"), run();
  const Received last = remote.take().back();
  CHECK(last.method + last.path + last.body == R"(PATCH/9007199254740993{"was": 9007199254740993})");
}

TEST_CASE_FIXTURE(Rig, "a rule for one record never judges a stored reply to a batch") {
  define(orders, "batch = 10\nresults = \"SELECT value AS id, 1 AS ok FROM json_each(@json, '$.stored')\"");
  put({1, 2, 3});
  remote.answer({200, R"({"ok": true, "stored": [1]})"});
  run(75);
  define(orders, "ack = \"@json ->> 'ok' AND :id > 0\"");
  CHECK(run().counts() == "2 2 2");
}

TEST_CASE_FIXTURE(Rig, "same() takes a decimal from `->` with every digit") {
  define(orders + "types = { total = 'decimal' }", "ack = \"same(@json -> 'total', :total)\"");
  put({1}, "'10.1'");
  remote.answer({200, R"({"total": 10.10})"});
  CHECK(run().counts() == "1 1 1");
}

}  // namespace
}  // namespace settle::test
