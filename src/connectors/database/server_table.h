#pragma once

#include "connectors/database/target.h"

namespace settle {

/// A table of PostgreSQL or MySQL that a reconciler writes, and reads back for undo.
class ServerTable {
 public:
  /// Throws Error if there is no such table. The server must not be in a transaction.
  ServerTable(sql::Server& server, const Setting& table, std::vector<std::string> key);

  /// The table's name, quoted for SQL.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::vector<sql::Column>& columns() const { return columns_; }
  /// Reads the rows with these changes' keys, as `Target::read` describes.
  Target::Rows read(std::span<const Change> changes, bool lock);

  /// Further conditions for a DELETE, so that it cascades to no other row.
  [[nodiscard]] std::string unless_referred_to() const;

  [[nodiscard]] bool rolls_back() const { return rolls_back_; }

 private:
  bool is_innodb();
  void add_invisible();
  void choose_stored();
  std::vector<std::string> select(std::span<const Change> changes, bool lock);

  sql::Server& server_;
  std::vector<std::string> key_;
  std::string name_;
  bool rolls_back_ = true;
  std::vector<sql::Column> columns_;
  std::vector<sql::Column> stored_;  ///< Those that are not generated.
  Shape shape_;
  std::string select_;
};

/// Finds the column that is spelled exactly so, or else in another letter case. Null if there is none.
const sql::Column* column_for(const std::vector<sql::Column>& columns, const std::string& name);

}  // namespace settle
