#include "support/rig.h"

namespace settle::test {
namespace {

/// A hundred old rows and a recent one, all sent.
struct Settled : Rig {
  std::string newest = ago(1min);

  explicit Settled(const std::string& head = stamped, const std::string& tail = at_once) {
    define(head, ack, tail);
    put(range(100, 200), "10", ago(72h));
    put({1}, "10", newest);
    run();
    remote.take();
  }
};

TEST_CASE_FIXTURE(Settled, "an incremental scan reads only recent rows, whatever the host's zone") {
  variables["TZ"] = "XXX-14";
  const Json result = run();
  CHECK(result["scan"] == "incremental");
  CHECK(result["rows_read"] == "1");
}

TEST_CASE_FIXTURE(Settled, "a tie, a late commit and a NULL are caught at once") {
  put({2}, "10", newest);
  put({3}, "10", ago(6min));
  put({4}, "10", "NULL");
  CHECK(run()["scan"] == "incremental");
  CHECK(sent() == std::vector{2, 3, 4});
}

TEST_CASE_FIXTURE(Settled, "a touched row sends nothing, and an edited one is read once") {
  put({100});
  put({101}, "11");
  const Json result = run();
  CHECK(result["scan"] == "incremental");
  CHECK(result["rows_read"] == "3");
  CHECK(sent() == std::vector{101});
}

TEST_CASE_FIXTURE(Settled, "a date in the future hides nothing") {
  put({2}, "10", "'2099-01-01T00:00:00Z'"), run();
  put({3}), run();
  CHECK(sent() == std::vector{2, 3});
}

TEST_CASE_FIXTURE(Settled, "a sweep finds and counts what the watermark missed") {
  home.sql("UPDATE orders SET total = 11 WHERE id = 150");
  put({2});
  SUBCASE("forced") { CHECK(summary({"run", "--full"})["missed_by_watermark"] == "1"); }
  SUBCASE("due") {
    define(stamped + "sweep_every = '0s'");
    CHECK(run()["missed_by_watermark"] == "1");
  }
  CHECK(sent() == std::vector{2, 150});
}

TEST_CASE_FIXTURE(Settled, "a new row with an old row's key is seen without a sweep") {
  put({2}, "11");
  home.sql("UPDATE orders SET id = '150' WHERE id = 2");
  const Json result = run(1);
  CHECK(result["scan"] == "incremental");
  CHECK(result["open.invalid"] == "1");
  CHECK(sent().empty());
}

TEST_CASE_FIXTURE(Settled, "an edit of the query, or a new column behind its star, makes the next scan full") {
  SUBCASE("query") {
    define("source = 'shop'\nkey = 'id'\nwatermark = 'updated_at'\ndesired = 'SELECT * FROM orders WHERE 1'");
  }
  SUBCASE("column") { home.sql("ALTER TABLE orders ADD note"); }
  CHECK(summary({"run"}, any)["scan"] == "full");
  CHECK(sent().empty());
}

TEST_CASE_FIXTURE(Settled, "mixed spellings make scans full, and the log says why") {
  put({2}, "10", "'31/12/2020'");
  for (int again = 0; again < 2; ++again)
    CHECK(settle({"run"}).err == Has{"every scan is full, because the watermark updated_at does not sort by time"});
  CHECK(sent() == std::vector{2});
}

TEST_CASE("`deleted` deletes without a sweep, and is not part of the record") {
  Settled rig(
      "source = 'shop'\nkey = 'id'\nmode = 'mirror'\nwatermark = 'updated_at'\ndeleted = 'gone'\n"
      "desired = 'SELECT *, total < 0 AS gone FROM orders'",
      "[delete]\nrequest = 'POST /delete'");
  rig.put({100, 2}, "-1");
  CHECK(rig.run()["scan"] == "incremental");
  const auto requests = rig.remote.take();
  REQUIRE(requests.size() == 1);
  CHECK(requests[0].path + requests[0].body == R"(/delete{"id":100,"total":10})");
}

TEST_CASE_FIXTURE(Rig, "{{@changed}} follows either side of a join, on a composite key") {
  home.sql("CREATE TABLE lines (id, n, qty, changed); INSERT INTO lines VALUES (1, 1, 5, " + ago(90h) +
           "), (1, 2, 6, " + ago(90h) + "), (2, 1, 7, " + ago(90h) + ")");
  put({1}, "10", ago(80h));
  put({2}, "10", ago(70h));
  define(
      "source = 'shop'\nkey = ['n', 'id']\nwatermark = 'stamp'\ndesired = '''SELECT id, n, qty, total, '{{text}}' AS "
      "t, max(updated_at, changed) AS stamp "
      "FROM orders o JOIN lines l USING (id) WHERE {{@changed o.updated_at}} OR {{ @changed l.changed }} -- {{not a "
      "tag'''");
  CHECK(run().counts() == "3 3 3");
  remote.take();
  home.sql("UPDATE lines SET qty = 8, changed = " + ago(0s) + " WHERE n = 2");
  const Json result = run();
  CHECK(result["scan"] == "incremental");
  CHECK(result["rows_read"] == "2");
  CHECK(remote.take().at(0).body == R"({"id":1,"n":2,"qty":8,"total":10,"t":"{{text}}"})");
}

TEST_CASE_FIXTURE(Rig, "a numeric watermark bounds a scan once its overlap has passed") {
  define(stamped + "overlap = '0s'");
  home.sql("INSERT INTO orders VALUES (1, 1, 1), (2, 1, 2), (3, 1, 3)");
  run(), run();
  home.sql("INSERT INTO orders VALUES (4, 1, 4)");
  CHECK(run()["rows_read"] == "2");
  CHECK(sent() == std::vector{1, 2, 3, 4});
}

TEST_CASE_FIXTURE(Rig, "a large backlog is read again only once the remote takes some of it") {
  define(stamped, "batch = 500\nbatch_" + ack);
  put(range(1, 12'001), "10", ago(72h));
  put({0}, "10", ago(1h));
  remote.answer({503});
  run(75);
  const Json behind = run(75);
  CHECK(behind["scan"] == "incremental");
  CHECK(behind.number("rows_read") < 1100);

  home.sql("UPDATE orders SET total = 11; DELETE FROM orders WHERE id = 11000");
  remote.take();
  remote.answer(Answer{});
  CHECK(run().counts() == "12000 12000 12000");
  CHECK((sent("total") == std::vector(12'000, 11)));
}

TEST_CASE("a new duplicate is seen though a type spells its key") {
  Settled rig(stamped + "types = { id = 'integer' }");
  rig.home.sql("UPDATE orders SET id = '0150' WHERE id = 150");
  rig.put({150}, "11");
  CHECK(rig.run(1)["open.invalid"] == "1");
}

TEST_CASE_FIXTURE(Rig, "in a large backlog, records whose parent has arrived go, though those before them wait") {
  define("source = 'shop'\nkey = 'id'\ndesired = 'SELECT id FROM orders WHERE id = 20000'", ack, "", "parents");
  define(stamped, ack, "[needs.parent]\nreconciler = 'parents'\nkey = 'total'");
  put(range(1, 12'000), "99999", ago(72h));
  put({1500}, "20000", ago(72h));
  put({0}, "99999", ago(1h));
  run(1);
  put({20000}, "99999");
  run(1), run(1);
  CHECK(sent() == std::vector{1500, 20000});
}

}  // namespace
}  // namespace settle::test
