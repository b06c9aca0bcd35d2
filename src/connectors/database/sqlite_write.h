#pragma once

#include <memory>

#include "connectors/database/settings.h"
#include "model/request.h"
#include "sql/sqlite.h"

namespace settle {

/// One operation of a SQL remote, compiled for one shape of record.
class SqliteWrite {
 public:
  /// Throws Error if it does not fit the database or the shape.
  static std::unique_ptr<SqliteWrite> compile(sqlite::Database& database, const Reconciler& reconciler, Op op,
                                              const Shape& shape);

  virtual ~SqliteWrite() = default;
  /// Returns the number of rows matched.
  virtual int64_t apply(const Change& change) = 0;
  /// For a `table`: the cells of the first row that `apply` would match, if any, and the table's shape.
  virtual std::string read(const Record& /*record*/, const Shape*& /*shape*/) { return {}; }
};

}  // namespace settle
