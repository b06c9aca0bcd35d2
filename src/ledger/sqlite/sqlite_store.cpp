#include "ledger/sqlite/sqlite_store.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sqlite3.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <numeric>

#include "base/files.h"

namespace settle {
namespace {

namespace fs = std::filesystem;
using sqlite::Database;

constexpr int64_t application_id = 0x5345544c;  // "SETL"
constexpr std::string_view dialect = "sqlite";
constexpr const char* connection_settings =
    "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY;"
    "PRAGMA cache_size = -8192; PRAGMA journal_size_limit = 67108864; PRAGMA secure_delete = OFF";

bool is_ledger(Database& database) { return database.query_integer("PRAGMA application_id") == application_id; }

flock lock_on(ReconcilerId id) { return {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = id, .l_len = 1}; }

/// The kernel drops the lock with the descriptor, so a dead run leaves nothing to clear.
struct FileLock final : LedgerLock {
  Descriptor file;
};

Error explain(const sqlite::Failure& failure, const std::string& shown) {
  using Kind = sqlite::Failure::Kind;
  if (failure.kind == Kind::busy) {
    return {Fault::unavailable, fmt::format("the ledger {} stayed locked by another program for too long", shown),
            "end any open transaction on it"};
  }
  if (failure.kind == Kind::storage) {
    return {Fault::unavailable, fmt::format("the ledger {} cannot be used: {}", shown, failure.what()),
            "check the disk's free space and the permissions of the ledger and its folder"};
  }
  if (failure.kind == Kind::damaged)
    return {Fault::usage, fmt::format("the ledger {} is damaged: {}", shown, failure.what()),
            "restore it from a backup"};
  return Store::refusal(shown, failure.what());
}

/// Returns whether there was none.
bool create(const fs::path& path, const std::string& shown, Duration patience) {
  std::error_code shows_when_opening;
  fs::create_directories(path.parent_path(), shows_when_opening);
  // It holds every record and reply. SQLite gives its log the same mode.
  static_cast<void>(Descriptor(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)));
  Database database(path, Database::Access::create, patience);
  if (is_ledger(database)) return false;
  if (database.query_integer("SELECT count(*) FROM sqlite_schema") > 0 && !is_ledger(database))
    throw Error(Fault::usage, fmt::format("{} is another program's database", shown),
                "set `ledger` in settle.toml to a new file");
  database.execute("PRAGMA page_size = 16384; PRAGMA journal_mode = WAL");
  return true;
}

Database connect(const fs::path& path, const std::string& shown, bool may_be_blank, Duration patience) {
  constexpr std::string_view hint = Store::if_missing;
  if (std::error_code failure; !fs::exists(path, failure) && !failure)
    throw Error(Fault::usage, fmt::format("the ledger {} does not exist", shown), hint);
  Database database(path, Database::Access::write, patience);
  if (!may_be_blank && !is_ledger(database))
    throw Error(Fault::usage, fmt::format("{} is not a settle ledger", shown), hint);
  database.execute(connection_settings);
  return database;
}

class SqliteStore final : public Store {
 public:
  /// Closing any descriptor on the database would drop SQLite's own locks, so ours are on a file apart.
  SqliteStore(Database database, std::string shown, fs::path lock_path, bool receives, Duration patience)
      : database_(std::move(database)),
        shown_(std::move(shown)),
        lock_path_(std::move(lock_path)),
        receives_(receives),
        patience_(patience) {
    migrate();
    // A copy made with VACUUM INTO has lost the mode.
    if (!lock_path_.empty()) database_.execute("PRAGMA journal_mode = WAL");
    check_it_is_here();
  }

  void transact(bool writes, const std::function<void()>& work) override {
    use([&] {
      if (transacting_) return work();
      writes ? begin_writing() : database_.execute("BEGIN");
      transacting_ = true;
      try {
        if (writes) check_it_is_here();
        work();
        database_.execute("COMMIT");
      } catch (...) {
        database_.roll_back();
        transacting_ = false;
        throw;
      }
      transacting_ = false;
    });
  }

  int64_t query(std::string_view name, Arguments arguments, const Visit& visit) override {
    return use([&] {
      auto& [statement, width] = statements_[name];
      if (!statement) width = (statement = database_.prepare(statement_text(dialect, name))).columns().size();
      statement.reset();
      for (int index = 0; const Argument& argument : arguments)
        argument.rows != nullptr ? statement.bind(++index, *argument.rows) : statement.bind(++index, argument.value);
      return visit ? step_through(statement, width, visit) : statement.run();
    });
  }

