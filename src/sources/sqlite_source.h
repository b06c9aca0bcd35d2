#pragma once

#include "config/definitions.h"
#include "sources/source.h"
#include "sql/sqlite.h"

namespace settle {

/// Desired state in a SQLite database.
class SqliteSource final : public Source {
 public:
  using Connect = std::function<sqlite::Database()>;

  /// Opens the connection's file read-only, afresh for each query.
  explicit SqliteSource(const Connection& connection);
  /// `shown` names the source in errors.
  SqliteSource(std::string shown, Connect connect) : shown_(std::move(shown)), connect_(std::move(connect)) {}

  std::string address() override;
  std::unique_ptr<Query> open(const Setting& desired, std::function<bool()> stop) override;

 private:
  const Connection* connection_ = nullptr;
  std::string shown_;
  Connect connect_;
};

}  // namespace settle
