// The real program, killed at its first durable step, then at its second, until it survives.

#include <csignal>
#include <map>
#include <set>

#include "support/rig.h"

namespace settle::test {
namespace {

/// Returns whether it was killed.
bool run_until_step(Rig& rig, int step, const Strings& words = {"run"}) {
  rig.variables = {{"LD_PRELOAD", built("libkill_at_sync.so")}, {"KILL_AT", std::to_string(step)}};
  const Finished finished = rig.start(words)->wait();
  rig.variables.clear();
  INFO(finished.text());
  REQUIRE((finished.code == 0 || finished.code == -SIGKILL));
  return finished.code != 0;
}

/// Keeps totals by id, applies whatever it is sent, and answers probes.
struct Store {
  std::mutex mutex;
  std::map<std::string, std::string> totals;
  std::map<std::string, int> applied;                 ///< By path and body.
  std::map<std::string, std::set<std::string>> keys;  ///< Likewise.

  Answer operator()(const Received& request) {
    const std::scoped_lock lock(mutex);
    const std::string id = request.path.substr(1);
    if (request.method == "GET") return totals.contains(id) ? Answer{200, totals[id]} : Answer{404, ""};
    ++applied[request.path + request.body];
    keys[request.path + request.body].insert(request.key());
    if (request.method == "PUT") return totals[id] = Json(request.body)["total"], Answer{};
    return totals.erase(id) == 1 ? Answer{} : Answer{404, ""};
  }

  bool has_applied(const Json& listed) {
    const std::scoped_lock lock(mutex);
    return applied.contains("/" + listed["key.id"] + (listed["op"] == "delete" ? "" : listed["record"]));
  }
};

void kill_at_each_step(const std::string& policy) {
  int step = 1;
  for (bool killed = true; killed; ++step) {
    INFO(policy, ", step ", step);
    Store store;
    Rig rig;
    rig.remote.answer(std::ref(store));
    rig.configure("concurrency = 2");
    rig.define(mirror, ack + "request = 'PUT /{{id}}'\nin_doubt = '" + policy + "'",
               deletes +
                   "[probe]\nrequest = 'GET /{{id}}'\nack = '@status = 200 AND same(@body, :total)'\n"
                   "absent = '@status = 404 OR NOT same(@body, :total)'\n" +
                   at_once);
    rig.put({1, 2, 3});
    rig.run();
    rig.home.sql("DELETE FROM orders WHERE id = 1");
    rig.put({2, 4, 5, 6}, "20");
    killed = run_until_step(rig, step);

    if (policy != "resend") CHECK(rig.summary({"status"}).number("open.in_doubt") <= 2);
    rig.settle({"run"}, Rig::any);
    for (const Json& record :
         Json(rig.settle({"list", "orders", "--state", "in_doubt", "--json"}).out).at("records").items()) {
      REQUIRE(policy == "hold");
      rig.settle({store.has_applied(record) ? "ack" : "retry", "orders", record["key.id"]});
    }
    rig.run();
    const std::scoped_lock lock(store.mutex);
    CHECK(store.totals ==
          std::map<std::string, std::string>{{"2", "20"}, {"3", "10"}, {"4", "20"}, {"5", "20"}, {"6", "20"}});
    for (const auto& [request, times] : store.applied) {
      CHECK(times <= (policy == "resend" ? 2 : 1));
      CHECK(store.keys[request].size() == 1);
    }
  }
  CHECK(step > 12);
}

TEST_CASE("killed at each durable step, under resend, it loses nothing and repeats with the same key") {
  kill_at_each_step("resend");
}

TEST_CASE("killed at each durable step, under hold, it applies nothing twice") { kill_at_each_step("hold"); }

TEST_CASE("killed at each durable step, under probe, it applies nothing twice") { kill_at_each_step("probe"); }

TEST_CASE("killed at each durable step of a write to a table, it ends with the table in step") {
  for (int step = 1, killed = 1; killed == 1; ++step) {
    INFO("step ", step);
    Rig rig;
    rig.home.sql("CREATE TABLE books (id, total)", "books.db");
    rig.configure("[connections.books]\nsqlite = 'books.db'");
    rig.define(mirror, "to = 'books'\ntable = 'books'\nbatch = 2");
    rig.put({1, 2, 3});
    killed = run_until_step(rig, step) ? 1 : 0;
    rig.run();
    CHECK(rig.home.rows("SELECT id FROM books ORDER BY id", "books.db") == Strings{"1", "2", "3"});
  }
}

TEST_CASE("a baseline that is killed leaves no history waiting to be sent") {
  for (int step = 1, killed = 1; killed == 1; ++step) {
    INFO("step ", step);
    Rig rig;
    rig.define();
    rig.put(range(0, 30));
    killed = run_until_step(rig, step, {"baseline", "orders"}) ? 1 : 0;
    CHECK(rig.summary({"status"})["open.waiting"] == "0");
  }
}

}  // namespace
}  // namespace settle::test
