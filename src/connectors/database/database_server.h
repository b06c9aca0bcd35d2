#pragma once

#include "connectors/database/settings.h"
#include "sql/server.h"

namespace settle {

/// A `postgres` or `mysql` connection, with its secrets read.
class DatabaseServer {
 public:
  /// Throws Error.
  DatabaseServer(const Connection& connection, Secrets& secrets);

  /// Where the database is, without the password.
  [[nodiscard]] const std::string& address() const { return address_; }
  /// Throws sql::Failure.
  [[nodiscard]] std::unique_ptr<sql::Server> connect(Duration timeout, std::function<bool()> stop = {}) const;

 private:
  sql::Endpoint endpoint_;
  std::string address_;
};

}  // namespace settle
