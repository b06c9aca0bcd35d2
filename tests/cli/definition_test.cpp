// Mistakes in a project, and in the command line.

#include "support/rig.h"

namespace settle::test {
namespace {

TEST_CASE_FIXTURE(Rig, "a mistake names the file, the line and the fix, and nothing is sent") {
  const std::string keyed = "source = 'shop'\nkey = 'id'\n";
  put({1});
  struct Mistake {
    std::string head, send, tail, message;
  };
  for (const Mistake& mistake : std::vector<Mistake>{
           {orders + "watermrak = 'x'", ack, "", ":4: unknown setting 'watermrak'; did you mean 'watermark'?"},
           {orders + "mode = 'miror'", ack, "", ":4: `mode` cannot be 'miror'; did you mean 'mirror'?"},
           {orders + "overlap = 10", ack, "", ":4: `overlap` must be a duration"},
           {orders + "watermark = 'totl'", ack, "",
            ":4: `watermark` names 'totl', which is not among the query's columns; did you mean 'total'?"},
           {orders + "types = { total = 'money' }", ack, "", ":4: `total` cannot be 'money'; use one of: text,"},
           {orders + "x = “y”", ack, "", ":4: not valid TOML"},
           {"source = 'shpo'", ack, "", ":1: settle.toml has no connection 'shpo'; did you mean 'shop'?"},
           {keyed, ack, "", ": `desired` is missing"},
           {keyed + "desired = '''\nSELECT id,\n  totl\nFROM orders'''", ack, "",
            ":5: `desired`: no such column: totl; did you mean 'total'?"},
           {keyed + "desired = 'SELECT id, \"totl\" FROM orders'", ack, "", ":3: `desired`: no such column: totl"},
           {keyed + "desired = 'SELECT * FROM order_'", ack, "",
            ":3: `desired`: no such table: order_; did you mean 'orders'?"},
           {keyed + "desired = 'DELETE FROM orders RETURNING id'", ack, "",
            ":3: `desired` must be a query that only reads"},
           {keyed + "desired = 'SELECT id FROM orders; DROP TABLE orders'", ack, "",
            ":3: `desired` holds more than one statement"},
           {keyed + "desired = 'SELECT id, total AS ID FROM orders'", ack, "",
            ":3: the query has two columns named 'ID'"},
           {keyed + "desired = 'SELECT id FROM orders WHERE id > :last'", ack, "",
            ":3: `desired` cannot take the parameter :last"},
           {keyed + "desired_file = 'no.sql'", ack, "", ":3: `desired_file` names 'no.sql', which does not exist"},
           {orders, "", "", ":5: nothing says what an acknowledgement is"},
           {orders, ack + "batch = 10", "", ":7: `ack` cannot judge a batch"},
           {orders, ack + "batch = '10'", "", ":8: `batch` must be a whole number"},
           {orders, ack + "mode = 'once'", "", ":8: `mode` is not a setting of [send]; move it above"},
           {orders, "ack = '@stauts = 200'", "", ":7: `ack`: unknown name '@stauts'; did you mean '@status'?"},
           {orders, "ack = 'smae(@body, :id)'", "", ":7: `ack`: no such function: smae; did you mean 'same'?"},
           {orders, "ack = '@body = :idd'", "", ":7: `ack`: the record has no field 'idd'; did you mean 'id'?"},
           {orders, "batch = 2\nbatch_ack = '@body = :id'", "", ":8: `batch_ack` speaks for a whole batch"},
           {orders, "batch = 2\nresults = 'SELECT 1 AS ok'", "", ":8: `results` does not say which record"},
           {orders, "batch = 2\nresults = 'SELECT 1 AS id, 1 AS ok, 1 AS remoteid'", "",
            ":8: `results` has the unknown column 'remoteid'"},
           {orders, ack + "request = 'PUT /{{totl}}'", "", ":8: `request`: the record has no field 'totl'"},
           {orders, ack + "request = 'PSOT /'", "", ":8: `request` begins with 'PSOT', which is not a method"},
           {orders, ack + "request = 'POST http://127.0.0.1/x'", "", ":8: `request` takes a path"},
           {orders, ack + "body = '{\"a\": {{id}},}'", "", ":8: `body` would not be valid JSON"},
           {orders, ack + "in_doubt = 'probe'", "", ":5: in_doubt = \"probe\" needs [probe]"},
           {mirror, ack, "[create]\nrequest = 'PUT'\n[delete]\nack = '@status = 204'",
            ":4: `mode` is \"mirror\", which needs [delete]"},
           {orders, "ack = \"@body REGEXP '(ok'\"", "", ":7: bad regular expression"},
           {orders, ack + "otherwise = \"'refuse'\"", "", ":8: `otherwise` must give"},
           {orders, ack + "headers = { idempotency-key = '{{id}}' }", "", ":8: settle sets the header"},
           {orders, ack + "headers = { X-Key = '${KEY}' }", "", ":8: ${…} works only in settle.toml"},
           {mirror, ack, "", ":4: `mode` is \"mirror\", which needs [delete]"},
           {orders, ack, "[needs.a]\nreconciler = 'order'\nkey = 'id'", ":10: there is no reconciler 'order'"},
       }) {
    define(mistake.head, mistake.send, mistake.tail);
    for (const char* command : {"check", "run"})
      CHECK(settle({command}, 2).err == Has{"reconcilers/orders.toml" + mistake.message});
  }
  CHECK(remote.count() == 0);
  CHECK(home.rows("SELECT id FROM orders") == Strings{"1"});
}

TEST_CASE_FIXTURE(Rig, "a mistake in settle.toml names its line") {
  define();
  for (const auto& [more, message] :
       {std::pair{"timout = '1s'", ":5: unknown setting 'timout' in [connections.remote]; did you mean 'timeout'?"},
        {"rate = '10'", ":5: `rate` must be"},
        {"sqlite = 'a.db'", ":3: the connection 'remote' must have exactly one"},
        {"auth = { bearer = '${X' }", ":5: a placeholder is unfinished"},
        {"concurrency = 0", ":5: `concurrency` must be"}}) {
    configure(more);
    CHECK(settle({"run"}, 2).err == Has{std::string("settle.toml") + message});
  }
}

TEST_CASE_FIXTURE(Rig, "one broken reconciler does not stop the others") {
  define();
  define("source = ", ack, "", "broken");
  put({1});
  CHECK(run(2).counts() == "1 1 1");
}

TEST_CASE_FIXTURE(Rig, "a query can stand in a file of its own, saved by Windows") {
  home.write("q.sql", "\uFEFF-- Orders\r\nSELECT id,\r\n totl FROM orders;\r\n");
  define("\uFEFFsource = 'shop'\r\nkey = 'id'\r\ndesired_file = 'q.sql'\r\n");
  CHECK(settle({"check"}, 2).err == Has{"q.sql:3: `desired`: no such column: totl"});
}

TEST_CASE_FIXTURE(Rig, "check refuses a rule that a reply saying nothing would satisfy") {
  for (const auto& [rule, reply] : {std::pair{"@json ->> 'error' IS NULL", "{}"},
                                    {"@body = ''", "an empty body"},
                                    {"@body LIKE '%<%'", "an HTML page"}}) {
    define(orders, std::string("ack = \"") + rule + "\"");
    CHECK(settle({"check"}, 2).err == Has{std::string("orders.toml:7: this rule would take a 200 with ") + reply});
  }
  define(orders, "ack = \"@status = 201 AND (@json ->> 'error' IS NULL OR @json ->> 'error' = '')\"");
  CHECK(settle({"check"}, 2).err == Has{"would take a 201"});
  define(orders, "ack = \"@status = 202 OR @json ->> 'ok'\"");
  settle({"check", "--connect"});
  CHECK(remote.count() == 0);
}

TEST_CASE_FIXTURE(Rig, "a ledger that is missing, foreign, damaged or newer is refused, and left as it is") {
  define();
  put({1});
  std::string message;
  SUBCASE("missing") {
    std::filesystem::remove(home / "ledger.db"),
        message = "does not exist; if this is a new project, run `settle init`";
  }
  SUBCASE("empty") { home.write("ledger.db", ""), message = "is not a settle ledger"; }
  SUBCASE("foreign") {
    home.write("ledger.db", home.read("shop.db")), message = "is not a settle ledger", settle({"init"}, 2);
  }
  SUBCASE("garbage") { home.write("ledger.db", std::string(9000, 'x')), message = "is damaged", settle({"init"}, 2); }
  SUBCASE("cut short") { home.write("ledger.db", home.read("ledger.db").substr(0, 40'000)), message = "is damaged"; }
  SUBCASE("newer") {
    home.sql("PRAGMA user_version = 99", "ledger.db"), message = "has format 99", settle({"init"}, 2);
  }
  const std::string before = home.read("ledger.db");
  for (const char* command : {"run", "plan", "status"}) CHECK(settle({command}, 2).err == Has{message});
  CHECK((home.read("ledger.db") == before));
  CHECK(remote.count() == 0);
}

TEST_CASE_FIXTURE(Rig, "wrong usage exits 2 with the nearest valid word, as JSON too") {
  define();
  CHECK(settle({"stauts"}, 2).err == Has{"did you mean 'status'?"});
  CHECK(settle({"run", "--dryrun"}, 2).err == Has{"did you mean '--dry-run'?"});
  CHECK(settle({"run", "--limit", "many"}, 2).err == Has{"--limit takes a whole number"});
  CHECK(settle({"run", "--fixtures", "."}, 2).err == Has{"go with --dry-run"});
  CHECK(settle({"skip", "orders"}, 2).err == Has{"say which records"});
  CHECK(settle({"baseline", "orders", "--where", ""}, 2).err == Has{"--where is empty"});
  CHECK(Json(settle({"--json", "run", "oders"}, 2).out)["error"] ==
        "there is no reconciler 'oders'; did you mean 'orders'?");
  CHECK(settle({"--version"}).out == "settle " SETTLE_VERSION "\n");
  for (const Strings& words : {Strings{"--help"}, {"help", "run"}, {"retry", "-h"}})
    CHECK(settle(words).out == Has{"Examples:\n  settle "});
}

}  // namespace
}  // namespace settle::test
