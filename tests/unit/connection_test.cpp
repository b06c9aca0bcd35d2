#include "config/project.h"
#include "connectors/registry.h"
#include "support/scratch.h"

namespace settle::test {
namespace {

/// Gives the policy of a reconciler that sends to a connection with these settings.
Policy policy_for(const std::string& connection, const std::string& send = "") {
  Scratch home;
  home.write("settle.toml", "connections.shop.sqlite = 'shop.db'\n[connections.it]\n" + connection);
  home.write("reconcilers/orders.toml",
             "source = 'shop'\nkey = 'id'\ndesired = 'SELECT 1 AS id'\n[send]\nto = 'it'\n" + send);
  return Project(home.path(), connection_kinds()).reconciler("orders").policy;
}

TEST_CASE("only a request to an API or a program can land late") {
  CHECK(policy_for("http = 'http://127.0.0.1'", "ack = '1'").lands_within == 10min);
  CHECK(policy_for("http = 'http://127.0.0.1'\nlands_within = '0s'", "ack = '1'").lands_within == 0s);
  CHECK(policy_for("exec = 'true'").lands_within == 10min);
  CHECK(policy_for("exec = 'true'\nlands_within = '2h'").lands_within == 2h);
  CHECK(policy_for("sqlite = 'it.db'", "table = 'orders'").lands_within == 0s);
  CHECK(policy_for("pull = true").lands_within == 0s);
  CHECK(thrown_by([] { policy_for("pull = true\nlands_within = '1m'"); }) == Has{"unknown setting 'lands_within'"});
}

}  // namespace
}  // namespace settle::test
