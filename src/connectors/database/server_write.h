#pragma once

#include <deque>

#include "connectors/database/server_table.h"
#include "connectors/database/settings.h"
#include "model/request.h"

namespace settle {

/// One operation of a PostgreSQL or MySQL remote, compiled for one shape of record.
class ServerWrite {
 public:
  /// Throws Error if it does not fit the database or the shape. The server is in no transaction.
  /// `table` is null for a `statement`.
  ServerWrite(sql::Server& server, const Reconciler& reconciler, Op op, const Shape& shape, const ServerTable* table);

  /// How many statements may be tried for a change. Each is tried only if the one before it matched nothing.
  [[nodiscard]] size_t steps() const { return steps_.size(); }
  /// Gives the call of one statement for a change. Its values may point into `scratch`. Throws Unfit.
  sql::Server::Call call(size_t step, const Change& change, std::deque<std::string>& scratch);

 private:
  struct Parameter {
    bool supplied = false;
    size_t slot = 0;
    bool numeric_key = false;
    sql::Column::Kind kind = sql::Column::Kind::text;
  };
  struct Step {
    size_t statement = 0;
    std::vector<Parameter> parameters;
  };
  /// A statement being put together.
  struct Draft {
    std::vector<Parameter> parameters;
    std::vector<sql::Column::Kind> kinds;
  };

  void compile_statement(const Setting& statement, const Shape& shape);
  void compile_table(const SqlSend& send, Op op, const Shape& shape);
  void find_columns(const Setting& table, const Shape& shape);
  std::string parameter(Draft& draft, const sql::Column& column, bool is_key);
  /// Gives the condition on the key. With `exactly`, it excludes any other key that the column's collation takes for
  /// the same.
  std::string by_key(Draft& draft, bool exactly);
  void add_step(const std::string& text, Draft draft, const Setting& origin, std::string_view what);

  sql::Server& server_;
  const Reconciler& reconciler_;
  std::vector<Step> steps_;
  FieldReader fields_;
  const ServerTable* table_;
  std::vector<sql::Column> columns_;  ///< Those that the record has.
  std::vector<sql::Column> key_;
};

}  // namespace settle
