// The retry budget, and pace.

#include <fmt/format.h>

#include <algorithm>

#include "sql/sqlite.h"
#include "support/rig.h"

namespace settle::test {
namespace {

TEST_CASE_FIXTURE(Rig, "an outage spends no attempts, and keeps the order") {
  const int port = HttpServer::free_port();
  configure("concurrency = 1", fmt::format("http://127.0.0.1:{}", port));
  define(orders, ack, at_once + "attempts = 2");
  put({1, 2});
  for (int again = 0; again < 3; ++again) CHECK(run(75)["open.waiting"] == "2");
  CHECK(settle({"status"}).out == Has{"remote cannot be reached"});
  HttpServer back(port);
  run();
  CHECK(back.take().at(0).body == Has{"\"id\":1"});
}

TEST_CASE_FIXTURE(Rig, "three attempts are three calls, also on a connection that was kept alive") {
  configure("concurrency = 1");
  define(orders, ack, "[retry]\nattempts = 3\nbackoff = '10ms'");
  put({1, 2, 3});
  remote.answer(
      [](const Received& request) { return request.body == Has{"\"id\":2"} ? Answer{Answer::hang_up} : Answer{}; });
  const Json result = run(1);
  CHECK(result.counts() == "3 2 2");
  CHECK(result["causes.0.cause"] == Has{"out of attempts"});
  run(1);
  CHECK(sent() == std::vector{1, 2, 2, 2, 3});
}

TEST_CASE_FIXTURE(Rig, "a retry waits for its backoff, across runs, and a run for at most `linger`") {
  define(orders, ack, "[retry]\nbackoff = '1h'");
  put({1});
  remote.answer({409});
  run(75), run(75);
  CHECK(remote.count() == 1);
  settle({"retry", "orders", "1"});
  run(75);
  const auto requests = remote.take();
  CHECK(requests.at(0).key() != requests.at(1).key());
}

TEST_CASE_FIXTURE(Rig, "a refused record stays failed until it or its reconciler changes") {
  define();
  put({1});
  remote.answer({422});
  run(1);
  remote.answer(Answer{});
  define("# Only a comment.\n" + orders);
  CHECK(run(1).counts() == "0 0 0");
  SUBCASE("record") { put({1}, "11"); }
  SUBCASE("reconciler") { define(orders, ack + "request = 'PUT'"); }
  SUBCASE("person") { settle({"retry", "orders", "--state", "failed"}); }
  CHECK(run().counts() == "1 1 1");
}

TEST_CASE_FIXTURE(Rig, "anything open past stuck_after needs a person, even if it keeps changing") {
  define(orders, ack, at_once + "stuck_after = '300ms'");
  put({1});
  remote.answer({503});
  settle({"run"}, any);
  system_clock().sleep(350ms);
  put({1}, "11");
  CHECK(settle({"run"}, 1).err == Has{"longer than stuck_after"});
}

TEST_CASE_FIXTURE(Rig, "Retry-After binds other reconcilers and later runs, until a person resumes") {
  define();
  define(orders, ack, at_once, "copies");
  put({1});
  SUBCASE("seconds") { remote.answer({429, "", "Retry-After: 120\r\n"}); }
  SUBCASE("a date by another clock") {
    remote.answer({503, "", "Date: Sun, 06 Nov 1994 08:49:37 GMT\r\nRetry-After: Sun, 06 Nov 1994 09:49:37 GMT\r\n"});
  }
  SUBCASE("for ever") { remote.answer({429, "", "Retry-After: 99999999999999999999999\r\n"}); }
  settle({"run", "orders"}, 75);
  remote.answer(Answer{});
  CHECK(settle({"run", "copies"}, 75).err == Has{"by its Retry-After, nothing goes until"});
  settle({"run"}, 75);
  CHECK(remote.count() == 1);
  CHECK(home.rows("SELECT paused_until - paused_at BETWEEN 119000 AND 86400000 FROM connection", "ledger.db") ==
        Strings{"1"});
  settle({"resume", "orders"});
  run();
}

TEST_CASE_FIXTURE(Rig, "a short pause is waited out within the run, and a nonsense one is a plain pause") {
  define(orders, ack, "[retry]\nbackoff = '10ms'\nattempts = 1");
  put({1});
  std::string header;
  Duration least = 0s;
  SUBCASE("one second") { header = "1", least = 1s; }
  SUBCASE("negative") { header = "-5"; }
  SUBCASE("words") { header = "soon"; }
  remote.answer([&](const Received&) {
    return remote.count() == 1 ? Answer{429, "", "Retry-After: " + header + "\r\n"} : Answer{};
  });
  CHECK(run().counts() == "1 1 1");
  const auto requests = remote.take();
  CHECK(requests.at(1).at - requests.at(0).at >= least - 2ms);
}

TEST_CASE_FIXTURE(Rig, "a remote that never stops pausing holds a run for no more than `linger`") {
  define(orders, ack, "[retry]\nbackoff = '0s'\nlinger = '300ms'");
  put({1});
  remote.answer({429, "", "Retry-After: 0\r\n"});
  run(75);
  CHECK(remote.count() <= 4);
}

TEST_CASE_FIXTURE(Rig, "processes share one rate, and `linger` does not limit waiting for it") {
  configure("rate = '10/300ms'");
  define();
  define(orders, ack, at_once, "copies");
  put(range(0, 20));
  const auto other = start({"run", "copies"});
  settle({"run", "orders"});
  CHECK(other->wait().code == 0);
  const auto requests = remote.take();
  REQUIRE(requests.size() == 40);
  for (size_t index = 10; index < requests.size(); ++index) CHECK(requests[index].at - requests[index - 10].at > 200ms);
}

TEST_CASE_FIXTURE(Rig, "a remote that fails everything is not hammered, run after run, whatever the backlog") {
  define(stamped, ack, "[retry]\nbackoff = '1h'");
  SUBCASE("small") { put(range(1, 300), "10", ago(72h)); }
  SUBCASE("large") { put(range(1, 12'000), "10", ago(72h)); }
  put({0});
  remote.answer({500});
  for (int again = 0; again < 3; ++again) {
    CHECK(run(75)["problems.0"] == Has{"stopped early"});
    CHECK(remote.count() >= 21);
    CHECK(remote.take().size() < 45);
  }
}

TEST_CASE_FIXTURE(Rig, "bad records never starve good ones") {
  define();
  put(range(0, 200));
  remote.answer([](const Received& request) { return Json(request.body).number("id") < 150 ? Answer{500} : Answer{}; });
  for (int again = 0; again < 2; ++again) run(75);
  CHECK(summary({"status"})["open"] == R"({"waiting":0,"awaiting":0,"in_doubt":150,"failed":0,"invalid":0,"held":0})");
}

TEST_CASE_FIXTURE(Rig, "a remote that hangs does not hold up one on another connection") {
  HttpServer slow;
  slow.answer([&](const Received&) {
    while (remote.count() == 0) system_clock().sleep(1ms);
    return Answer{};
  });
  configure("[connections.a_slow_one]\nhttp = '" + slow.url() + "'\ntimeout = '10s'");
  define(orders, "to = 'a_slow_one'\n" + ack, at_once, "first");
  define();
  put({1});
  CHECK(summary({"run"}, 0, "first").counts() == "1 1 1");
}

TEST_CASE_FIXTURE(Rig, "a delete that is turned away run after run does not starve the rest") {
  define(mirror, ack, deletes + at_once);
  put({1, 2}), run();
  home.sql("UPDATE orders SET id = 3 WHERE id = 2");
  remote.take();
  remote.answer([](const Received& request) { return request.method == "DELETE" ? Answer{503} : Answer{}; });
  run(75), run(75);
  CHECK(calls() == Strings{"DELETE /2", "DELETE /2", "POST /"});
}

TEST_CASE_FIXTURE(Rig, "a backlog does not use up a connection's rate before a short queue has gone") {
  configure("rate = '3/h'");
  define();
  define("source = 'shop'\nkey = 'id'\ndesired = 'SELECT 99 AS id'", ack, at_once, "urgent");
  put(range(0, 9));
  settle({"run", "--limit", "0"}, 75);
  const auto running = start({"run"});
  until([&] { return remote.count() == 3; });
  CHECK(sent() == std::vector{0, 1, 99});
}

TEST_CASE_FIXTURE(Rig, "a locked source uses up one run's deadline, and not every run's") {
  home.sql("CREATE TABLE orders (id, total)", "locked.db");
  configure("[connections.locked]\nsqlite = 'locked.db'");
  define();
  define("source = 'locked'\nkey = 'id'\ndesired = 'SELECT * FROM orders'", ack, at_once, "first");
  put({1});
  sqlite::Database other(home / "locked.db", sqlite::Database::Access::write, 0s);
  other.execute("BEGIN EXCLUSIVE");
  for (int again = 0; again < 2; ++again) settle({"run", "--deadline", "1s"}, 75);
  CHECK(sent() == std::vector{1});
}

TEST_CASE_FIXTURE(Rig, "a record's attempts are its own, whoever it could share a batch with") {
  define(orders, "batch = 10\nbatch_" + ack, at_once + "attempts = 3");
  put({1});
  remote.answer({409});
  run(75), run(75);
  put({2, 3});
  remote.answer({502});
  CHECK(run(1)["open"] == R"({"waiting":0,"awaiting":0,"in_doubt":2,"failed":1,"invalid":0,"held":0})");
}

TEST_CASE_FIXTURE(Rig, "failures at the end of the queue are retried, and not taken for a broken remote") {
  configure("concurrency = 1");
  define(orders, ack, "[retry]\nbackoff = '10ms'");
  put(range(0, 30));
  remote.answer([&](const Received&) { return remote.count() > 10 && remote.count() <= 30 ? Answer{409} : Answer{}; });
  CHECK(run().counts() == "30 30 30");
}

}  // namespace
}  // namespace settle::test
