#include "ledger/postgres/postgres_store.h"

#include <fmt/format.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "base/strings.h"
#include "ledger/postgres/pipeline.h"

namespace settle {
namespace {

using sql::Failure;

constexpr std::string_view dialect = "postgres";
/// For another's transaction, such as a large scan's.
constexpr Duration patience = 5min;
/// An index entry has at most 2,704 bytes.
constexpr size_t most_key_bytes = 2000;

/// Every statement finds its rows by an index, however empty its table was when it was planned.
std::string session_settings(const PostgresLedger& settings) {
  return fmt::format(
      "SET search_path = {0}; SET statement_timeout = 0; SET lock_timeout = {1}; SET "
      "idle_in_transaction_session_timeout = {1};"
      "SET idle_session_timeout = {1}; SET tcp_user_timeout = {1};"
      "SET plan_cache_mode = force_generic_plan; SET join_collapse_limit = 1; SET jit = off; SET enable_seqscan = off;"
      "SET enable_bitmapscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off; SET enable_material = off; "
      "SET enable_memoize = off; SET enable_sort = off;"
      "SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'",
      sqlite::quote_name(settings.schema), settings.claim_timeout.count());
}

/// The database's time, carried forward by the steady clock.
class DatabaseClock final : public Clock {
 public:
  void set(int64_t milliseconds) { offset_ = milliseconds - steady().count(); }
  Time now() override { return Time(steady() + Duration(offset_)); }
  Duration steady() override { return system_clock().steady(); }
  void sleep(Duration span) override { system_clock().sleep(span); }

 private:
  std::atomic<int64_t> offset_ = 0;
};

/// Its locks and its run live exactly as long as its one connection, which it never makes again once it has had any.
/// So whoever has lost a claim can write nothing more.
class PostgresStore final : public Store {
 public:
  PostgresStore(const PostgresLedger& settings, IfAbsent if_absent, bool* made)
      : settings_(settings),
        secrets_(settings.project_folder),
        shown_(fmt::format("in the PostgreSQL schema {}", settings.schema)),
        receives_(if_absent == IfAbsent::replace) {
    endpoint_ = {.written = settings.url,
                 .url = std::string(trim(secrets_.resolve_line(settings.url))),
                 .timeout = std::max<Duration>(settings.claim_timeout, 30s)};
    sql::postgres_address(endpoint_, secrets_);
    on_wire([&](Pipeline& pipeline) { migrate(pipeline, if_absent != IfAbsent::fail, made); });
    check_it_is_here();
    heart_ = std::jthread([this](const std::stop_token& stop) { beat(stop); });
  }

  /// The server would free the locks too, but only a moment later.
  ~PostgresStore() override {
    heart_ = {};
    if (!has_claims_) return;
    quietly([&] { changed("unlock_all"); });
  }

  void transact(bool writes, const std::function<void()>& work) override {
    const std::scoped_lock lock(turn_);
    if (transacting_) return work();
    try {
      on_wire([&](Pipeline& /*connected*/) { transacting_ = true; });
      writes ? begin_writing() : write("begin_reading", {});
      work();
      changed("commit");
      transacting_ = false;
    } catch (...) {
      for (int tries = 0; tries < 2 && !quietly([&] { changed("rollback"); });)
        ++tries;  // The first may meet an earlier failure.
      transacting_ = false;
      throw;
    }
  }

  int64_t query(std::string_view name, Arguments arguments, const Visit& visit) override {
    const std::scoped_lock lock(turn_);
    const auto result = on_wire([&](Pipeline& pipeline) { return send(pipeline, name, arguments), pipeline.finish(); });
    if (name == "commit" && std::string_view(PQcmdStatus(result.get())) != "COMMIT")
      throw explain({Failure::Kind::busy, "the transaction was rolled back"});
    if (visit) Pipeline::visit(result.get(), visit);
    return parse_number<int64_t>(PQcmdTuples(result.get())).value_or(0);
  }

  void write(std::string_view name, Arguments arguments) override {
    on_wire([&](Pipeline& pipeline) { send(pipeline, name, arguments); });
  }

  std::unique_ptr<LedgerLock> try_lock(ReconcilerId id, Right right) override {
    const int64_t shared = right == Right::send ? 1 : 0;
    const int64_t key = 2 * id + (right == Right::scan ? 1 : 0);
    has_claims_ = true;
    return number("lock", shared, space_, key) != 0 ? std::make_unique<Lock>(*this, shared, key) : nullptr;
  }

