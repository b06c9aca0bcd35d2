#include "support/open_ledger.h"

#include <fmt/format.h>

namespace settle::test {
namespace {

namespace fs = std::filesystem;

const fs::path kept = "tests/ledgers/1-open";

Answer acknowledge(const Received& request) {
  if (request.body.starts_with('[')) return each_ok([](int) { return true; })(request);
  if (request.method != "POST") return {};
  return {200, fmt::format(R"({{"ok": true, "id": "NEW-{}"}})", Json(request.body)["id"])};
}

/// The states that have any records, such as "waiting=1 awaiting=1".
std::string open_states(const Json& reconciler) {
  Strings counts;
  for (const std::string state : {"waiting", "awaiting", "in_doubt", "failed", "invalid", "held"}) {
    if (const int records = reconciler.number("open." + state); records > 0)
      counts.push_back(fmt::format("{}={}", state, records));
  }
  return fmt::to_string(fmt::join(counts, " "));
}

}  // namespace

OpenLedger::OpenLedger(const ServerDatabase* postgres)
    : recorded(read_file(kept / (postgres != nullptr ? "postgres.json" : "sqlite.json"))) {
  fs::copy(kept, home.path(), fs::copy_options::recursive | fs::copy_options::overwrite_existing);
  fs::remove(home / "shop.db");
  home.sql(read_file(kept / "shop.sql"));
  home.sql(read_file(kept / "accounts.sql"), "accounts.db");
  if (postgres != nullptr) {
    postgres->sql(read_file(kept / "postgres.sql"));
  } else {
    home.sql(read_file(kept / "sqlite.sql") + "PRAGMA journal_mode = WAL", "ledger.db");
  }
  variables["LEDGER"] = postgres != nullptr ? postgres->url() : "ledger.db";
  // The project's URL must stay as it was, because it is the remote's address. As a proxy, `remote` gets its requests.
  variables["http_proxy"] = remote.url();
  remote.answer(acknowledge);
}

void OpenLedger::check_it_is_whole() {
  std::map<std::string, std::string> open;
  for (const Json& reconciler : Json(settle({"status", "--json"}).out).at("reconcilers").items())
    open[reconciler["name"]] = open_states(reconciler);
  CHECK(open["contacts"] == "");
  CHECK(open["customers"] == "failed=1");
  CHECK(open["invoices"] == "waiting=1 awaiting=1");
  CHECK(open["orders"] == "waiting=3 awaiting=1 in_doubt=4 failed=1 invalid=1");
  CHECK(open["payments"] == "in_doubt=1");
  CHECK(open["prices"] == "held=3");
  CHECK(open["stock"] == "in_doubt=3");
  CHECK(settle({"check", "--connect"}).out == Has{"the ledger: ok"});
}

std::vector<Received> OpenLedger::check_repeats_are_the_same() {
  settle({"run"}, 1);
  std::vector<Received> requests = remote.take();
  for (const std::string name : {"orders_2", "orders_3", "orders_4", "stock_2", "payments_2"}) {
    CAPTURE(name);
    const Json first = recorded.at("requests." + name);
    Strings repeats;
    for (const Received& request : requests) {
      if (request.key() == first["key"]) repeats.push_back(request.method + " " + request.path + " " + request.body);
    }
    CHECK(repeats == Strings{first["call"] + " " + first["body"]});
  }
  return requests;
}

}  // namespace settle::test
