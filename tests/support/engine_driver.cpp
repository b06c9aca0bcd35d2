#include "support/engine_driver.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "answers/answering.h"
#include "connectors/connector.h"
#include "connectors/database/database.h"
#include "connectors/registry.h"
#include "inspection/preview.h"
#include "inspection/story.h"
#include "queue/offer.h"
#include "repair/repair.h"
#include "support/any_ledger.h"

namespace settle::test {
namespace {

/// Passes every call on to a real store, and calls `before_write` before each outermost write transaction.
class WatchedStore final : public Store {
 public:
  WatchedStore(std::unique_ptr<Store> real, const std::function<void()>& before_write)
      : real_(std::move(real)), before_write_(before_write) {}

  void transact(bool writes, const std::function<void()>& work) override {
    if (writes && !transacting_) before_write_();
    const bool outer = std::exchange(transacting_, true);
    try {
      real_->transact(writes, work);
    } catch (...) {
      transacting_ = outer;
      throw;
    }
    transacting_ = outer;
  }
  int64_t query(std::string_view name, Arguments given, const Visit& visit) override {
    return real_->query(name, given, visit);
  }
  void write(std::string_view name, Arguments given) override { real_->write(name, given); }
  std::unique_ptr<LedgerLock> try_lock(ReconcilerId id, Right right) override { return real_->try_lock(id, right); }
  bool is_locked(ReconcilerId id) override { return real_->is_locked(id); }
  [[nodiscard]] bool is_shared() const override { return real_->is_shared(); }
  void keep_alive(RunId run) override { real_->keep_alive(run); }
  std::vector<RunId> live_runs() override { return real_->live_runs(); }
  [[nodiscard]] size_t longest_key() const override { return real_->longest_key(); }
  void back_up(const std::filesystem::path& file) override { real_->back_up(file); }
  void read_table(const std::string& table, const std::string& where, const Visit& visit) override {
    real_->read_table(table, where, visit);
  }
  void add_to_table(const std::string& table, const Rows& rows) override { real_->add_to_table(table, rows); }
  void empty_table(const std::string& table) override { real_->empty_table(table); }

 private:
  std::unique_ptr<Store> real_;
  const std::function<void()>& before_write_;
  bool transacting_ = false;
};

/// One connection to the ledger, with all else that a command needs.
class Session final : public Wiring, public Log {
 public:
  Session(const AnyLedger& stored, Clock& clock)
      : ledger(std::make_unique<WatchedStore>(stored.open(), order.before_write)), clock_(clock) {}

  Environment environment(const Project& project, Transport& transport) {
    transport_ = &transport;
    return {project, ledger, *this, clock_, *this, order.stop, false};
  }
  std::unique_ptr<Source> source(const Environment& /*env*/, const Connection& connection) override {
    return sqlite_source(connection);
  }
  std::unique_ptr<Remote> remote(const Reconciler& reconciler) override {
    return connector_of(*reconciler.remote).remote(reconciler, transport_, clock_);
  }
  void write(Level /*level*/, std::string_view /*subject*/, std::string_view /*message*/) override {}
  void progress(std::string_view /*subject*/, std::string_view /*message*/) override {}

  EngineDriver::RunOrder order;
  Ledger ledger;

 private:
  Clock& clock_;
  Transport* transport_ = nullptr;
};

StatusView view_of(const Status& status) {
  StatusView view{.exit_code = exit_code(status.health)};
  view.to_confirm = status.to_confirm.records;
  for (const State state : all_states) {
    if (status.open[state] > 0) view.open[std::string(name_of(state))] = status.open[state];
  }
  for (const Cause& cause : status.causes) {
    if (cause.needs_person) view.for_a_person.push_back(cause.text);
  }
  return view;
}

RecordView view_of(RecordFinder& finder, const Entry& entry) {
  const Version sent = entry.sending();
  const bool left_in_doubt = entry.state() == State::in_doubt && !entry.progress.value().due;
  return {.key = entry.key.substr(entry.key.find('=') + 1),
          .state = std::string(finder.state_of(entry)),
          .id = unique_name(finder.records.payloads.set_of(sent.id).nonce, sent.id),
          .deletes = sent.op == Op::remove,
          .open = entry.open,
          .acknowledged = !entry.open && is_acknowledged(entry.ending),
          .stopped = entry.open && (entry.state() == State::failed || left_in_doubt)};
}

void for_each_entry(RecordFinder& finder, const std::function<void(const Entry&)>& visit) {
  finder.select({}, false, [&](const std::vector<Entry>& page) {
    std::ranges::for_each(page, visit);
    return true;
  });
}

}  // namespace

ProbedVersion probed_version(const Request& probe) {
  const Change& change = probe.members.front();
  const Record& record = change.payload.record;
  return {change.delivery_id(), change.op() == Op::remove, std::string(record.cell("value")),
          std::string(record.cell("item"))};
}

struct EngineDriver::Parts {
  /// For any command but a run.
  Environment environment() {
    if (!beside_runs) beside_runs = std::make_unique<Session>(stored, clock);
    return beside_runs->environment(project.value(), transport);
  }
  const Reconciler& reconciler(const std::string& name) { return project.value().reconciler(name); }