  bool is_locked(ReconcilerId id) override { return std::ranges::count(numbers("locks", space_, 2), 2 * id) > 0; }
  [[nodiscard]] bool is_shared() const override { return true; }
  void keep_alive(RunId run) override {
    has_claims_ = true;
    changed("live", space_, run);
  }
  std::vector<RunId> live_runs() override { return numbers("locks", space_, 1); }
  Clock& clock() override { return clock_; }
  [[nodiscard]] size_t longest_key() const override { return most_key_bytes; }

  void back_up(const std::filesystem::path& /*file*/) override {
    throw Error(Fault::usage, "a PostgreSQL ledger is backed up with PostgreSQL's own tools",
                fmt::format("run `pg_dump --format=custom --schema={} --file=F URL`", settings_.schema));
  }

  void read_table(const std::string& table, const std::string& where, const Visit& visit) override {
    on_wire([&](Pipeline& pipeline) {
      pipeline.execute(
          fmt::format("DECLARE whole BINARY NO SCROLL CURSOR FOR SELECT * FROM {} WHERE {}", table, where));
    });
    const std::string fetch =
        fmt::format("FETCH {} FROM whole", table.starts_with("upload") || table == "saved_rows" ? 4 : 1000);
    for (bool more = true; more;) {
      const auto result = on_wire([&](Pipeline& pipeline) { return pipeline.execute(fetch); });
      more = PQntuples(result.get()) > 0 && Pipeline::visit(result.get(), visit);
    }
    on_wire([&](Pipeline& pipeline) { pipeline.execute("CLOSE whole"); });
  }

  void add_to_table(const std::string& table, const Rows& rows) override {
    on_wire([&](Pipeline& pipeline) {
      const auto text = [&] {
        const auto described =
            pipeline.execute(fmt::format("SELECT string_agg(format_type(atttypid, NULL), ', ' ORDER BY attnum), "
                                         "string_agg('c' || attnum - 1, ', ' ORDER BY attnum) "
                                         "FROM pg_attribute WHERE attrelid = '{}'::regclass AND attnum > 0",
                                         table));
        return fmt::format("-- rows: {}\nINSERT INTO {} SELECT {} FROM settle_rows(:rows) k",
                           PQgetvalue(described.get(), 0, 0), table, PQgetvalue(described.get(), 0, 1));
      };
      pipeline.send("add to " + table, text, std::array{Argument(rows)});
    });
  }

  void empty_table(const std::string& table) override {
    on_wire([&](Pipeline& pipeline) { pipeline.execute("DELETE FROM " + table); });
  }

 private:
  struct Lock final : LedgerLock {
    Lock(PostgresStore& owner, int64_t is_shared, int64_t its_key) : store(owner), shared(is_shared), key(its_key) {}
    ~Lock() override {
      quietly([&] { store.changed("unlock", shared, store.space_, key); });
    }
    PostgresStore& store;
    int64_t shared;
    int64_t key;
  };

  /// For what a lost connection makes needless. Returns whether it was done.
  static bool quietly(const std::function<void()>& work) noexcept {
    try {
      work();
      return true;
    } catch (const std::exception&) {
      return false;
    }
  }

  static void send(Pipeline& pipeline, std::string_view name, Arguments arguments) {
    pipeline.send(
        std::string(name), [&] { return std::string(statement_text(dialect, name)); }, arguments);
  }

  [[nodiscard]] Error explain(const Failure& failure) const {
    const std::string why = secrets_.quote(failure.what());
    if (failure.kind == Failure::Kind::statement)
      return {Fault::usage, fmt::format("the ledger {} cannot be used: {}", shown_, why),
              "it takes PostgreSQL 14, and the right to use that schema"};
    if (failure.kind == Failure::Kind::data) return refusal(shown_, why);
    return {Fault::unavailable, fmt::format("the ledger {} cannot be reached: {}", shown_, why)};
  }

  /// Runs `work` with the connection to itself, and turns PostgreSQL's failures into Errors.
  template <class Work>
  std::invoke_result_t<Work, Pipeline&> on_wire(const Work& work) {
    const std::scoped_lock lock(wire_);
    try {
      if (lost_ && (has_claims_ || transacting_)) throw Failure(*lost_);
      if (!pipeline_) connect();
      return work(pipeline_.value());
    } catch (const Failure& failure) {
      if (failure.kind == Failure::Kind::away) {
        lost_ = failure;
        pipeline_.reset();
      }
      waited_in_vain_ = failure.kind == Failure::Kind::busy;
      throw explain(failure);
    }
  }

