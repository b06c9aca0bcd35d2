#include <algorithm>
#include <map>

#include "connectors/database/server_write.h"
#include "connectors/database/target.h"

namespace settle {
namespace {

class ServerTarget final : public Target {
 public:
  ServerTarget(const Reconciler& reconciler, std::unique_ptr<sql::Server> server)
      : reconciler_(reconciler), server_(std::move(server)) {}

  void check(const Shape& shape) override {
    for (const Op op : reconciler_.ops()) write_for(op, shape);
  }

  Rows read(std::span<const Change> changes, bool lock) override {
    return table_for(changes.front().op())->read(changes, lock);
  }

  void compile(std::span<const Change> changes) override {
    for (const Change& change : changes) {
      try {
        write_for(change.op(), change.payload.record.shape());
      } catch (const Error&) {  // `apply` will say so.
      }
    }
  }

  void begin() override { server_->begin_writing(only_tables()); }
  void execute(const std::string& statement) override { server_->execute(statement); }
  [[nodiscard]] bool takes_many() const override {
    return server_->dialect() == sql::Dialect::postgres ||
           (only_tables() && std::ranges::all_of(tables_, [](const auto& table) { return table.second.rolls_back(); }));
  }

  std::optional<Rejection> apply(std::span<const Change> changes, std::vector<int64_t>& counts) override {
    counts.assign(changes.size(), 0);
    for (size_t step = 0; step < 2; ++step) {
      std::deque<std::string> scratch;
      std::vector<sql::Server::Call> calls;
      std::vector<size_t> owners;
      for (size_t index = 0; index < changes.size(); ++index) {
        try {
          ServerWrite& write = write_for(changes[index].op(), changes[index].payload.record.shape());
          if (counts[index] != 0 || step >= write.steps()) continue;
          calls.push_back(write.call(step, changes[index], scratch));
          owners.push_back(index);
        } catch (const std::runtime_error& unfit) {
          return Rejection{index, unfit.what()};
        }
      }
      std::vector<int64_t> matched;
      try {
        if (!calls.empty()) server_->run(calls, matched);
      } catch (const sql::Failure& failure) {
        if (failure.kind != sql::Failure::Kind::data) throw;
        return Rejection{owners.at(matched.size()), failure.what()};
      }
      for (size_t call = 0; call < calls.size(); ++call) counts[owners[call]] = matched[call];
    }
    return std::nullopt;
  }

 private:
  [[nodiscard]] bool only_tables() const {
    return std::ranges::none_of(reconciler_.ops(),
                                [&](Op op) { return reconciler_.send_as<SqlSend>(op).table.empty(); });
  }

  ServerTable* table_for(Op op) {
    const Setting& table = reconciler_.send_as<SqlSend>(op).table;
    return table.empty() ? nullptr
                         : &tables_.try_emplace(table.text, *server_, table, reconciler_.key_columns()).first->second;
  }

  /// Throws the same Error each time, without asking the server again.
  ServerWrite& write_for(Op op, const Shape& shape) {
    const std::pair which(&shape, op);
    if (const auto misfit = misfits_.find(which); misfit != misfits_.end()) throw Error(misfit->second);
    try {
      return writes_.try_emplace(which, *server_, reconciler_, op, shape, table_for(op)).first->second;
    } catch (const Error& error) {
      misfits_.emplace(which, error);
      throw;
    }
  }

  const Reconciler& reconciler_;
  std::unique_ptr<sql::Server> server_;
  std::map<std::string, ServerTable> tables_;
  std::map<std::pair<const Shape*, Op>, ServerWrite> writes_;
  std::map<std::pair<const Shape*, Op>, Error> misfits_;
};

}  // namespace

std::unique_ptr<Target> server_target(const Reconciler& reconciler, std::unique_ptr<sql::Server> server) {
  return std::make_unique<ServerTarget>(reconciler, std::move(server));
}

}  // namespace settle
