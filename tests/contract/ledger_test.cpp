// What any ledger must do, and what the SQLite one must refuse.

#include <random>
#include <set>

#include "ledger/payloads.h"
#include "support/any_ledger.h"

namespace settle::test {
namespace {

struct Fixture {
  explicit Fixture(LedgerKind kind = each_kind()) : stored(kind, home) {}
  /// The test runs once for each.
  static LedgerKind each_kind() {
    LedgerKind kind = LedgerKind::sqlite;
    SUBCASE("SQLite") {}
    SUBCASE("PostgreSQL") { kind = LedgerKind::postgres; }
    return kind;
  }

  Scratch home;
  AnyLedger stored;
  Ledger ledger{stored.open()};
  ReconcilerId id = enrol();
  ChangeId first = IdRange::of(id).first + 1;

  ReconcilerId enrol() {
    for (const char* name : {"other", "orders"}) ledger.write([&](Write& write) { write.enrol(name); });
    return ledger.reconciler("orders").id;
  }

  void open(int64_t count) {
    std::vector<OpenChange> changes;
    for (ChangeId change = first; change < first + count; ++change)
      changes.push_back({change, {change, change % 7 == 0 ? 2 : 1, Op::create, change}});
    ledger.write([&](Write& write) { write.open(changes); });
    ledger.write([&](Write& write) {
      write.add_change_set({.ids = {first, first + count - 1}, .shape = Shape({"id"})});
    });
  }
};

std::vector<ChangeId> ids_of(const std::vector<OpenChange>& changes) {
  std::vector<ChangeId> ids;
  for (const OpenChange& change : changes) ids.push_back(change.latest.id);
  return ids;
}

TEST_CASE_FIXTURE(Fixture, "closing counts exactly the changes that were open") {
  std::mt19937_64 random(4);
  open(600);
  std::set<ChangeId> expected;
  std::set<ChangeId> touched;
  for (ChangeId change = first; change < first + 600; ++change) expected.insert(change);
  ledger.write([&](Write& write) {
    while (!expected.empty()) {
      const ChangeId from = first + static_cast<int64_t>(random() % 600);
      const IdRange range{from, from + static_cast<int64_t>(random() % 12)};
      const auto count =
          std::erase_if(expected, [&](ChangeId change) { return change >= range.first && change <= range.last; });
      REQUIRE(write.close(id, {&range, 1}) == count);
      for (OpenChange& change : ledger.open_changes({from, IdRange::of(id).last}, 1)) {
        REQUIRE(change.latest.number == (change.latest.id % 7 == 0 ? 2 : 1));
        change.progress = Progress{.due = Time{}};
        write.put_progress(id, {&change, 1});
        touched.insert(change.latest.id);
      }
      std::array<std::vector<ChangeId>, 2> by_touch;
      for (const ChangeId change : expected) by_touch.at(touched.count(change)).push_back(change);
      REQUIRE((ids_of(ledger.untouched(IdRange::of(id), 1000)) == by_touch[0]));
      REQUIRE((ids_of(ledger.queued(id, false, {}, 0, 1000)) == by_touch[1]));
      REQUIRE(ledger.tally(id).total == expected.size());
      REQUIRE(ledger.tally(id).untouched == by_touch[0].size());
    }
  });
}

TEST_CASE_FIXTURE(Fixture, "an entry comes back whole") {
  open(3);
  Entry entry{{first, {first + 2, 3, Op::update, first + 2, 9}}, "id=é", -5, {first, -1, first + 1}, true};
  entry.late = {first, first + 1, Time(5s), true};
  const Progress progress{.state = State::in_doubt,
                          .guard = Guard::redefined,
                          .condition = Condition::blocked,
                          .cause = "why",
                          .since = Time(1s),
                          .attempts = 2,
                          .request = 7,
                          .last_tried = 8,
                          .rests = true,
                          .unanswered_since = Time(2s),
                          .awaited_until = Time(3s),
                          .holder = "north",
                          .doubt = first + 1,
                          .leaving = true,
                          .prior = Version{first + 1, 2, Op::remove, first, 7}};
  ledger.write([&](Write& write) { write.put(id, std::array<const Entry*, 1>{&entry}); });
  ledger.write([&](Write& write) { write.put_progress(id, std::array{OpenChange{first, entry.latest, progress}}); });
  Entry loaded{{}, "id=é"};
  Entry unknown{{}, "id=É"};
  ledger.load(id, std::array{&unknown, &loaded});
  entry.progress = progress;
  CHECK((loaded == entry));
  CHECK_FALSE(unknown.known());
  CHECK(ledger.successor(first + 1) == first + 2);
}

TEST_CASE_FIXTURE(Fixture, "each entry of a long stretch is open, but for those that were closed") {
  std::vector<OpenChange> changes;
  std::vector<Entry> entries;
  for (ChangeId change = first; change < first + 2100; ++change) {
    changes.push_back({change, {change, 1, Op::create, change}});
    entries.push_back({changes.back(), std::to_string(change)});
  }
  std::vector<Entry*> all;
  for (Entry& entry : entries) all.push_back(&entry);
  ledger.write([&](Write& write) { write.put(id, all); });
  ledger.write([&](Write& write) { write.open(changes); });
  ledger.write([&](Write& write) { CHECK(write.close(id, std::array{IdRange{first + 2046, first + 2047}}) == 2); });
  ledger.load(id, all);
  std::erase_if(entries, [](const Entry& entry) { return entry.open; });
  REQUIRE(entries.size() == 2);
  CHECK(entries.front().origin == first + 2046);
}

TEST_CASE_FIXTURE(Fixture, "the histories of many changes come back by change, oldest first") {
  std::vector<HistoryLine> taken;
  for (ChangeId change = first; change < first + 300; ++change)
    add_line(taken, change, {0, Time(2s), "acknowledged", "", "a"});
  for (ChangeId change = first + 100; change < first + 200; ++change)
    add_line(taken, change, {0, Time(2s), "offered", "", "b"});
  add_line(taken, first + 127, {5, Time(1s), "retry", ""});
  ledger.write([&](Write& write) { write.add_history(taken); });
  std::vector<ChangeId> asked{first + 299, first + 127, first + 126, first + 99, first + 127, first + 300};
  for (const bool crowded : {false, true}) {
    taken.clear();
    for (int time = 0; crowded && time < 600; ++time) {
      for (ChangeId change = first + 400; change < first + 500; ++change)
        add_line(taken, change, {0, Time(time * 1s), "offered", "", "c"});
    }
    for (ChangeId change = first + 400; change < first + 500; ++change) asked.push_back(change);
    ledger.write([&](Write& write) { write.add_history(taken); });
    const Histories steps = ledger.histories(asked);
    std::string stories;
    for (const int64_t offset : {99, 126, 127, 299, 300}) {
      for (const HistoryLine& step : steps(first + offset)) stories += step.what + ' ';
      stories += "| ";
    }
    CHECK(stories == "acknowledged | offered acknowledged | retry offered acknowledged | acknowledged | | ");
    CHECK(steps(first + 499).size() == (crowded ? 600 : 0));
  }
}

TEST_CASE_FIXTURE(Fixture, "a repeated line of history takes nothing from its neighbour") {
  for (const auto& order : {std::array{0, 1, 0}, std::array{2, 2, 3}}) {
    std::vector<HistoryLine> taken;
    for (const int offset : order) add_line(taken, first + offset, {0, Time(1s), "acknowledged", "", "a"});
    ledger.write([&](Write& write) { write.add_history(taken); });
  }
  CHECK(ledger.history(first + 1).size() == 1);
  CHECK(ledger.history(first + 3).size() == 1);
}

TEST_CASE_FIXTURE(Fixture, "remote ids are kept, replaced and forgotten in sets") {
  ledger.write([&](Write& write) { write.put_remote_ids({{first, "1"}, {first + 1, "2"}, {first + 2, "3"}}); });
  ledger.write([&](Write& write) { write.put_remote_ids({{first, ""}, {first + 1, R"("b")"}, {first + 3, ""}}); });
  const RemoteIds expected{{first + 1, R"("b")"}, {first + 2, "3"}};
  CHECK((ledger.remote_ids(std::array{first + 3, first + 2, first + 1, first}) == expected));
}

TEST_CASE_FIXTURE(Fixture, "payloads of any size come back by their change") {
  open(300);
  const auto cells = [](ChangeId change) {
    return '"' + std::string(static_cast<size_t>(change % 50 == 0 ? 100'000 : change % 90), 'x') + '"';
  };
  PayloadPacker packer;
  std::vector<PayloadPage> pages;
  for (ChangeId change = first; change < first + 300; ++change)
    packer.add(change, std::to_string(change), cells(change), pages);
  packer.finish(pages);
  for (const PayloadPage& page : pages) ledger.write([&](Write& write) { write.add_payloads(page); });
  PayloadReader reader(ledger);
  for (ChangeId change = first + 299; change >= first; --change) {
    REQUIRE(reader.payload(change).key == std::to_string(change));
    REQUIRE((reader.payload(change).record.cells() == cells(change)));
  }
  CHECK(thrown_by([&] { reader.payload(first + 300); }) == Has{"the ledger is damaged"});
}

TEST_CASE_FIXTURE(Fixture, "a transaction that fails leaves nothing") {
  CHECK_THROWS(ledger.write([&](Write& /*write*/) {
    open(5);
    throw std::runtime_error("stop");
  }));
  CHECK(ledger.tally(id).total == 0);
}

TEST_CASE_FIXTURE(Fixture, "a lock excludes others from one reconciler until it is dropped") {
  Ledger other(stored.open());
  auto lock = ledger.try_lock(id, Right::repair);
  CHECK((lock && other.is_locked(id) && !other.try_lock(id, Right::send) && other.try_lock(id - 1, Right::send)));
  lock.reset();
  CHECK((!other.is_locked(id) && other.try_lock(id, Right::repair)));
}

TEST_CASE_FIXTURE(Fixture, "impossible states are rejected") {
  open(2);
  const auto put = [&](ChangeId change, const Progress& progress) {
    ledger.write([&](Write& write) { write.put_progress(id, std::array{OpenChange{change, {change}, progress}}); });
  };
  CHECK(thrown_by([&] { open(1); }) == Has{"a change cannot be open twice"});
  CHECK(thrown_by([&] { put(first, {.state = State::in_doubt}); }) == Has{"constraint"});
  CHECK(thrown_by([&] { put(first, {.state = State::waiting}); }) == Has{"constraint"});
  CHECK(thrown_by([&] { put(first, {.state = State::held}); }) == Has{"constraint"});
  const std::string message = thrown_by([&] { put(first, {.state = State::held}); });
  CHECK(message == Has{"is as it was before"});
  CHECK(message != Has{"backup"});
  CHECK(ledger.damage() == Strings{});
  ledger.write([&](Write& write) { write.close(id, std::array{IdRange{first, first}}); });
  CHECK(thrown_by([&] { put(first, {.state = State::failed}); }) == Has{"a change that is not open has no progress"});
  CHECK(thrown_by([&] {
          ledger.write([&](Write& write) { write.add_summary(id, {.run = ledger.begin_run(), .counts = {1, 0, 1}}); });
        }) == Has{"constraint"});
}

struct File : Fixture {
  File() : Fixture(LedgerKind::sqlite) {}
};

TEST_CASE_FIXTURE(File, "the file has strict tables and a write-ahead log") {
  CHECK(home.rows("SELECT name FROM pragma_table_list WHERE NOT strict AND name NOT LIKE 'sqlite%'", "ledger.db") ==
        Strings{});
  CHECK(home.rows("PRAGMA journal_mode", "ledger.db") == Strings{"\"wal\""});
}

TEST_CASE_FIXTURE(File, "a ledger that another program keeps locked is unavailable after a bounded wait") {
  sqlite::Database other(home / "ledger.db", sqlite::Database::Access::write, 0s);
  other.execute("BEGIN IMMEDIATE");
  CHECK(thrown_by([&] { ledger.begin_run(); }) == Has{"ledger.db stayed locked by another program"});
  CHECK(ledger.reconciler("orders").id == id);
}

}  // namespace
}  // namespace settle::test
