// A ledger of format 1 with records in every open state goes on where it stopped, on both databases.

#include <fmt/format.h>

#include <algorithm>
#include <csignal>

#include "support/open_ledger.h"

namespace settle::test {
namespace {

struct OnSqlite {
  OpenLedger project;
};

struct OnPostgres {
  ServerDatabase database{ServerDatabase::Engine::postgres};
  OpenLedger project{&database};
};

/// Each request without its ids, such as "PUT /orders/OLD-1 1" for the order with the key 1. Sorted.
Strings outline(const std::vector<Received>& requests) {
  Strings lines;
  for (const Received& request : requests) {
    std::string line = request.method + " " + request.path.substr(request.path.find('/', std::size("http://")));
    if (request.body.starts_with('{')) line += " " + Json(request.body)["id"];
    lines.push_back(line);
  }
  std::ranges::sort(lines);
  return lines;
}

/// Runs until only what needs a person is left, and forgets those requests.
void catch_up(OpenLedger& project) {
  for (int runs = 0; runs < 2; ++runs) project.settle({"run"}, 1);
  project.remote.take();
}

Json listed(OpenLedger& project, const std::string& name, const std::string& key) {
  return Json(project.settle({"list", name, key, "--json"}).out).at("records.0");
}

TEST_CASE_TEMPLATE("an old ledger has each record in the state that it had, with its story", Place, OnSqlite,
                   OnPostgres) {
  Place place;
  OpenLedger& project = place.project;
  project.check_it_is_whole();
  Strings states;
  for (const Json& record : Json(project.settle({"list", "orders", "--json"}).out).at("records").items())
    states.push_back(record["key.id"] + " " + record["state"]);
  std::ranges::sort(states);
  CHECK(states == Strings{"1 acknowledged", "10 waiting", "11 waiting", "2 in_doubt", "3 in_doubt", "4 in_doubt",
                          "5 in_doubt", "6 awaiting", "7 waiting", "8 failed", "9 invalid"});
  CHECK(project.settle({"explain", "orders", "8"}).out == Has{"422"});
}

TEST_CASE_TEMPLATE("the first run on an old ledger repeats what was in doubt, and sends only what was due", Place,
                   OnSqlite, OnPostgres) {
  Place place;
  Strings sent = outline(place.project.check_repeats_are_the_same());
  // The create of order 5 may get a last try before its delete.
  std::erase(sent, "POST /orders 5");
  CHECK(sent == Strings{"DELETE /orders/by-number/5", "POST /orders 11", "POST /orders 3", "POST /orders 4",
                        "POST /orders 7", "POST /payments 2", "POST /stock", "PUT /orders/NEW-4 4",
                        "PUT /orders/OLD-2 2"});
  catch_up(place.project);
  place.project.settle({"run", "--full"}, 1);
  CHECK(place.project.remote.count() == 0);
  CHECK(place.project.settle({"check", "--connect"}).out == Has{"the ledger: ok"});
}

TEST_CASE_TEMPLATE("an update of an old record has its old remote id, its parent's, and its next version", Place,
                   OnSqlite, OnPostgres) {
  Place place;
  OpenLedger& project = place.project;
  catch_up(project);
  project.home.sql("UPDATE orders SET total = 8 WHERE id = 1");
  project.settle({"run"}, 1);
  const std::vector<Received> requests = project.remote.take();
  REQUIRE(outline(requests) == Strings{"PUT /orders/OLD-1 1"});
  CHECK(Json(requests[0].body)["customer"] == "OLD-101");
  CHECK(Json(requests[0].body)["version"] == "2");
}

TEST_CASE_TEMPLATE("an answer by an old @id still applies", Place, OnSqlite, OnPostgres) {
  Place place;
  OpenLedger& project = place.project;
  SUBCASE("before any run") {}
  SUBCASE("after a run") { catch_up(project); }
  const std::string accepted = Json(project.recorded["requests.orders_6.body"])["ref"];
  CHECK(project.answer(fmt::format(R"({{"id": "{}", "remote_id": "LATE-6"}})", accepted)) == "200 applied");
  CHECK(listed(project, "orders", "6")["remote_id"] == "LATE-6");

  const std::string offered = fmt::format(R"({{"acks": [{{"id": "{}"}}]}})", project.recorded["offered_invoice"]);
  CHECK(project.call("office", "/ack/invoices", offered).results() == "200 applied");
  CHECK(listed(project, "invoices", "2")["state"] == "acknowledged");
}

TEST_CASE_TEMPLATE("an old lease still keeps its record from consumers, and an offer keeps its @id", Place, OnSqlite,
                   OnPostgres) {
  Place place;
  OpenLedger& project = place.project;
  const auto pull = [&] { return project.call("office", "/pull/invoices").json().at("records").items(); };
  const std::vector<Json> free = pull();
  REQUIRE(free.size() == 1);
  CHECK(free[0]["key.id"] == "3");

  project.settle({"retry", "invoices", "2"});
  CHECK(pull().at(0)["id"] == project.recorded["offered_invoice"]);

  project.home.sql("UPDATE invoices SET total = 11 WHERE id = 1");
  project.settle({"run", "invoices"});
  CHECK(pull().at(0)["remote_id"] == "V-1");
}

TEST_CASE_TEMPLATE("an old ledger's inbox has its records, its invalid ones, and its idempotency keys", Place, OnSqlite,
                   OnPostgres) {
  Place place;
  OpenLedger& project = place.project;
  const std::string latest = project.settle({"list", "uploads", "--json"}).out;
  for (const char* name : {"Ada", "Bobby"}) CHECK(latest == Has{name});
  CHECK(project.settle({"list", "uploads", "--state", "invalid"}).out == Has{"missing"});
  CHECK(project.call("office", "/inbox/uploads", R"([{"code": "C"}])", "Idempotency-Key: first\r\n").status == 422);

  const Json result = project.summary({"run", "contacts"}, 0, "contacts");
  CHECK(result["rows_read"] == "2");
  CHECK(result.counts() == "0 0 0");
}

TEST_CASE_TEMPLATE("undo puts back the rows that an old run overwrote", Place, OnSqlite, OnPostgres) {
  Place place;
  OpenLedger& project = place.project;
  project.settle({"undo", "prices", project.recorded["run_that_wrote_prices"], "--apply"});
  CHECK(project.home.rows("SELECT * FROM prices", "accounts.db") == Strings{"1|99"});
}

TEST_CASE_TEMPLATE("what needed a person in an old ledger goes once a person has acted", Place, OnSqlite, OnPostgres) {
  Place place;
  OpenLedger& project = place.project;
  catch_up(project);
  project.settle({"retry", "customers", "102"});
  project.settle({"retry", "orders", "8"});
  project.settle({"approve", "prices"});
  project.home.sql("UPDATE orders SET total = 90 WHERE id = 9");
  project.settle({"run"}, Rig::any);
  project.settle({"run"});
  CHECK(outline(project.remote.take()) ==
        Strings{"POST /customers 102", "POST /orders 10", "POST /orders 8", "POST /orders 9"});
  CHECK(project.home.rows("SELECT count(*) FROM prices", "accounts.db") == Strings{"5"});
}

TEST_CASE_TEMPLATE("several programs may be the first to open an old ledger", Place, OnSqlite, OnPostgres) {
  Place place;
  std::vector<std::unique_ptr<Process>> programs;
  while (programs.size() < 4) programs.push_back(place.project.start({"status"}));
  for (const auto& program : programs) {
    const Finished finished = program->wait();
    CHECK_MESSAGE(finished.code == 0, finished.text());
  }
  place.project.check_it_is_whole();
}

TEST_CASE_FIXTURE(OnPostgres, "a migration that is killed while it waits for a table leaves the ledger whole") {
  std::string table;
  SUBCASE("reconciler") { table = "settle.reconciler"; }
  SUBCASE("progress") { table = "settle.progress"; }
  SUBCASE("request") { table = "settle.request"; }
  const std::string locks = fmt::format(
      "FROM pg_locks WHERE relation = '{}'::regclass AND database = "
      "(SELECT oid FROM pg_database WHERE datname = current_database())",
      table);
  const auto is_locked = [&](const std::string& condition) {
    return !database.sql(fmt::format("SELECT 1 {} AND {}", locks, condition)).empty();
  };
  const auto holder = database.start(fmt::format("BEGIN; LOCK TABLE {}; SELECT pg_sleep(60)", table));
  until([&] { return is_locked("granted"); });

  // `explain` reads all three tables, so it waits even if the ledger needs no migration.
  const auto doomed = project.start({"explain", "orders", "8"});
  until([&] { return is_locked("NOT granted"); });
  doomed->end(SIGKILL);
  database.sql(fmt::format("SELECT pg_cancel_backend(pid) {} AND granted", locks));
  until([&] { return !is_locked("true"); });

  CHECK(database.sql("SELECT obj_description('settle'::regnamespace, 'pg_namespace')") ==
        Strings{"settle ledger, format 1"});
  project.check_it_is_whole();
  project.check_repeats_are_the_same();
}

}  // namespace
}  // namespace settle::test