  void connect() {
    Pipeline& pipeline = pipeline_.emplace(endpoint_, session_settings(settings_));
    lost_.reset();
    // A slow statement is waited for, but not a server that has been cut off.
    pipeline.wait_up_to(patience);
    const int on = 1;
    const auto limit = static_cast<int>(settings_.claim_timeout.count());
    ::setsockopt(pipeline.socket(), IPPROTO_TCP, TCP_USER_TIMEOUT, &limit, sizeof limit);
    for (const int option : {TCP_KEEPIDLE, TCP_KEEPINTVL})
      ::setsockopt(pipeline.socket(), IPPROTO_TCP, option, &on, sizeof on);
    read_clock(pipeline);
  }

  void read_clock(Pipeline& pipeline) {
    send(pipeline, "now", {});
    Pipeline::visit(pipeline.finish().get(), [&](const Row& row) { return clock_.set(row.integer(0)), true; });
  }

  /// Tells the server that this process is neither frozen nor cut off, also in the middle of a transaction.
  void beat(const std::stop_token& stop) {
    std::mutex mutex;
    std::condition_variable_any never;
    for (std::unique_lock lock(mutex);
         !never.wait_for(lock, stop, settings_.claim_timeout / 4, [&] { return stop.stop_requested(); });)
      quietly([&] { on_wire([&](Pipeline& pipeline) { read_clock(pipeline); }); });
  }

  void begin_writing() {
    for (const Duration end = clock_.steady() + patience;;) {
      try {
        write("begin", {});
        write("await_writing", std::array{Argument(space_)});
        return check_it_is_here();
      } catch (const Error&) {
        if (!waited_in_vain_ || clock_.steady() > end) throw;
      }
      changed("rollback");
      changed("end_stalled", settings_.claim_timeout.count(), space_);
    }
  }

  void check_it_is_here() {
    if (number("moved") != 0 && !receives_) throw has_moved(shown_);
  }

  /// The format is the schema's comment, which can be read before anything is known of its tables.
  void migrate(Pipeline& pipeline, bool may_create, bool* made) {
    constexpr std::string_view label = "settle ledger, format ";
    const std::string schema = sqlite::quote_name(settings_.schema);
    const auto scripts = migrations(dialect);
    const auto format = [&] {
      const auto row = pipeline.execute(
          "SELECT oid::int4, obj_description(oid, 'pg_namespace') FROM pg_namespace WHERE nspname = current_schema()");
      if (PQntuples(row.get()) == 0) return int64_t{0};
      space_ = parse_number<int64_t>(PQgetvalue(row.get(), 0, 0)).value_or(0);
      const std::string_view comment = PQgetvalue(row.get(), 0, 1);
      return comment.starts_with(label) ? parse_number<int64_t>(comment.substr(label.size())).value_or(0) : 0;
    };
    int64_t from = format();
    if (from == 0 && !may_create) {
      throw Error(Fault::usage, fmt::format("the ledger {} does not exist", shown_), if_missing);
    }
    if (from < std::ssize(scripts)) {
      pipeline.execute("BEGIN; SELECT pg_advisory_xact_lock(hashtext('settle migrates'), 0)");
      from = format();  // Another host may have gone first.
    }
    check_format(from, dialect, shown_);
    if (made != nullptr) *made = from == 0;
    if (from == 0 && space_ == 0) pipeline.execute("CREATE SCHEMA " + schema);
    if (from == 0 &&
        PQntuples(pipeline.execute("SELECT 1 FROM pg_tables WHERE schemaname = current_schema()").get()) > 0)
      throw Error(Fault::usage, fmt::format("the schema {} has another program's tables", settings_.schema),
                  "set `ledger_schema` to a new one");
    for (const std::string_view script : std::span(scripts).subspan(static_cast<size_t>(from)))
      pipeline.execute(fmt::format("{}; COMMENT ON SCHEMA {} IS '{}{}'", script, schema, label, ++from));
    pipeline.execute("COMMIT");
    if (space_ == 0) format();
  }

  PostgresLedger settings_;
  Secrets secrets_;
  std::string shown_;
  bool receives_;
  sql::Endpoint endpoint_;
  int64_t space_ = 0;
  DatabaseClock clock_;

  std::recursive_mutex turn_;  ///< Held for a whole transaction.
  std::mutex wire_;            ///< Held for one exchange.
  std::optional<Pipeline> pipeline_;
  std::optional<Failure> lost_;
  std::atomic<bool> transacting_ = false;
  std::atomic<bool> has_claims_ = false;
  std::atomic<bool> waited_in_vain_ = false;
  std::jthread heart_;
};

}  // namespace

std::unique_ptr<Store> postgres_store(const PostgresLedger& settings, IfAbsent if_absent, bool* made) {
  return std::make_unique<PostgresStore>(settings, if_absent, made);
}

}  // namespace settle