  std::unique_ptr<LedgerLock> try_lock(ReconcilerId id, Right right) override {
    auto lock = std::make_unique<FileLock>();
    // Whoever may send may also scan, and nobody else can reach a scratch ledger.
    if (right == Right::scan || lock_path_.empty()) return lock;
    lock->file = Descriptor(::open(lock_path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
    flock range = lock_on(id);
    if (lock->file && ::fcntl(lock->file.get(), F_OFD_SETLK, &range) == 0) return lock;
    if (lock->file && (errno == EAGAIN || errno == EACCES)) return nullptr;
    throw Error(Fault::unavailable, fmt::format("cannot lock {}.lock: {}", shown_, system_message()));
  }

  bool is_locked(ReconcilerId id) override {
    const Descriptor file(::open(lock_path_.c_str(), O_RDONLY | O_CLOEXEC));
    flock range = lock_on(id);
    return file && ::fcntl(file.get(), F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
  }

  void back_up(const fs::path& file) override {
    const std::scoped_lock lock(mutex_);
    for (const char* ending : {"-wal", "-shm", "-journal"}) {
      if (file.string().ends_with(ending)) throw Error({file}, "SQLite deletes files with such a name", "name another");
    }
    // An old log beside it would be played into the copy.
    for (const std::string& name : {file.string(), file.string() + "-wal"}) {
      if (std::error_code ignored; fs::exists(fs::symlink_status(name, ignored)))
        throw Error({name}, "exists, and a backup overwrites nothing", "name a new file");
    }
    const std::string draft = fmt::format("{}.{}", fs::absolute(file).string(), ::getpid());
    const Descriptor made(::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    try {
      if (!made) throw std::runtime_error(system_message());
      database_.prepare("VACUUM INTO ?").with(draft).run();
      if (::fsync(made.get()) != 0 || ::link(draft.c_str(), file.c_str()) != 0)
        throw std::runtime_error(system_message());
      ::unlink(draft.c_str());
      sync_folder(fs::absolute(file).parent_path());
    } catch (const std::runtime_error& failure) {
      if (made) ::unlink(draft.c_str());
      throw Error({file}, fmt::format("the backup was not made: {}", failure.what()));
    }
  }

  void read_table(const std::string& table, const std::string& where, const Visit& visit) override {
    sqlite::Statement rows = database_.prepare(fmt::format("SELECT * FROM {} WHERE {}", table, where));
    step_through(rows, rows.columns().size(), visit);
  }

  void add_to_table(const std::string& table, const Rows& rows) override {
    std::vector<size_t> columns(database_.prepare("SELECT * FROM " + table).columns().size());
    std::iota(columns.begin(), columns.end(), 0);
    database_
        .prepare(fmt::format("INSERT OR FAIL INTO {} SELECT c{} FROM settle_rows(?)", table, fmt::join(columns, ", c")))
        .with(rows)
        .run();
  }

  void empty_table(const std::string& table) override { database_.execute("DELETE FROM " + table); }

 private:
  /// Runs `work` with the connection to itself, and turns SQLite's failures into Errors.
  template <class Work>
  std::invoke_result_t<Work> use(const Work& work) {
    const std::scoped_lock lock(mutex_);
    try {
      return work();
    } catch (const sqlite::Failure& failure) {
      throw explain(failure, shown_);
    }
  }

  static int64_t step_through(sqlite::Statement& statement, size_t width, const Visit& visit) {
    std::array<Value, Rows::max_columns> values;
    const std::unique_ptr<sqlite::Statement, void (*)(sqlite::Statement*)> reset(
        &statement, [](sqlite::Statement* own) { own->reset(); });
    while (statement.step()) {
      for (size_t column = 0; column < width; ++column) values[column] = statement.value(static_cast<int>(column));
      if (!visit({{values.data(), width}})) break;
    }
    return 0;
  }

  void migrate() {
    const auto scripts = migrations(dialect);
    const auto format = [&] { return database_.query_integer("PRAGMA user_version"); };
    check_format(format(), dialect, shown_);
    while (format() < std::ssize(scripts)) {
      database_.execute("BEGIN IMMEDIATE");
      // Another process may have taken this step while we waited for the lock.
      if (const int64_t from = format(); from < std::ssize(scripts)) {
        database_.execute(std::string(scripts.at(static_cast<size_t>(from))));
        database_.execute(
            fmt::format("PRAGMA user_version = {}; PRAGMA application_id = {}", from + 1, application_id));
      }
      database_.execute("COMMIT");
    }
  }

  void check_it_is_here() {
    if (int gone = 0;
        sqlite3_file_control(database_.handle(), "main", SQLITE_FCNTL_HAS_MOVED, &gone) == SQLITE_OK && gone != 0)
      throw Error(Fault::unavailable, fmt::format("the ledger {} was removed or replaced while in use", shown_),
                  "start this again");
    if (!receives_ && number("moved") != 0) throw has_moved(shown_);
  }

  /// SQLite's waiters only look now and then, so one busy writer could keep another out for good. Whoever waits holds a
  /// turnstile, which the other must pass before its next transaction. It is only for fairness, and so may fail.
  void begin_writing() {
    if (!turnstile_ && !lock_path_.empty())
      turnstile_ = Descriptor(::open(lock_path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
    const auto set = [&](short type) {
      flock range = lock_on(0);
      range.l_type = type;
      return ::fcntl(turnstile_.get(), F_OFD_SETLK, &range) == 0 || errno != EAGAIN;
    };
    for (Duration waited{}; !set(F_WRLCK) && waited < std::min<Duration>(patience_, 1s); waited += 1ms)
      system_clock().sleep(1ms);
    try {
      database_.execute("BEGIN IMMEDIATE");
    } catch (...) {
      set(F_UNLCK);
      throw;
    }
    set(F_UNLCK);
  }

  Database database_;
  std::string shown_;
  fs::path lock_path_;
  bool receives_;
  Duration patience_;
  std::recursive_mutex mutex_;
  Descriptor turnstile_;
  std::map<std::string_view, std::pair<sqlite::Statement, size_t>> statements_;  ///< Each with its number of columns.
  bool transacting_ = false;
};

}  // namespace

std::unique_ptr<Store> sqlite_store(const fs::path& path, const std::string& shown, IfAbsent if_absent, bool* made,
                                    Duration patience) {
  try {
    const bool is_new = if_absent != IfAbsent::fail && create(path, shown, patience);
    if (made != nullptr) *made = is_new;
    Database database = connect(path, shown, is_new, patience);
    return std::make_unique<SqliteStore>(std::move(database), shown, fs::canonical(path) += ".lock",
                                         if_absent == IfAbsent::replace, patience);
  } catch (const sqlite::Failure& failure) {
    throw explain(failure, shown);
  }
}

std::unique_ptr<Store> scratch_store() {
  return std::make_unique<SqliteStore>(Database::scratch(), "in memory", "", false, 0s);
}

}  // namespace settle
