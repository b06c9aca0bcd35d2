#pragma once

#include "config/definitions.h"

namespace settle {

struct SqliteSettings {
  Setting path;
};

/// The settings of a PostgreSQL or MySQL connection.
struct ServerSettings {
  Setting url;
  bool is_mysql = false;
};

/// How one operation writes to a database. It has either a `table` or a `statement`.
struct SqlSend final : Send {
  SqlSend() { batch = 1000; }
  void read(const TomlTable& given) override;
  void make_way_for(const TomlTable& overrides, const Reconciler& reconciler) override;

  Setting table;
  Setting statement;
  Setting ack;
  bool insert = true;
  bool undo = true;

  // No setting gives these two. They are for the writes that an undo makes.
  bool update = true;
  bool restores = false;  ///< Values are the table's own, and a row to which others refer is not deleted.
};

}  // namespace settle
