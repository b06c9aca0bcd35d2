#pragma once

#include <algorithm>
#include <filesystem>
#include <memory>

#include "connectors/database/settings.h"
#include "model/request.h"
#include "sql/server.h"

namespace settle {

/// One connection to a database that a reconciler writes. A failure is a sql::Failure, whatever the engine.
class Target {
 public:
  /// `apply` could not write one of its changes.
  struct Rejection {
    size_t change;
    std::string why;
  };

  /// Whole rows of a table, less its generated columns.
  struct Rows {
    const Shape* shape = nullptr;
    std::vector<std::string> cells;  ///< For each change, those of the first row with its key; or nothing.
  };

  virtual ~Target() = default;
  /// Throws Error unless records of this shape fit.
  virtual void check(const Shape& shape) = 0;

  /// Compiles what these changes need before the transaction begins, because a failure would abort the transaction.
  virtual void compile(std::span<const Change> /*changes*/) {}
  virtual void begin() = 0;
  virtual void execute(const std::string& statement) = 0;
  /// Reads the rows with these changes' keys, which all go to one table. `lock` keeps others from those rows until the
  /// transaction ends. It may throw Unfit too.
  virtual Rows read(std::span<const Change> changes, bool lock) = 0;
  /// Whether giving `apply` many changes saves anything.
  [[nodiscard]] virtual bool takes_many() const { return false; }
  /// Sets the number of rows that each change matched. After a rejection they mean nothing.
  virtual std::optional<Rejection> apply(std::span<const Change> changes, std::vector<int64_t>& counts) = 0;
};

std::unique_ptr<Target> sqlite_target(const Reconciler& reconciler, const std::filesystem::path& file,
                                      Duration patience);
std::unique_ptr<Target> server_target(const Reconciler& reconciler, std::unique_ptr<sql::Server> server);

/// Appends a row's next cell, even for a value that no record could hold: that one comes back as a blob, or as text.
void append_stored(std::string& cells, const Value& value);

/// A table need not have columns for `_flagged`, `_filled` and `_usable_for`.
inline bool is_optional_column(std::string_view field) { return std::ranges::count(flag_fields, field) > 0; }
/// Why a column of numbers cannot take a key.
constexpr std::string_view key_would_change =
    "the table's key column holds numbers, and would not keep this key as it is; if it is a number, say so in `types`";

}  // namespace settle
