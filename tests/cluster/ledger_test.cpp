// The commands on a PostgreSQL ledger, and moving a ledger there and back.

#include "cluster/cluster.h"

namespace settle::test {
namespace {

TEST_CASE_FIXTURE(Cluster, "hosts that start together make one ledger") {
  std::vector<std::unique_ptr<Process>> hosts;
  define();
  database.sql("DROP SCHEMA settle CASCADE");
  while (hosts.size() < 4) hosts.push_back(start({"init"}));
  for (const auto& host : hosts) CHECK(host->wait().code == 0);
  put({1});
  CHECK(run().counts() == "1 1 1");
}

TEST_CASE_FIXTURE(Cluster, "a ledger that is away, newer or missing sends nothing, and its password is not shown") {
  define();
  put({1});
  const auto refusal = [&](int code) {
    std::string text = settle({"run"}, code).text();
    CHECK(text.find(ServerDatabase::password) == std::string::npos);
    return text;
  };
  CHECK(settle({"backup", home / "copy.db"}, 2).err == Has{"pg_dump"});
  database.sql("COMMENT ON SCHEMA settle IS 'settle ledger, format 99'");
  CHECK(refusal(2) == Has{"has format 99"});
  database.sql("DROP SCHEMA settle CASCADE");
  CHECK(refusal(2) == Has{"settle init"});
  share(database.url(HttpServer::free_port()));
  CHECK(refusal(75) == Has{"cannot be reached"});
  share(fmt::format("postgresql:/settle:{}@localhost/settle", ServerDatabase::password));
  CHECK(refusal(2) == Has{"or a postgresql:// URL"});
  CHECK(remote.count() == 0);
}

TEST_CASE_FIXTURE(Cluster, "a ledger with a key that is too long for PostgreSQL stays where it is") {
  share("ledger.db");
  define("source = 'shop'\nkey = 'id'\ndesired = 'SELECT hex(zeroblob(2000)) AS id'");
  run();
  CHECK(settle({"move", database.url()}, 2).err == Has{"has over 2000 bytes"});
  CHECK(run().counts() == "0 0 0");
}

TEST_CASE_FIXTURE(Cluster, "a ledger moves there and back whole, and the old one cannot be used") {
  share("ledger.db");
  define();
  put({1, 2, 3});
  remote.answer([](const Received& request) {
    return request.body == Has{R"("id":2)"} ? Answer{422, "nö"} : Answer{};
  });
  run(1);
  remote.take();
  for (const std::string& place : {database.url(), std::string("ledger.db")}) {
    const std::string story = settle({"explain", "orders", "2"}, any).out;
    CHECK(settle({"move", place}).out == Has{"moved and verified"});
    CHECK(settle({"run"}, 2).err == Has{"moved"});
    share(place);
    CHECK(settle({"explain", "orders", "2"}, any).out == story);
    CHECK(run(1).counts() == "0 0 0");
  }
  CHECK(remote.count() == 0);
}

TEST_CASE_FIXTURE(Cluster, "pulls, answers, uploads and the page work on it, and a server outlives its database") {
  set_up("lease = '1h'", "key = 'code'\nprocess = true");
  share();
  define(orders, to_books);
  define("source = 'uploads'\nkey = 'code'\ndesired = \"SELECT code, record ->> 'n' AS n FROM inbox\"", ack, at_once,
         "onward");
  put({1, 2});
  serve();
  CHECK(call("office", "/inbox/uploads", R"([{"code": "A", "n": 1}, {"n": 0}])").results() == "207 stored invalid");
  run();
  CHECK(sent("n") == std::vector{1});
  const std::vector<Json> records = pull();
  REQUIRE(records.size() == 2);
  database.restart();
  until([&] { return call("viewer", "/").status == 200; });
  CHECK(pulled("branch").empty());
  CHECK(answer(by_its_id(records.front())) == "200 applied");
  CHECK(call("viewer", "/metrics").body == Has{"orders"});
}

TEST_CASE_FIXTURE(Cluster, "an undone edit of an inbox's key brings its records back") {
  const auto set_key = [&](const std::string& key) {
    set_up("", fmt::format("key = '{}'\nprocess = true", key));
    home.write("settle.toml", "keep_history = '0s'\n" + home.read("settle.toml"));
    share();
  };
  set_key("code");
  define("source = 'uploads'\nkey = 'code'\ndesired = \"SELECT record ->> 'code' AS code FROM inbox\"");
  serve();
  call("office", "/inbox/uploads", R"({"code": "A"})");
  set_key("cdoe");
  call("office", "/inbox/uploads", R"({"code": "B"})");
  CHECK(run().number("rows_read") == 0);
  set_key("code");
  CHECK(run().number("rows_read") == 2);
}

TEST_CASE_FIXTURE(Cluster, "audit, undo and pruning work on it") {
  configure("[connections.db]\nsqlite = 'db.db'");
  share();
  home.sql("CREATE TABLE t (id PRIMARY KEY, total); INSERT INTO t VALUES (1, 10), (2, 0)", "db.db");
  define(mirror, "to = 'db'\ntable = 't'", "[actual]\nsource = 'db'\nquery = 'SELECT * FROM t'");
  put({1, 2, 3});
  settle({"audit", "orders", "--adopt"}, 1);
  const Json report(settle({"run", "--json"}).out);
  CHECK(report.at("reconcilers.0").counts() == "2 2 2");
  settle({"undo", "orders", report["run"], "--apply"});
  CHECK(home.rows("SELECT * FROM t", "db.db") == Strings{"1|10", "2|0"});
  database.sql(
      "UPDATE settle.change_set SET found_at = 1; UPDATE settle.saved_rows SET saved_at = 1; UPDATE settle.reconciler "
      "SET pruned_at = 1");
  run();
  CHECK(database.sql("SELECT count(*) FROM settle.saved_rows") == Strings{"0"});
}

TEST_CASE_FIXTURE(Cluster, "workers refresh a rotating token once between them") {
  configure(
      fmt::format("auth.oauth2 = {{ token_url = '{}/token', client_id = 'id', client_secret = 'client-secret', "
                  "refresh_token = 'first-token' }}",
                  remote.url()));
  share();
  define();
  put(range(0, 300));
  remote.answer([](const Received& request) {
    system_clock().sleep(request.path == "/token" ? 200ms : 5ms);
    return request.path == "/token"
               ? Answer{200, R"({"access_token": "access-token", "refresh_token": "second-token", "expires_in": 3600})"}
               : Answer{};
  });
  const auto other = start({"run"});
  settle({"run"}, any);
  other->wait();
  const Strings made = calls();
  CHECK(std::ranges::count(made, "POST /token") == 1);
  CHECK(made.size() == 301);
}

}  // namespace
}  // namespace settle::test
