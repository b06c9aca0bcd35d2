#include "support/rig.h"

namespace settle::test {
namespace {

/// Forty records, mirrored and sent.
struct Mirrored : Rig {
  Mirrored() {
    define(mirror, ack, deletes + at_once);
    put(range(0, 40));
    run();
    remote.take();
  }
};

TEST_CASE_FIXTURE(Mirrored, "many deletes are held across runs, while the rest go on") {
  home.sql("DELETE FROM orders WHERE id >= 30");
  put({50});
  for (int again = 0; again < 2; ++again)
    CHECK(settle({"run"}, 1).err ==
          Has{"10 held: many records left the query at once; if they are really gone, run `settle approve orders`"});
  CHECK(sent() == std::vector{50});
  SUBCASE("approved, some and then all") {
    settle({"approve", "orders", "--where", ":id < 33"});
    CHECK(run(1).counts() == "3 3 3");
    settle({"approve", "orders"});
    CHECK(run().counts() == "7 7 7");
  }
  SUBCASE("no longer true") {
    put(range(30, 40));
    CHECK(run().counts() == "0 0 0");
    settle({"approve", "orders"}, 1);
  }
}

TEST_CASE_FIXTURE(Mirrored, "fewer than min_records, or no more than max_share, is not many") {
  SUBCASE("min_records") { home.sql("DELETE FROM orders WHERE id < 9"); }
  SUBCASE("max_share") {
    define(mirror, ack, deletes + "[guard]\nmax_share = 0.5");
    home.sql("DELETE FROM orders WHERE id < 20");
  }
  CHECK(run().number("acknowledged") >= 9);
}

TEST_CASE_FIXTURE(Rig, "no rows at all hold even one delete, unless max_share is 1") {
  put({1});
  int code = 1;
  SUBCASE("held") { define(mirror, ack, deletes); }
  SUBCASE("lifted") { define(mirror, ack, deletes + "[guard]\nmax_share = 1"), code = 0; }
  run();
  home.sql("DELETE FROM orders");
  CHECK(run(code).number("open.held") == code);
}

TEST_CASE_FIXTURE(Rig, "many withdrawals are held, and are sent after all if the rows come back") {
  define();
  put(range(0, 12));
  remote.answer({401});
  run(75);
  remote.take();
  remote.answer(Answer{});
  home.sql("DELETE FROM orders");
  CHECK(run(1)["open.held"] == "12");
  size_t requests = 0;
  SUBCASE("approved") { settle({"approve", "orders"}); }
  SUBCASE("back") { put(range(0, 12)), requests = 12; }
  run();
  CHECK(remote.count() == requests);
}

TEST_CASE_FIXTURE(Mirrored, "an edited query does not send everything again, and undoing it clears the hold") {
  define("source = 'shop'\nkey = 'id'\nmode = 'mirror'\ndesired = 'SELECT id, total, 1 AS more FROM orders'", ack,
         deletes);
  CHECK(summary({"plan"})["open.held"] == "40");
  CHECK(run(1)["open.held"] == "40");
  put({7}, "11");
  CHECK(run(1)["open.held"] == "40");
  define(mirror, ack + "body = '{\"id\": {{id}}}'", deletes);
  run();
  CHECK(sent() == std::vector{7});
}

TEST_CASE_FIXTURE(Rig, "after `key` changed, any change is held, the old keys' deletes too") {
  define(mirror, ack, deletes);
  put({1}), run();
  define("source = 'shop'\nkey = 'total'\nmode = 'mirror'\ndesired = 'SELECT id, total FROM orders'", ack, deletes);
  CHECK(run(1)["open.held"] == "2");
  settle({"approve", "orders"});
  run();
  CHECK(calls() == Strings{"POST /", "DELETE /1", "POST /"});
}

TEST_CASE_FIXTURE(Rig, "a long history is sent only if approved") {
  define(orders + "mode = 'once'", "batch = 200\nbatch_" + ack);
  put(range(0, 101));
  CHECK(run(1)["open.held"] == "101");
  put({200});
  size_t records = 1;
  SUBCASE("approve") { settle({"approve", "orders"}), records = 102; }
  SUBCASE("baseline") { settle({"baseline", "orders", "--state", "held"}); }
  run();
  CHECK(sent().size() == records);
}

TEST_CASE_FIXTURE(Mirrored, "more than max_changes holds them all") {
  define(mirror, ack, deletes + "[guard]\nmax_changes = 2");
  put({1, 50}, "11");
  home.sql("DELETE FROM orders WHERE id = 2");
  CHECK(run(1)["open.held"] == "3");
  CHECK(remote.count() == 0);
}

TEST_CASE_FIXTURE(Mirrored, "one system never stands for another") {
  HttpServer real;
  home.sql("DELETE FROM orders WHERE id = 0");
  configure("", real.url());
  CHECK(settle({"run"}, 1).err == Has{"records were acknowledged at another address"});
  CHECK(summary({"status"})["open.held"] == "39");
  CHECK(real.count() == 0);
  SUBCASE("a new system") {
    settle({"approve", "orders"});
    CHECK(run().counts() == "39 39 39");
    CHECK(real.take().back().method == "POST");
  }
  SUBCASE("moved") {
    settle({"approve", "orders", "--moved"});
    run();
    CHECK(real.take().at(0).method == "DELETE");
  }
  SUBCASE("set back") {
    configure("", remote.url() + "/");
    run();
    CHECK(calls() == Strings{"DELETE /0"});
  }
  CHECK(run().counts() == "0 0 0");
}

TEST_CASE_FIXTURE(Rig, "a new password is not a new address") {
  configure("", "http://me:first@" + remote.url().substr(7));
  define();
  put({1}), run();
  configure("", "http://me:second@" + remote.url().substr(7));
  CHECK(run().counts() == "0 0 0");
}

TEST_CASE_FIXTURE(Mirrored, "a renamed file is held until it takes its old name or is approved") {
  std::filesystem::rename(home / "reconcilers/orders.toml", home / "reconcilers/sales.toml");
  CHECK(summary({"run"}, 1, "sales")["open.held"] == "40");
  size_t requests = 0;
  SUBCASE("name") { define("name = 'orders'\n" + mirror, ack, deletes, "sales"); }
  SUBCASE("approve") { settle({"approve", "sales"}), requests = 40; }
  settle({"run", "sales"});
  CHECK(remote.count() == requests);
}

TEST_CASE_FIXTURE(Rig, "the delete of a key that lives on in another letter case is held") {
  define(mirror, ack, deletes + at_once);
  home.sql("INSERT INTO orders VALUES ('Zoë', 1, NULL), ('other', 1, NULL)"), run();
  remote.take();
  home.sql("UPDATE orders SET id = 'ZOË' WHERE id = 'Zoë'");
  CHECK(run(1)["causes.0.cause"] == Has{"another letter case"});
  CHECK(calls() == Strings{"POST /"});
  size_t requests = 0;
  SUBCASE("skipped") { settle({"skip", "orders", "Zoë"}); }
  SUBCASE("approved") { settle({"approve", "orders"}), requests = 1; }
  SUBCASE("both gone") { home.sql("DELETE FROM orders WHERE id = 'ZOË'"), requests = 2; }
  run();
  CHECK(remote.count() == requests);
}

TEST_CASE_FIXTURE(Rig, "a held record stays held through being invalid") {
  define(orders + "mode = 'once'");
  put(range(0, 101)), run(1);
  put({7}, "9e999");
  CHECK(run(1)["open.invalid"] == "1");
  put({7});
  CHECK(run(1)["open.held"] == "101");
}

TEST_CASE_FIXTURE(Rig, "a row that has lost its key causes no delete, while a row that is gone does") {
  define(mirror, ack, deletes);
  home.sql("INSERT INTO orders VALUES (1, 1, NULL), (2, 2, NULL), (3, 3, NULL)"), run();
  remote.take();
  home.sql("UPDATE orders SET id = NULL WHERE id = 1; DELETE FROM orders WHERE id = 2");
  CHECK(run(1)["open.held"] == "1");
  home.sql("UPDATE orders SET id = 1 WHERE id IS NULL"), run();
  CHECK(calls() == Strings{"DELETE /2"});
}

TEST_CASE_FIXTURE(Rig, "a test system's ids do not reach the real one through [needs]") {
  define(orders, ack + "remote_id = \"'TEST-1'\"", "", "parents");
  define(orders, ack + "request = 'POST /{{@needs.parent}}'", "[needs.parent]\nreconciler = 'parents'\nkey = 'id'");
  put({1}), run();
  remote.take();
  configure("", remote.url() + "/real");
  settle({"approve", "orders"});
  CHECK(summary({"run", "orders"}, 75)["open.waiting"] == "1");
  CHECK(remote.count() == 0);
}

}  // namespace
}  // namespace settle::test
