#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/time.h"
#include "model/value.h"

struct sqlite3;
struct sqlite3_stmt;

namespace settle::sqlite {

/// SQLite's own account of a failure. Whoever knows what the database is for turns it into an Error.
class Failure : public std::runtime_error {
 public:
  enum class Kind {
    statement,   ///< The SQL is wrong, or raised an error.
    constraint,  ///< The data was not acceptable.
    busy,
    damaged,  ///< Corrupt, or not a database.
    storage,  ///< The file, the disk or memory.
  };

  explicit Failure(sqlite3* connection);
  Kind kind = Kind::storage;
  int offset = -1;  ///< Where in the SQL, if SQLite says.
};

/// Many rows for one statement, which reads them as the table `settle_rows(:name)` with columns c0, c1, ….
/// One statement over a thousand rows is several times as fast as a thousand statements.
struct Rows {
  static constexpr size_t max_columns = 28;
  size_t count = 0;
  /// Sets a row's values, whose text must stay valid until the statement is done.
  std::function<void(size_t row, std::span<Value, max_columns> values)> fill;
};

class Statement {
 public:
  Statement() = default;
  explicit Statement(sqlite3_stmt* handle) : handle_(handle) {}

  /// Parameters count from 1. Text is not copied, and must outlive the statement's run.
  void bind(int index, const Value& value);
  void bind(int index, const Rows& rows);
  void bind(int index, int64_t number) { bind(index, Value::of_integer(number)); }
  void bind(int index, std::string_view text) { bind(index, Value::of_text(text)); }

  /// Starts again with these parameters, in the order of their first use.
  template <class... Arguments>
  Statement& with(const Arguments&... arguments) {
    reset();
    [[maybe_unused]] int index = 0;
    (bind(++index, arguments), ...);
    return *this;
  }

  /// Moves to the next row. After the last, or a failure, the statement is reset.
  bool step();
  /// Steps to the end, and gives the number of rows that the statement itself changed.
  int64_t run();
  void reset();

  /// Valid until the next step.
  [[nodiscard]] Value value(int column) const;
  [[nodiscard]] int64_t integer(int column) const;
  [[nodiscard]] std::string_view text(int column) const { return value(column).text; }

  /// Whether one of SQLite's JSON functions made it.
  [[nodiscard]] bool is_json(int column) const;

  [[nodiscard]] std::vector<std::string> columns() const;
  /// The table and the column that a result is taken from as it is. Empty if it is computed.
  [[nodiscard]] std::pair<std::string, std::string> origin(int column) const;
  /// With their sign, as in ":total" and "@status". An unnamed one is "?".
  [[nodiscard]] std::vector<std::string> parameters() const;
  [[nodiscard]] bool reads_only() const;
  explicit operator bool() const { return handle_ != nullptr; }

 private:
  struct Finalize {
    void operator()(sqlite3_stmt* handle) const;
  };
  std::unique_ptr<sqlite3_stmt, Finalize> handle_;
};

/// A connection, for one thread at a time. Double quotes never make a string in its queries.
class Database {
 public:
  enum class Access { read, write, create };

  /// Only `create` makes a file. `patience` is how long to wait for another's lock.
  Database(const std::filesystem::path& path, Access access, Duration patience);
  /// An empty one in memory, which moves to a nameless file in $TMPDIR if it grows.
  static Database scratch();

  /// The first statement of `sql`, whose length goes to `consumed`. Empty if there is none.
  Statement prepare(std::string_view sql, size_t* consumed = nullptr);
  void execute(const std::string& script);
  /// The first column of the first row, or 0.
  int64_t query_integer(std::string_view sql);

  /// Adds a function of `arity` arguments. Its result is copied, and an exception becomes an SQL error.
  void define(const char* name, int arity, std::function<Value(std::span<const Value>)> function);
  /// Long statements, and waits for a lock, fail as soon as `stop` is true.
  void interrupt_when(std::function<bool()> stop);

  [[nodiscard]] bool in_transaction() const;
  /// Ends any transaction, whatever state it is in.
  void roll_back() noexcept;
  [[nodiscard]] sqlite3* handle() const { return handle_.get(); }

 private:
  struct Close {
    void operator()(sqlite3* handle) const;
  };
  struct Waiting {
    std::function<bool()> stop;
    Duration patience;
  };
  std::unique_ptr<Waiting> waiting_;
  std::unique_ptr<sqlite3, Close> handle_;
};

/// While it lives, 'now' in every database that is opened is this clock's.
class ClockInSql {
 public:
  explicit ClockInSql(Clock& clock);
  ClockInSql(const ClockInSql&) = delete;
  ClockInSql& operator=(const ClockInSql&) = delete;
  ~ClockInSql();
};

std::string quote_name(std::string_view name);

}  // namespace settle::sqlite
