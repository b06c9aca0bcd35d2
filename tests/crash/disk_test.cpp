// The real engine on a disk that fails at its first write or sync, then at its second, and so on.

#include "support/world.h"

namespace settle::test {
namespace {

/// Returns whether the trouble came before the run's end.
bool survive(Disk::Trouble trouble, const std::string& in_doubt, int64_t step) {
  World world(static_cast<uint64_t>(step), {.mode = "mirror", .in_doubt = in_doubt, .batch = 2, .watermark = false});
  world.home.sql("INSERT INTO items VALUES (1, 1, NULL, 0), (2, 1, NULL, 0)");
  world.run();
  world.home.sql(
      "DELETE FROM items WHERE id = 1; UPDATE items SET value = 2; INSERT INTO items VALUES (3, 1, NULL, 0), (4, 1, "
      "NULL, 0)");

  world.disk.arrange(trouble, step);
  world.run();
  const bool struck = world.disk.struck();
  world.restart(step % 2 == 0);
  CHECK(world.home.rows("PRAGMA integrity_check", "ledger.db") == Strings{"\"ok\""});
  CHECK(world.broken_promises() == Strings{});
  world.engine.explain_all("items");

  for (int round = 0; round < 3 && world.run().at("items").status.exit_code != 0; ++round) {
    world.act_as_person();
    world.clock.sleep(1min);
  }
  INFO(world.history.text);
  CHECK(world.remote_equals_desired());
  CHECK(world.broken_promises() == Strings{});
  return struck;
}

void fail_at_each_step(Disk::Trouble trouble) {
  for (const std::string in_doubt : {"resend", "hold", "probe"}) {
    int64_t step = 1;
    for (bool struck = true; struck; ++step) {
      INFO(in_doubt, ", step ", step);
      struck = survive(trouble, in_doubt, step);
    }
    CHECK(step > 50);
  }
}

TEST_CASE("a write or sync that fails, at any step, loses nothing") { fail_at_each_step(Disk::Trouble::one_error); }

TEST_CASE("a disk that fills, at any step, loses nothing") { fail_at_each_step(Disk::Trouble::full); }

TEST_CASE("power that fails, at any step, loses nothing") { fail_at_each_step(Disk::Trouble::power_loss); }

TEST_CASE("on a full disk, sending stops and the message says what to do") {
  World world(1, {});
  world.home.sql("INSERT INTO items VALUES (1, 1, NULL, 0)");
  world.disk.arrange(Disk::Trouble::full, 1);
  world.run();
  CHECK(world.transport.exchanges.empty());
  CHECK(world.history.text == Has{"database or disk is full; check the disk's free space"});
}

}  // namespace
}  // namespace settle::test
