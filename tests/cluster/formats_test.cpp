// tests/ledgers/N holds a project, and dumps of its ledger as format N wrote it. Never edit one: add another.
// tests/ledgers/N-open has records in every open state, for migration_test.cpp.

#include "cluster/cluster.h"

namespace settle::test {
namespace {

void check_it_opens_whole(const std::filesystem::path& kept, bool on_postgres) {
  Rig rig;
  const ServerDatabase database(ServerDatabase::Engine::postgres);
  std::filesystem::copy(kept, rig.home.path(),
                        std::filesystem::copy_options::recursive | std::filesystem::copy_options::overwrite_existing);
  std::filesystem::remove(rig.home / "shop.db");
  rig.home.sql(read_file(kept / "shop.sql"));
  rig.home.sql("CREATE TABLE orders (depot, number, total, weight, lines, paid, label)", "accounts.db");
  if (on_postgres) database.sql(read_file(kept / "postgres.sql"));
  if (!on_postgres) rig.home.sql(read_file(kept / "sqlite.sql"), "ledger.db");
  rig.variables["LEDGER"] = on_postgres ? database.url() : "ledger.db";

  CHECK(rig.settle({"check", "--connect"}).out == Has{"the ledger: ok"});
  const std::string story = rig.settle({"explain", "orders", "Süd", "1"}).out;
  for (const char* part : {R"("total":7,)", R"("total":7.50,)", "committed"}) CHECK(story == Has{part});
  CHECK(rig.settle({"list", "orders", "--state", "deleted"}).out == Has{"depot=Süd, number=2"});
  for (const char* name : {"orders", "notices"}) CHECK(rig.summary({"run", "--full"}, 1, name).counts() == "0 0 0");
  const Json open = rig.summary({"status"}).at("open");
  CHECK(open["failed"] + open["invalid"] + open["waiting"] + open["held"] == "1100");
  rig.settle({"retry", "orders", "007", "2"});
  CHECK(rig.run(1).counts() == "1 1 1");
}

TEST_CASE("a ledger of each format opens whole, and sends nothing again") {
  for (const auto& kept : std::filesystem::directory_iterator("tests/ledgers")) {
    if (kept.path().string().ends_with("-open")) continue;
    for (const bool on_postgres : {false, true}) {
      INFO(kept.path(), on_postgres);
      check_it_opens_whole(kept.path(), on_postgres);
    }
  }
}

}  // namespace
}  // namespace settle::test
