#pragma once

#include <cstring>
#include <deque>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/error.h"
#include "config/connection.h"
#include "model/request.h"
#include "model/value.h"

namespace settle {

/// Some rows of a query. The batch owns their text.
class RowBatch {
 public:
  void reset(size_t width);
  /// Adds the next value, row after row.
  void add(const Value& value) {
    // Field by field: copying a Value whole, just after it was written in parts, stalls the processor.
    Value& own = values_.emplace_back();
    own.type = value.type;
    std::memcpy(&own.integer, &value.integer, sizeof own.integer);
    if (value.text.data() != nullptr) own.text = keep(value.text);
  }
  [[nodiscard]] bool full() const;
  [[nodiscard]] size_t size() const { return values_.size() / width_; }
  [[nodiscard]] std::span<const Value> operator[](size_t row) const { return {values_.data() + row * width_, width_}; }

 private:
  std::string_view keep(std::string_view text) {
    if (text.size() > text_.size() - used_) return overflow_.emplace_back(text);
    char* copy = text_.data() + used_;
    used_ += text.copy(copy, text.size());
    return {copy, text.size()};
  }

  size_t width_ = 1;
  size_t used_ = 0;
  std::vector<Value> values_;
  std::string text_;                  ///< Its size is fixed, so that views into it stay valid.
  std::deque<std::string> overflow_;  ///< Holds the text that did not fit in `text_`.
};

/// Refills a batch with the next rows, and returns whether more may follow. It may be called from another thread.
/// A failure is an Error, and the rows that were given before it do not make a whole read.
using RowStream = std::function<bool(RowBatch&)>;

/// The values of a record's key columns, as plain text.
using KeyValues = std::vector<std::string>;

/// Where a scan's read begins.
struct ReadStart {
  /// What the last whole read gave, or empty. Only the source knows what it means: the ledger just stores it.
  std::string cursor;
  /// Stands for whatever records depend on besides their rows. A cursor is void under any other basis than its own.
  Digest basis = 0;
  Time began;  ///< When the scan began, which is before its snapshot was taken.
};

/// A read that leads from one cursor to the next. The scan takes every row of `rows` and shows each to `observe`.
class TrackedRead {
 public:
  struct End {
    std::string cursor;   ///< Where the next read may begin.
    std::string warning;  ///< Why that cursor will not spare a full read, if a person can do something about it.
  };

  virtual ~TrackedRead() = default;

  /// Notes a row, and returns whether a read of the changes since the cursor would have passed over it.
  virtual bool observe(std::span<const Value> row) = 0;
  /// True once the rows have shown that a read of changes cannot be trusted, so that the scan must start again in full.
  [[nodiscard]] virtual bool needs_full_read() const = 0;
  /// Gives the next cursor. Call it only after a whole read. The snapshot may have been closed by then.
  virtual End finish(Time now) = 0;

  RowStream rows;
  /// Keys that may have changed, from a source that names keys and not rows, such as a database's log. The scan reads
  /// them with `Snapshot::with_keys`.
  std::vector<KeyValues> keys;
};

/// A compiled query, on one unchanging view of its source. The view lasts as long as this object does.
class Snapshot {
 public:
  /// What is known of the query's result before any row is read.
  struct Facts {
    std::vector<std::string> columns;
    /// For each column, the type that its values must still be converted to, if any.
    std::vector<std::optional<ColumnType>> types;
    /// The query takes all the columns of a list that has no rows, so there is no telling which columns those are.
    bool shapeless = false;

    [[nodiscard]] std::optional<ColumnType> type(size_t column) const {
      return column < types.size() ? types[column] : std::nullopt;
    }
  };

  virtual ~Snapshot() = default;

  /// Gives every row, for a caller that keeps no cursor.
  virtual RowStream all() = 0;
  /// Gives the rows whose `columns` hold one of `keys`. It may give other rows too.
  virtual RowStream with_keys(std::vector<size_t> columns, std::vector<KeyValues> keys) = 0;
  /// Gives every row, and then the next cursor.
  virtual std::unique_ptr<TrackedRead> read_all(const ReadStart& start) = 0;
  /// Gives at least what has changed since the cursor, and then the next cursor. Null if only a full read will do.
  virtual std::unique_ptr<TrackedRead> read_changes(const ReadStart& start) = 0;
  /// Gives "TABLE (COLUMN)" if an index there would spare `read_changes` from reading every row, and else nothing.
  virtual std::string missing_index() = 0;

  Facts facts;
};

/// Keeps the requests that a source makes within its connection's `rate` and its server's Retry-After.
class PagePace {
 public:
  /// Waits until the request may leave. Throws Error if it may not leave during this run.
  virtual void leave(Request& request) = 0;
  /// Notes when the reply came, and any pause that it asked for.
  virtual void note(const Request& answered) = 0;

 protected:
  virtual ~PagePace() = default;
};

/// A query, with the settings that bear on how it is read.
struct QuerySpec {
  Setting sql;
  std::string what;                ///< The name of the query's setting, for errors.
  std::string stand_in;            ///< The name of the fixture that may stand for the query's result.
  std::vector<std::string> names;  ///< The columns that other settings name.
  ColumnTypes types;
  std::vector<std::string> keys;  ///< Those of `names` that identify a record or its parent.
  std::string watermark;          ///< The column that grows when a row changes, or empty.
  Duration overlap{};             ///< How long after its watermark's time a row may still be committed.

  // The caller that opens the query fills in the rest.
  std::string reconciler;                             ///< The name of the reconciler that reads.
  std::function<bool()> stop = [] { return false; };  ///< A read fails soon after this becomes true.
  PagePace* pace = nullptr;
};

/// A connection from which rows are read. settle never changes those rows.
class Source {
 public:
  virtual ~Source() = default;
  /// Gives text that differs between any two sources. It may hold a secret, so only its digest is stored.
  virtual std::string address() = 0;
  /// Compiles a query and takes its snapshot, which must not outlive the source. Throws Error.
  virtual std::unique_ptr<Snapshot> open(const QuerySpec& spec) = 0;
  /// Says that the ledger has durably stored this cursor for the query that was opened, with all that was read before
  /// it. A source that keeps a log may now let go of that part. An empty cursor lets go of nothing.
  virtual void committed(const std::string& /*cursor*/) {}
};

}  // namespace settle
