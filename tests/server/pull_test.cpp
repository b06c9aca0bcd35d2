// Pulls, and their acknowledgements.
#include <fmt/format.h>

#include <csignal>
#include <set>

#include "support/served.h"

namespace settle::test {
namespace {

const std::string by_key = R"({"key": {"id": 1}})";

struct Pulling : Served {
  Pulling() {
    define(mirror, to_books);
    put({1, 2});
    put({3}, "20");
    run();
  }
  void lease() { set_up("lease = '1h'"); }
  void edit(const std::string& total, int id = 1) {
    put({id}, total);
    run();
  }
};

TEST_CASE_FIXTURE(Pulling, "a pull marks nothing sent, and an acknowledgement does so once") {
  const Json page = call("office", "/pull/orders?limit=2").json();
  CHECK(page["records.0"] ==
        Has{R"("op":"create","key":{"id":1},"version":1,"record":{"id":1,"total":10},"remote_id":null})"});
  CHECK(page["more"] == "true");
  CHECK(page["scanned_at"] == Has{"Z"});
  CHECK(pulled() == std::vector{3, 1, 2});
  CHECK(run()["open"] == Has{R"("waiting":0,"awaiting":3)"});
  const std::string one = by_its_id(page.at("records.0"), R"("remote_id": "V-1")");
  const Heard heard = call("office", "/ack/orders",
                           fmt::format(R"({{"acks": [{0}, {0}, {{"key": {{"id": 9}}}}, {{"id": "x"}}]}})", one));
  CHECK(heard.results() == "207 applied repeat unknown unknown");
  CHECK(heard.body == Has{R"("rows_requested": 4, "rows_affected": 1)"});
  CHECK(answer(one) == "200 repeat");
  CHECK(pulled() == std::vector{2, 3});
  CHECK(settle({"explain", "orders", "1"}).out == Has{"offered to office"});
  CHECK(Json(settle({"list", "orders", "1", "--json"}).out)["records.0"] == Has{R"("how":"remote","remote_id":"V-1")"});
  edit("11");
  CHECK(pull().at(0)[""] ==
        Has{R"("op":"update","key":{"id":1},"version":2,"record":{"id":1,"total":11},"remote_id":"V-1")"});
  CHECK(remote.count() == 0);
}

TEST_CASE_FIXTURE(Pulling, "what was never offered, or cannot be understood, is not acknowledged") {
  const std::string id = Json(settle({"explain", "orders", "1", "--json"}).out)["versions.0.id"];
  CHECK(answer(fmt::format(R"({{"id": "{}"}}, {}, {{"key": {{"id": 1}}, "version": 1}})", id, by_key)) ==
        "207 unknown unknown unknown");
  const Json record = pull().at(0);
  for (const char* more :
       {R"("okay": false)", R"("ok": "perhaps")", R"("ok": null)", R"("version": 2)", R"("ok": true, "OK": false)"})
    CHECK(answer(by_its_id(record, more)) == "207 unknown");
  CHECK(call("office", "/ack/orders", "[" + by_its_id(record, R"("eror": 0)") + "]").body ==
        Has{"did you mean 'error'?"});
  CHECK(answer(by_key, "branch") == "207 unknown");
  CHECK(call("office", "/ack/orders", "{\"acks\":\n[}").body == Has{"line 2, column 2"});
  CHECK(call("office", "/pull/orders?limit=0").status == 400);
  CHECK(answer(record[""]) == "200 applied");
}

TEST_CASE_FIXTURE(Pulling, "an answer is for one version, also by key") {
  const Json first = pull().at(0);
  edit("11");
  SUBCASE("before the newer is offered") {
    CHECK(answer(by_key) == "207 stale");
    CHECK(answer(by_its_id(first)) == "207 stale");
    CHECK(pull().at(0)["op"] == "update");
    CHECK(answer(by_key + ',' + by_key) == "200 applied repeat");
  }
  SUBCASE("after it") {
    CHECK(pull().at(0)["version"] == "2");
    CHECK(answer(by_key + ',' + by_key + ',' + by_key) == "207 stale applied repeat");
  }
  SUBCASE("with its number") {
    pull();
    CHECK(answer(R"({"key": {"ID": "1"}, "version": 2}, {"key": {"id": 1}, "version": 1})") == "207 applied stale");
  }
  CHECK(pulled() == std::vector{2, 3});
}

TEST_CASE_FIXTURE(Pulling, "thousands of answers by key each count once, wherever their repeats stand") {
  home.sql(
      "WITH n (id) AS (SELECT 4 UNION ALL SELECT id + 1 FROM n WHERE id < 1500) INSERT INTO orders (id) SELECT id FROM "
      "n");
  run();
  REQUIRE(pull("office", "?limit=1500").size() == 1500);
  std::string acks = by_key;
  std::string expected = "207 applied";
  for (int id = 1; id <= 1501; ++id) {
    acks += fmt::format(R"(,{{"key": {{"id": {0}}}, "remote_id": "R{0}"}})", id);
    expected += id == 1 ? " repeat" : (id <= 1500 ? " applied" : " unknown");
  }
  CHECK(answer(acks + ',' + by_key) == expected + " repeat");
  CHECK(run().number("open.awaiting") == 0);
  CHECK(settle({"list", "orders", "1", "1500", "--json"}).out == Has{R"("remote_id": "R1500")"});
}

TEST_CASE_FIXTURE(Pulling, "a lease keeps a key from other consumers, also when it changes") {
  lease();
  const Json first = pull("office", "?limit=1").at(0);
  CHECK(pulled("branch") == std::vector{2, 3});
  edit("11");
  CHECK(call("branch", "/pull/orders").body == Has{R"("records":[],"more":false,"leased":3)"});
  CHECK(answer(by_its_id(first)) == "207 stale");
  CHECK(pull("branch").at(0)["record.total"] == "11");
  set_up();
  CHECK(pulled() == std::vector{2, 3, 1});
}

TEST_CASE_FIXTURE(Pulling, "a refusal needs a person, and a note extends the lease") {
  lease();
  const std::vector<Json> records = pull();
  const std::string refusal = by_its_id(records[1], R"("ok": false, "error": "no such ledger")");
  CHECK(answer(by_its_id(records[0], R"("progress": "queued")") + ',' + refusal + ',' + refusal) ==
        "200 applied applied repeat");
  const std::string causes = run(1)["causes"];
  CHECK(causes == Has{R"("state":"failed","records":1,"cause":"no such ledger")"});
  CHECK(causes == Has{"offered to office: queued"});
  CHECK(pulled().empty());
  settle({"retry", "orders", "2"});
  CHECK(pulled() == std::vector{2});
  set_up();
  CHECK(pulled() == std::vector{3, 1, 2});
}

TEST_CASE_FIXTURE(Pulling, "what was offered is deleted or withdrawn when it goes, and deletes come first") {
  pull("office", "?limit=1");
  home.sql("DELETE FROM orders WHERE id < 3");
  SUBCASE("mirror") {
    run();
    const std::vector<Json> records = pull();
    REQUIRE(records.size() == 2);
    CHECK(records[0][""] == Has{R"("op":"delete","key":{"id":1},"version":2,"record":{"id":1,"total":10})"});
    CHECK(answer(by_its_id(records[0]) + ',' + by_its_id(records[0])) == "200 applied repeat");
  }
  SUBCASE("upsert") {
    define(orders, to_books);
    run();
    CHECK(pulled() == std::vector{3});
    CHECK(settle({"list", "orders", "1"}).out == Has{"withdrawn"});
    CHECK(answer(by_key) == "207 stale");
    CHECK(answer(R"({"key": {"id": 1}, "version": 1})") == "200 applied");
  }
}

TEST_CASE_FIXTURE(Pulling, "nothing is offered while it is paused, held, or waits for what it needs") {
  settle({"pause", "orders"});
  CHECK(pulled().empty());
  settle({"resume", "orders"});
  define("source = 'shop'\nkey = 'total'\ndesired = 'SELECT DISTINCT total FROM orders'", ack + "remote_id = \"'T'\"",
         at_once, "totals");
  define(mirror, to_books, "[needs.total]\nreconciler = 'totals'\nkey = 'total'");
  remote.answer([](const Received& request) { return request.body == Has{"10"} ? Answer{} : Answer{409}; });
  run(75);
  CHECK(pulled() == std::vector{1, 2});
  remote.answer(Answer{});
  run();
  CHECK(pull().at(0)[""] == Has{R"("total":20},"remote_id":null,"needs":{"total":"T"})"});
  home.sql("DELETE FROM orders");
  run(1);
  CHECK(pulled().empty());
  settle({"approve", "orders"});
  CHECK(pulled() == std::vector{1, 2, 3});
}

TEST_CASE_FIXTURE(Pulling, "a client neither sees nor learns of what is outside its scope") {
  lease();
  const Json other = pull().at(2);
  const Json page = call("north", "/pull/orders").json();
  CHECK(page["leased"] == "0");
  const std::string outside = by_its_id(other) + R"(, {"key": {"id": 3}, "version": 1})";
  const std::string absent = call("north", "/ack/orders", R"([{"id": "x"}, {"key": {"id": 9}}])").body;
  CHECK(call("north", "/ack/orders", '[' + outside + ']').body == absent);
  CHECK(answer(by_its_id(other)) == "200 applied");
  CHECK(call("north", "/ack/orders", '[' + outside + ']').body == absent);
}

TEST_CASE_FIXTURE(Served, "a scope sees an unsent field, and follows a record that moves") {
  set_up("lease = '0s'", "", "", "TOTAL = [10, 11]");
  define(orders, to_books, "[[fields]]\nname = 'total'\nsend = false");
  put(range(0, 3000), "iif(value % 1500 = 1499, 10, 20)");
  run();
  for (int times = 0; times < 3; ++times) CHECK(pulled("north") == std::vector{1499, 2999});
  CHECK(pull("north").at(0)["record"] == R"({"id":1499})");
  put({1499}, "20");
  put({5}, "11");
  run();
  CHECK(pulled("north") == std::vector{5, 2999});
  set_up("", "", "", "depot = 'north'");
  CHECK(settle({"run"}, 1).err == Has{"a client's scope names 'depot', which its records lack"});
  CHECK(pulled("north").empty());
}

TEST_CASE_FIXTURE(Pulling, "templates give a consumer just what it parses, with text as text") {
  put({2}, "'<&\"'");
  put({3}, "char(1)");
  define(orders, to_books + R"(content_type = 'text/xml'
item = '<V id="{{@id}}" n="{{total}}"/>'
body = '<Vs more="{{@more}}">{{@items}}</Vs>')");
  CHECK(settle({"plan", "--requests"}).out == Has{"<Vs more=\"false\">"});
  run();
  const Heard heard = call("office", "/pull/orders");
  CHECK(heard.head == Has{"Content-Type: text/xml; charset=utf-8"});
  CHECK(heard.body == Has{R"(n="&lt;&amp;&quot;"/></Vs>)"});
  CHECK(run(1).number("open.invalid") == 1);
  define(mirror, to_books + "item = '{{id}}'");
  CHECK(settle({"check"}, 2).err == Has{"{{@op}}"});
  define(orders, to_books + "body = '[{{id}}, {{@items}}]'");
  CHECK(call("office", "/pull/orders").status == 500);
}

TEST_CASE_FIXTURE(Pulling, "answers may come in a file") {
  const std::vector<Json> records = pull();
  home.write("acks.csv", "Booked today;;\nID;Remote ID;OK;Error\n1;007;yes;\n2;;no;closed period\n9;;yes;\n");
  const Finished done = settle({"ack", "orders", "--file", home / "acks.csv"}, 1);
  CHECK(done.out == Has{"rows_requested=3 rows_affected=2"});
  CHECK(done.err == Has{"answer 3 is unknown: id=9"});
  home.write("acks.json", R"({"acks": [)" + by_its_id(records[2]) + "]}");
  for (int times = 0; times < 2; ++times) settle({"ack", "orders", "--file", home / "acks.json"});
  CHECK(Json(settle({"list", "orders", "1", "--json"}).out)["records.0"] == Has{R"("how":"manual","remote_id":"007")"});
  CHECK(run(1)["open"] == Has{R"("awaiting":0,"in_doubt":0,"failed":1)"});
  home.write("acks.csv", "id,status\n2,rejected\n");
  CHECK(settle({"ack", "orders", "--file", home / "acks.csv"}, 2).err == Has{"an answer has no column 'status'"});
}

TEST_CASE_FIXTURE(Pulling,
                  "answers by key that come again, as a file or under an idempotency key, cover no newer version") {
  home.write("acks.csv", "id\n1\n");
  const auto give = [&](int code) {
    settle({"ack", "orders", "--file", home / "acks.csv"}, code);
    return call("office", "/ack/orders", R"([{"key": {"id": 2}}])", "Idempotency-Key: k\r\n").results();
  };
  pull();
  CHECK(give(0) == "200 applied");
  put({1, 2}, "11");
  run();
  pull();
  CHECK(give(1) == "207 stale");
  CHECK(run().number("open.awaiting") == 3);
}

TEST_CASE_FIXTURE(Served, "an answer's key is taken as written, and must fit its id") {
  define(orders, to_books);
  home.sql("INSERT INTO orders (id) VALUES ('1.10'), ('1.1'), (7.5)");
  run();
  const std::vector<Json> records = pull();
  home.write("acks.csv", "id,remote_id\n1.10,2026.10\n7.50,2\n");
  settle({"ack", "orders", "--file", home / "acks.csv"});
  CHECK(settle({"explain", "orders", "1.10"}).out == Has{"remote id: 2026.10"});
  CHECK(answer(by_its_id(records[1], R"("key": {"id": "1.10"})")) == "207 unknown");
  CHECK(answer(by_its_id(records[1], R"("ok": true, "error": false, "progress": "")")) == "200 applied");
  CHECK(run()["causes"] == "[]");
}

TEST_CASE_FIXTURE(Pulling, "a record that moves into a scope is new to it") {
  answer(by_its_id(pull().at(2), R"("remote_id": "theirs")"));
  edit("10", 3);
  CHECK(pull("north").at(0)[""] ==
        Has{R"("op":"create","key":{"id":3},"version":2,"record":{"id":3,"total":10},"remote_id":null)"});
}

TEST_CASE_FIXTURE(Pulling,
                  "a ledger that is restored under the server is followed, and one that is replaced is not written") {
  settle({"backup", home / "copy.db"});
  pull();
  REQUIRE(Process({"/usr/bin/sqlite3", home / "ledger.db", ".restore " + (home / "copy.db").string()}).wait().code ==
          0);
  CHECK(pulled() == std::vector{1, 2, 3});
  std::filesystem::rename(home / "copy.db", home / "ledger.db");
  CHECK(call("office", "/inbox/uploads", R"({"code": 1})").status == 503);
}

TEST_CASE_FIXTURE(Pulling, "status shows who pulls, who acknowledges, and who never does") {
  pull("branch");
  answer(by_its_id(pull().at(0)));
  const Json clients = summary({"status"}).at("clients");
  CHECK(clients["0"] == Has{R"("name":"branch","pulls":1,"offered":3)"});
  CHECK(clients["0.silent"] == "true");
  CHECK(clients["1"] == Has{R"("acks":1,"rows_requested":1,"rows_affected":1)"});
  CHECK(clients["1.silent"] == "false");
  CHECK(settle({"status"}).out == Has{"it pulls, but has never acknowledged"});
}

TEST_CASE_FIXTURE(Pulling, "competing consumers beside runs get each record once, and a kill loses no answer") {
  lease();
  put(range(0, 3000));
  run();
  serve();
  std::mutex mutex;
  std::multiset<std::string> offered;
  std::atomic<size_t> applied = 0;
  std::vector<std::jthread> consumers;
  while (consumers.size() < 4) {
    consumers.emplace_back([&] {
      for (std::vector<Json> page; !(page = pull("office", "?limit=50")).empty();) {
        Strings acks;
        for (const Json& record : page) acks.push_back(by_its_id(record));
        if (answer(fmt::to_string(fmt::join(acks, ","))).starts_with("200")) applied += page.size();
        const std::scoped_lock lock(mutex);
        offered.insert(acks.begin(), acks.end());
      }
    });
  }
  for (int runs = 0; runs < 5; ++runs) run();
  consumers.clear();
  server->end(SIGKILL);
  CHECK(applied == 3000);
  CHECK(std::set(offered.begin(), offered.end()).size() == offered.size());
  CHECK(summary({"status"})["causes"] == "[]");
}

TEST_CASE("the sample takes an order from the shop to its flag, with curl") {
  const Scratch home;
  REQUIRE(Process({built("settle"), "-C", home.path(), "init", "--recipe", "pull"}).wait().code == 0);
  const Finished done = Process({"/bin/bash", "-c",
                                 fmt::format("cd {} && PATH={}:$PATH bash walkthrough.sh 127.0.0.1:{}",
                                             home.path().string(), built(""), HttpServer::free_port())})
                            .wait();
  CHECK_MESSAGE(done.code == 0, done.err);
  CHECK(done.out == Has{"\"record\":{\"order_no\":\"SO-1\",\"total_cents\":12450},\"remote_id\":null}],"});
  CHECK(done.out == Has{"SO-1|0|\nSO-2|0|\n"});
  CHECK(done.out == Has{"SO-1|1|V-1001\nSO-2|0|\n"});
}

}  // namespace
}  // namespace settle::test
