#include <map>

#include "base/strings.h"
#include "connectors/database/sqlite_write.h"
#include "connectors/database/target.h"

namespace settle {
namespace {

bool is_about_the_data(const sqlite::Failure& failure) {
  return failure.kind == sqlite::Failure::Kind::constraint || failure.kind == sqlite::Failure::Kind::statement;
}

template <class Work>
decltype(auto) translated(const Work& work) {
  try {
    return work();
  } catch (const sqlite::Failure& failure) {
    using Kind = sql::Failure::Kind;
    throw sql::Failure(is_about_the_data(failure)
                           ? Kind::data
                           : (failure.kind == sqlite::Failure::Kind::busy ? Kind::locked : Kind::away),
                       failure.what());
  }
}

class SqliteTarget final : public Target {
 public:
  SqliteTarget(const Reconciler& reconciler, const std::filesystem::path& file, Duration patience)
      : reconciler_(reconciler), database_(file, sqlite::Database::Access::write, patience) {
    // A commit is an acknowledgement, so it must outlast a power cut.
    database_.execute("PRAGMA synchronous = EXTRA; PRAGMA foreign_keys = ON; SELECT count(*) FROM sqlite_schema");
  }

  void check(const Shape& shape) override {
    for (const Op op : reconciler_.ops()) translated([&] { write_for(op, shape); });
  }
  Rows read(std::span<const Change> changes, bool /*lock*/) override {
    Rows rows;
    for (const Change& change : changes) {
      const Record& record = change.payload.record;
      rows.cells.push_back(translated([&] { return write_for(change.op(), record.shape()).read(record, rows.shape); }));
    }
    return rows;
  }
  void begin() override { execute("BEGIN IMMEDIATE"); }

  void execute(const std::string& statement) override {
    translated([&] {
      sqlite::Statement& compiled = statements_[statement];
      if (!compiled) compiled = database_.prepare(statement);
      compiled.run();
    });
  }

  std::optional<Rejection> apply(std::span<const Change> changes, std::vector<int64_t>& counts) override {
    return translated([&]() -> std::optional<Rejection> {
      counts.clear();
      try {
        for (const Change& change : changes)
          counts.push_back(write_for(change.op(), change.payload.record.shape()).apply(change));
        return std::nullopt;
      } catch (const sqlite::Failure& failure) {
        if (!is_about_the_data(failure) || !database_.in_transaction()) throw;
        return Rejection{counts.size(), excerpt(failure.what())};
      } catch (const std::runtime_error& unfit) {
        return Rejection{counts.size(), unfit.what()};
      }
    });
  }

 private:
  SqliteWrite& write_for(Op op, const Shape& shape) {
    auto& write = writes_[{&shape, op}];
    if (!write) write = SqliteWrite::compile(database_, reconciler_, op, shape);
    return *write;
  }

  const Reconciler& reconciler_;
  sqlite::Database database_;
  std::map<std::string, sqlite::Statement> statements_;
  std::map<std::pair<const Shape*, Op>, std::unique_ptr<SqliteWrite>> writes_;
};

}  // namespace

std::unique_ptr<Target> sqlite_target(const Reconciler& reconciler, const std::filesystem::path& file,
                                      Duration patience) {
  return translated([&] { return std::make_unique<SqliteTarget>(reconciler, file, patience); });
}

}  // namespace settle