  const Scratch& home;
  bool on_postgres;
  Transport& transport;
  Clock& clock;
  AnyLedger stored{on_postgres ? LedgerKind::postgres : LedgerKind::sqlite, home};
  std::optional<Project> project;
  std::unique_ptr<Session> beside_runs;
  std::unique_ptr<Session> of_last_run;
  Session* running = nullptr;
  std::map<std::string, Bookmarks> bookmarks;  ///< By reconciler.
};

EngineDriver::EngineDriver(const Scratch& home, bool on_postgres, Transport& transport, Clock& clock)
    : parts_(new Parts{home, on_postgres, transport, clock}) {}

EngineDriver::~EngineDriver() = default;

void EngineDriver::reload() { parts_->project.emplace(parts_->home.path(), connection_kinds()); }

void EngineDriver::disconnect() {
  parts_->beside_runs.reset();
  parts_->of_last_run.reset();
}

std::map<std::string, RunView> EngineDriver::run(Transport& transport, const RunOrder& order) {
  std::unique_ptr<Session> session = std::move(parts_->of_last_run);
  if (!session) session = std::make_unique<Session>(parts_->stored, parts_->clock);
  session->order = order;
  Session* const outer = std::exchange(parts_->running, session.get());
  const RunReport report = settle::run(session->environment(parts_->project.value(), transport), {.full = order.full});
  parts_->running = outer;
  // On PostgreSQL, a run counts as alive until its connection closes.
  if (!parts_->on_postgres) parts_->of_last_run = std::move(session);

  std::map<std::string, RunView> views;
  for (const Report& one : report.reconcilers) {
    views[one.status.name] = {view_of(one.status),       std::string(name_of(one.scan.kind)),
                              one.counts.rows_requested, one.counts.acknowledged,
                              one.counts.rows_affected,  one.problems};
  }
  return views;
}

bool EngineDriver::has_intent(const std::string& reconciler, const std::string& idempotency_key) {
  Ledger& ledger = parts_->running->ledger;
  const auto intents = ledger.intents(ledger.reconciler(reconciler).id);
  return std::ranges::count(intents, idempotency_key, &StoredRequest::idempotency_key) > 0;
}

std::vector<RequestView> EngineDriver::plan_requests(const std::string& reconciler, bool full) {
  std::vector<RequestView> requests;
  const auto add = [&](const std::string& name, const ShownRequest& shown) {
    const size_t path = shown.url.find('/', shown.url.find("://") + 3);
    if (name == reconciler) requests.push_back({shown.method + " " + shown.url.substr(path), shown.body});
  };
  for (const Preview& shown : preview(parts_->environment(), {.full = full, .on_request = add})) {
    if (shown.status.health != Health::in_step) throw std::runtime_error(shown.problems.front());
  }
  return requests;
}

int64_t EngineDriver::repair(const std::string& reconciler, const std::string& command, const std::string& key,
                             const std::string& remote_id) {
  RepairOrder order{.repair = from_name<Repair>(command).value(), .by = "a test", .remote_id = remote_id};
  if (!key.empty()) order.selection.key_values = {key};
  return settle::repair(parts_->environment(), parts_->reconciler(reconciler), order).rows_affected;
}

std::string EngineDriver::answer(const std::string& reconciler, const std::string& client, const std::string& json) {
  const Environment env = parts_->environment();
  const std::vector<Answer> answers = read_answers("[" + json + "]", parts_->reconciler(reconciler));
  std::string result;
  env.ledger.write([&](Write& write) {
    result = name_of(take_answers(write, parts_->reconciler(reconciler), {client}, answers, env.clock.now()).front());
  });
  return result;
}

std::string EngineDriver::pull(const std::string& name, const std::string& client, size_t limit) {
  const Environment env = parts_->environment();
  const Reconciler& reconciler = parts_->reconciler(name);
  const auto page = connector_of(*reconciler.remote).page_writer(reconciler);
  const auto add = [&](const Change& change) { return page->add(change); };
  env.ledger.write([&](Write& write) {
    offer(write, env.project, env.clock, {reconciler, write.reconciler(name), page->address(), {client}, limit, add},
          parts_->bookmarks[name]);
  });
  return page->take(false, 0, {});
}

std::vector<RecordView> EngineDriver::records(const std::string& reconciler) {
  const Environment env = parts_->environment();
  std::vector<RecordView> records;
  env.ledger.read([&](Read& read) {
    RecordFinder finder(read, parts_->reconciler(reconciler));
    for_each_entry(finder, [&](const Entry& entry) { records.push_back(view_of(finder, entry)); });
  });
  return records;
}

StatusView EngineDriver::status(const std::string& reconciler) {
  const Environment env = parts_->environment();
  return view_of(status_of(env.ledger, reconciler, parts_->reconciler(reconciler).policy, env.clock.now()));
}

void EngineDriver::explain_all(const std::string& reconciler) {
  const Environment env = parts_->environment();
  env.ledger.read([&](Read& read) {
    RecordFinder finder(read, parts_->reconciler(reconciler));
    for_each_entry(finder, [&](const Entry& entry) { story_of(finder, entry, env.project, env.clock.now()); });
  });
}

Strings EngineDriver::scanned_state(const std::string& reconciler) {
  const IdRange ids = IdRange::of(parts_->environment().ledger.reconciler(reconciler).id);
  return parts_->stored.rows(fmt::format(
      "SELECT key, seen, 0 FROM record WHERE key LIKE 'id=%' AND change BETWEEN {} AND {} UNION ALL "
      "SELECT source_cursor, swept_at, desired FROM reconciler WHERE name = '{}' AND swept_at <> 0 ORDER BY 1",
      ids.first, ids.last, reconciler));
}

}  // namespace settle::test
