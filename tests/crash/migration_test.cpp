// The real program, killed at each sync in turn while it migrates a SQLite ledger of format 1.

#include <csignal>

#include "support/open_ledger.h"

namespace settle::test {
namespace {

/// Opens the ledger with a command that writes nothing else. Returns whether the program was killed.
bool open_until_step(OpenLedger& project, int step) {
  const Variables usual = project.variables;
  project.variables.insert({{"LD_PRELOAD", built("libkill_at_sync.so")}, {"KILL_AT", std::to_string(step)}});
  const Finished finished = project.start({"status"})->wait();
  project.variables = usual;
  INFO(finished.text());
  REQUIRE((finished.code == 0 || finished.code == -SIGKILL));
  return finished.code != 0;
}

TEST_CASE("a migration that is killed at each durable step leaves the ledger whole") {
  int kills = 0;
  bool has_migrated = false;
  for (bool killed = true; killed; kills += killed ? 1 : 0) {
    INFO("step ", kills + 1);
    OpenLedger project;
    killed = open_until_step(project, kills + 1);
    project.check_it_is_whole();
    project.check_repeats_are_the_same();
    has_migrated = project.home.rows("PRAGMA user_version", "ledger.db") != Strings{"1"};
  }
  // A program whose own format is 1 has nothing to migrate, and so nothing to sync.
  if (has_migrated) CHECK(kills >= 2);
}

}  // namespace
}  // namespace settle::test
