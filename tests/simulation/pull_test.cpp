// Random histories of consumers that pull, answer late or never, and do so in the middle of scans.

#include <fmt/format.h>

#include <random>

#include "answers/answering.h"
#include "answers/offer.h"
#include "connectors/database/database.h"
#include "connectors/pull/pull_remote.h"
#include "connectors/registry.h"
#include "engine/apply.h"
#include "engine/run.h"
#include "engine/scan.h"
#include "ledger/sqlite/sqlite_store.h"
#include "repair/repair.h"
#include "support/scratch.h"

namespace settle::test {
namespace {

class Market final : public Wiring, public Log {
 public:
  explicit Market(uint64_t seed) : random_(seed), mode_(static_cast<Mode>(seed % 3)) {
    home_.sql("CREATE TABLE items (id PRIMARY KEY, value)");
    home_.write("settle.toml", "connections = { shop.sqlite = 'shop.db', books = { pull = true, lease = '1m' } }");
    home_.write(
        "reconcilers/items.toml",
        fmt::format("source = 'shop'\nkey = 'id'\nmode = '{}'\ndesired = 'SELECT * FROM items'\nsend.to = 'books'\n"
                    "guard.max_share = 1\nfields = [{{ name = 'value', check = ':value < 3' }}]",
                    name_of(mode_)));
    ledger_.emplace(sqlite_store(home_ / "ledger.db", "ledger", IfAbsent::create));
    env_.emplace(Environment{project_.emplace(home_.path(), connection_kinds()), *ledger_, *this, clock_, *this});
    run(*env_, {});
  }

  void play() {
    for (int round = 0; round < 25; ++round) {
      for (size_t edits = pick(4); edits > 0; --edits) {
        home_.sql(pick(4) == 0 ? fmt::format("DELETE FROM items WHERE id = {}", pick(6))
                               : fmt::format("REPLACE INTO items VALUES ({}, {})", pick(6), pick(4)));
      }
      scan();
      trade();
      if (pick(8) == 0) repair(*env_, items(), {Repair::retry, {.state = "failed"}});
    }
    home_.sql("UPDATE items SET value = 0 WHERE value = 3");
    for (int round = 0; round < 4; ++round) {
      clock_.sleep(2min);
      REQUIRE(run(*env_, {}).reconcilers.front().problems.empty());
      repair(*env_, items(), {Repair::retry, {.state = "failed"}});
      pull(0, 100);
      while (!parcels_.empty()) answer(Outcome::acknowledged);
    }
    CHECK(ledger_->tally(1).total == 0);
    for (const std::string& row : home_.rows("SELECT 'id=' || id, value FROM items")) {
      const auto held = held_.extract(row.substr(1, 4));
      REQUIRE(held);
      CHECK((mode_ == Mode::once || held.mapped() == row.substr(7)));
    }
    CHECK((mode_ != Mode::mirror || held_.empty()));
  }

 private:
  struct Parcel {
    size_t client;
    std::string id;
    std::string key;
  };

  std::unique_ptr<Source> source(const Environment& /*env*/, const Connection& connection) override {
    return sqlite_source(connection);
  }
  std::unique_ptr<Remote> remote(const Reconciler& reconciler) override { return pull_remote(reconciler); }
  void write(Level /*level*/, std::string_view /*subject*/, std::string_view /*message*/) override {}
  void progress(std::string_view /*subject*/, std::string_view /*message*/) override {}

  size_t pick(size_t choices) { return random_() % choices; }
  const Reconciler& items() { return project_.value().reconciler("items"); }

  void scan() {
    Job job(env_.value(), items());
    job.remote = remote(items());
    const std::unique_ptr<Plan> plan = Scanner(job).scan(true);
    trade();
    apply(job, *plan);
  }

  void trade() {
    for (size_t steps = pick(5); steps > 0; --steps) {
      clock_.sleep(pick(4) == 0 ? 40s : 1s);
      if (parcels_.empty() || pick(3) == 0) {
        pull(pick(2), 1 + pick(4));
      } else {
        answer(
            std::array{Outcome::refused, Outcome::accepted, Outcome::acknowledged, Outcome::acknowledged}.at(pick(4)));
      }
    }
  }

  /// A consumer applies what it is given at once, but may never say so.
  void pull(size_t client, size_t limit) {
    ledger_.value().transact([&] {
      Job job(env_.value(), items());
      job.address = pull_address(items());
      offer(job, clients_.at(client), limit, bookmarks_, [&](const Change& change) {
        const std::string key(change.payload.key);
        CHECK(leases_[key] <= clock_.now());
        leases_[key] = clock_.now() + 1min;
        held_[key] = change.payload.record.cell("value");
        if (change.op() == Op::remove) held_.erase(key);
        if (limit > 4 || pick(5) > 0) parcels_.push_back({client, change.delivery_id(), key});
        return true;
      });
    });
  }

  void answer(Outcome outcome) {
    std::swap(parcels_[pick(parcels_.size())], parcels_.back());
    const Parcel parcel = parcels_.back();
    if (outcome != Outcome::accepted) parcels_.pop_back();
    if (outcome != Outcome::accepted) leases_.erase(parcel.key);
    ledger_.value().transact([&] {
      Job job(env_.value(), items());
      const std::array answers{settle::Answer{.id = parcel.id, .verdict = {outcome, "so"}}};
      CHECK(take_answers(job, {clients_.at(parcel.client).name}, answers).front() != AnswerResult::unknown);
    });
  }

  std::mt19937_64 random_;
  Mode mode_;
  Scratch home_;
  VirtualClock clock_{std::chrono::sys_days(std::chrono::year(2026) / 6 / 1)};
  std::optional<Project> project_;
  std::optional<Ledger> ledger_;
  std::optional<Environment> env_;
  std::array<Client, 2> clients_{{{"a"}, {"b"}}};
  Bookmarks bookmarks_;
  std::vector<Parcel> parcels_;
  std::map<std::string, Time> leases_;
  std::map<std::string, std::string> held_;
};

TEST_CASE("consumers that pull come to hold desired state, and never share a key within its lease") {
  for (uint64_t seed = 1; seed <= 150; ++seed) {
    CAPTURE(seed);
    Market(seed).play();
  }
}

}  // namespace
}  // namespace settle::test
