#include <fmt/format.h>

#include <csignal>

#include "base/digest.h"
#include "base/strings.h"
#include "support/served.h"

namespace settle::test {
namespace {

struct Uploading : Served {
  Uploading() {
    define("source = 'uploads'\nkey = 'code'\ndesired = \"SELECT code, record ->> 'n' AS n, client FROM inbox\"");
  }
  std::string upload(const std::string& body, const std::string& client = "office", const std::string& headers = "") {
    return call(client, "/inbox/uploads", body, headers).results();
  }
};

TEST_CASE_FIXTURE(Uploading, "each record has a result, and runs read the latest only behind the switch") {
  const Heard heard = call("office", "/inbox/uploads",
                           R"([{"code": "A", "n": 1}, {"n": 0}, 7, {"CODE": 5, "n": 2}, {"code": "A", "n": 3}])");
  CHECK(heard.results() == "207 stored invalid invalid stored updated");
  CHECK(heard.body == Has{R"("rows_requested": 5, "rows_affected": 3)"});
  CHECK(heard.json()["results.1"] ==
        R"({"position":1,"result":"invalid","error":"code is part of the key, and is missing or empty"})");
  CHECK(upload(R"({"n": 3.0, "code": "A"})", "branch") == "200 repeat");
  CHECK(upload(R"([{"code": "5", "n": 4}])", "branch") == "200 updated");
  CHECK(run()["scan"] == "none");
  CHECK(summary({"plan"}).number("diff.create") == 2);
  CHECK(remote.count() == 0);
  set_up("", "key = 'code'\nprocess = true");
  run();
  CHECK(sent("n") == std::vector{3, 4});
  CHECK(settle({"list", "uploads"}).out == Has{"code=5  from branch, upload 3"});
  CHECK(settle({"list", "uploads", "--state", "invalid"}).out ==
        Has{"from office, upload 1, position 2: it is not a JSON object"});
  const Json story(settle({"explain", "uploads", "A", "--json"}).out);
  CHECK(story["record.n"] == "3");
  CHECK(story["arrivals.2"] == Has{R"("client":"branch")"});
  CHECK(Json(settle({"status", "--json"}).out)["inboxes.0.clients.0"] ==
        Has{R"("name":"branch","uploads":2,"rows_requested":2,"rows_affected":1)"});
}

TEST_CASE_FIXTURE(Uploading, "a body that cannot be read is kept, and an edit reads every body again") {
  set_up("", "key = 'code'\nrecords = '$.wrong'\nprocess = true");
  CHECK(call("office", "/inbox/uploads", R"({"data": [{"code": "A", "n": 1}]})").body ==
        Has{"no array or object at $.wrong"});
  const Heard heard = call("office", "/inbox/uploads", "{\"data\":\n[oops");
  CHECK(heard.status == 400);
  CHECK(heard.body == Has{"line 2, column 2"});
  CHECK(call("office", "/inbox/uploads", std::string(100'000, '[')).body == Has{"nested more than 200 deep"});
  server->end(SIGKILL);
  CHECK(home.rows("SELECT length(body) FROM upload_body", "ledger.db") == Strings{"33", "14", "100000"});
  set_up("", "key = 'code'\nrecords = '$.data'\nprocess = true");
  CHECK(summary({"plan"}).number("diff.create") == 1);
  CHECK(home.rows("SELECT key FROM inbox_record", "ledger.db").empty());
  run();
  CHECK(sent("n") == std::vector{1});
  set_up("", "key = 'code'\nrecords = '$.data[*]'");
  CHECK(settle({"check"}, 2).err == Has{"must be the JSON path of one array"});
}

TEST_CASE_FIXTURE(Uploading, "an idempotency key is a client's own, and is checked against the body") {
  const std::string key = "Idempotency-Key: k1\r\n";
  CHECK(upload(R"([{"code": "A", "n": 1}])", "office", key) == "200 stored");
  CHECK(upload(R"([{"code": "A", "n": 2}])", "branch", key) == "200 updated");
  serve();
  CHECK(upload(R"([{"code": "A", "n": 1}])", "office", key) == "200 stored");
  CHECK(call("office", "/inbox/uploads", R"([{"code": "B"}])", key).status == 422);
  CHECK(home.rows("SELECT record ->> 'n' FROM inbox_record", "ledger.db") == Strings{"2"});
}

TEST_CASE_FIXTURE(Uploading, "pruning keeps the latest of each key, and its body") {
  for (const char* body :
       {R"([{"code": 1, "n": 1}, {"code": 2, "n": 1}])", R"({"code": 1, "n": 2})", R"({"code": 1, "n": 3})"})
    upload(body);
  for (const char* key : {"code", "CODE"}) {
    set_up("", fmt::format("key = '{}'\nprocess = true", key));
    home.write("settle.toml", "keep_history = '0s'\n" + home.read("settle.toml"));
    run();
  }
  CHECK(sent("n") == std::vector{1, 3});
  CHECK(home.rows("SELECT upload FROM upload_body", "ledger.db") == Strings{"1", "3"});
}

TEST_CASE("a mistaken edit of an inbox's settings loses nothing once it is undone") {
  const std::string right = "key = 'code'\nrecords = '$.data'\nversion = 'n'";
  for (const std::string wrong :
       {"key = 'code'\nrecords = '$.dta'\nversion = 'n'", "key = 'town'\nrecords = '$.data'\nversion = 'n'",
        "key = 'code'\nrecords = '$.data'\nversion = 'age'"}) {
    INFO(wrong);
    Uploading it;
    const auto set = [&](const std::string& settings) {
      it.set_up("", settings + "\nprocess = true");
      it.home.write("settle.toml", "keep_history = '0s'\n" + it.home.read("settle.toml"));
    };
    const auto upload = [&](std::string_view code, int n) {
      it.call("office", "/inbox/uploads",
              fmt::format(R"({{"data": [{{"code": "{}", "town": "Bath", "n": {}, "age": {}}}]}})", code, n, -n));
    };
    set(right);
    upload("A", 1);
    upload("A", 2);
    upload("B", 3);
    set(wrong);
    upload("C", 4);
    upload("C", 5);
    upload("C", 6);
    upload("D", 7);
    it.run(Rig::any);
    set(right);
    CHECK(it.run(Rig::any).number("rows_read") == 4);
    CHECK(it.home.rows("SELECT record ->> 'n' FROM inbox_record WHERE inbox = 'uploads' ORDER BY key", "ledger.db") ==
          Strings{"2", "3", "6", "7"});
    // What neither form of the settings needs is still pruned.
    CHECK(it.home.rows("SELECT id FROM upload WHERE id = 5", "ledger.db").empty());
  }
}

TEST_CASE_FIXTURE(Uploading, "an older version never replaces a newer") {
  set_up("", "key = 'code'\nversion = 'v'");
  CHECK(
      upload(
          R"([{"code": 1, "v": 10}, {"code": 1, "v": "9"}, {"code": 1, "v": 10, "n": 1}, {"code": 1}, {"code": 1, "v": "2026-01-01"}])") ==
      "207 stored stale updated invalid invalid");
  CHECK(upload(R"([{"code": 2, "v": "2026-01-01T10:00:00Z"}, {"code": 2, "v": "2026-01-01T11:00:00+02:00"}])") ==
        "200 stored stale");
}

TEST_CASE_FIXTURE(Uploading, "a scope binds what is uploaded and what it replaces, also in a replay") {
  upload(R"([{"code": "theirs", "total": 20, "n": 1}])");
  CHECK(
      upload(
          R"([{"code": "A", "total": 10, "n": 2}, {"code": "B", "total": 20}, {"code": "C"}, {"code": "theirs", "total": 10},
                   {"code": "D", "TOTAL": 10, "total": 20}])",
          "north") == "207 stored invalid invalid invalid invalid");
  set_up("", "key = 'CODE'\nprocess = true", "", "total = 20");
  run();
  CHECK(sent("n") == std::vector{1, 2});
}

TEST_CASE_FIXTURE(Uploading, "a client may sign its uploads in place of a token") {
  set_up("", "", "[clients.hook]\nallow = 'uploads'\nsign = 'whsec_" + to_base64("0123456789abcdef") + "'");
  const std::string body = R"({"code": "A"})";
  const auto signed_as = [&](const std::string& text, Duration age) {
    const auto seconds = (system_clock().now() - age).time_since_epoch() / 1s;
    return fmt::format("webhook-id: m1\r\nwebhook-timestamp: {}\r\nwebhook-signature: v1,old v1,{}\r\n", seconds,
                       to_base64(signature_of(fmt::format("m1.{}.{}", seconds, text), "0123456789abcdef")));
  };
  CHECK(call("", "/inbox/uploads", body, signed_as("{}", 0s)).status == 401);
  CHECK(call("", "/inbox/uploads", body, signed_as(body, 6min)).status == 401);
  CHECK(call("", "/ack/orders", body, signed_as(body, 0s)).status == 401);
  for (int times = 0; times < 2; ++times) CHECK(upload(body, "", signed_as(body, 1min)) == "200 stored");
  CHECK(home.rows("SELECT client FROM upload", "ledger.db") == Strings{R"("hook")"});
}

}  // namespace
}  // namespace settle::test
