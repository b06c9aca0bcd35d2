// What takes hours, on the virtual clock.

#include <fmt/format.h>

#include "support/world.h"

namespace settle::test {
namespace {

TEST_CASE("refresh_every sends an unchanged record again, and only then") {
  World world(1, {.more = "refresh_every = '20m'"});
  world.home.sql("INSERT INTO items VALUES (1, 1, '2026-01-01', 0)");
  for (int minute = 0; minute < 65; ++minute, world.clock.sleep(1min)) {
    if (minute == 10) world.home.sql("INSERT INTO items VALUES (2, 1, '2026-01-02', 0)");
    const RunView report = world.run().at("items");
    INFO("minute ", minute);
    CHECK(report.acknowledged == (minute % 10 == 0 ? 1 : 0));
    CHECK((report.scan == "full") == (minute % 10 == 0 && minute != 10));
  }
}

TEST_CASE("a record that is out of attempts gets one more try an hour, while the remote acknowledges others") {
  World world(1, {.attempts = 1, .watermark = false, .rule_has_typo = true});
  world.home.sql("INSERT INTO items VALUES (1, 1, NULL, 0)");
  CHECK(world.run().at("items").status.open["failed"] == 1);
  world.clock.sleep(2h);
  world.run();
  CHECK(world.transport.exchanges.size() == 1);

  world.home.sql("INSERT INTO connection (name, acknowledged_at) VALUES ('remote', " +
                     std::to_string(world.clock.now().time_since_epoch().count()) + ")",
                 "ledger.db");
  for (int minute = 0; minute < 50; minute += 10, world.clock.sleep(10min))
    CHECK(world.run().at("items").status.open["failed"] == 1);
  CHECK(world.transport.exchanges.size() == 2);
}

TEST_CASE("a clock that was a year ahead leaves nothing waiting for that year") {
  World world(1, {.rule_has_typo = true});
  world.home.sql("INSERT INTO items VALUES (1, 1, '2027-01-01T00:00:00Z', 0)");
  world.clock.offset = 24h * 365;
  world.run();
  world.clock.offset = {};
  world.home.sql("INSERT INTO items VALUES (2, 1, '2026-06-01T00:00:00Z', 0)");
  CHECK(world.run().at("items").requested == 2);
}

TEST_CASE("under steady churn a ledger stops growing") {
  World world(1, {.batch = 8, .keep_history = "1d"});
  world.home.sql(
      "WITH n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 299) INSERT INTO items SELECT i, 0, NULL, 0 "
      "FROM n");
  std::vector<int> pages;
  for (int hour = 0; hour < 24 * 12; ++hour) {
    world.home.sql(fmt::format("UPDATE items SET value = {} WHERE id % 17 = {}", hour, world.dice.pick(17)));
    REQUIRE(world.run().at("items").status.exit_code == 0);
    world.clock.sleep(1h);
    if (hour % 96 == 95) pages.push_back(std::stoi(world.home.rows("PRAGMA page_count", "ledger.db").at(0)));
  }
  CHECK(pages.back() <= pages.front() + 2);
  CHECK(world.remote_equals_desired());
}

}  // namespace
}  // namespace settle::test
