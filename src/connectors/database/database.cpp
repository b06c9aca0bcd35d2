#include "connectors/database/database.h"

#include "config/setting_readers.h"
#include "connectors/database/settings.h"
#include "connectors/database/sql_remote.h"

namespace settle {
namespace {

/// What all kinds of database have in common, which is how they are written to.
class DatabaseConnector : public Connector {
 public:
  DatabaseConnector(std::string key, std::vector<std::string> settings)
      : Connector({std::move(key),
                   std::move(settings),
                   {"table", "statement", "insert", "undo", "ack", "batch", "in_doubt"}}) {}

  void read_sends(Reconciler& reconciler, const TomlTable& top) const override {
    read_operations(reconciler, top, names.send, [] { return std::make_shared<SqlSend>(); });
    for (const Op op : reconciler.ops()) {
      const auto& send = reconciler.send_as<SqlSend>(op);
      if (send.table.empty() == send.statement.empty())
        throw Error(send.place, "a SQL remote takes exactly one of `table` and `statement`");
    }
    require_delete(reconciler, top,
                   top.table("delete").has("statement") || !reconciler.send_as<SqlSend>(Op::remove).table.empty(),
                   R"([delete] with, for example, statement = "DELETE FROM orders WHERE id = :id")");
  }

  [[nodiscard]] std::unique_ptr<Remote> remote(const Reconciler& reconciler, Transport* /*shared*/,
                                               Clock& /*clock*/) const override {
    return sql_remote(reconciler);
  }

  [[nodiscard]] std::unique_ptr<Remote> stand_in(const Reconciler& reconciler, StandIns& stand_ins) const override {
    return sql_remote(reconciler, stand_ins.database(reconciler));
  }
};

class SqliteConnector final : public DatabaseConnector {
 public:
  SqliteConnector() : DatabaseConnector("sqlite", {}) {}

  void read(Connection& connection, const TomlTable& table) const override {
    connection.settings = SqliteSettings{read_secret(table, "sqlite", "shop.db")};
    connection.traits = {.readable = true, .writable = true, .one_at_a_time = true};
  }

  [[nodiscard]] std::unique_ptr<Source> source(const Environment& /*env*/, const Connection& connection,
                                               const SourceOptions& /*options*/) const override {
    return sqlite_source(connection);
  }

  [[nodiscard]] FixtureStyle fixture_style(const Connection& /*connection*/) const override {
    return {.keeps_json_types = false};
  }
};

class ServerConnector final : public DatabaseConnector {
 public:
  using DatabaseConnector::DatabaseConnector;

  void read(Connection& connection, const TomlTable& table) const override {
    const bool mysql = table.has("mysql");
    connection.traits = {.readable = true, .writable = true, .distant = true};
    connection.settings =
        ServerSettings{mysql ? read_secret(table, "mysql", "mysql://settle:${PASSWORD}@db/shop")
                             : read_secret(table, "postgres", "postgresql://settle:${PASSWORD}@db/shop"),
                       mysql};
  }

  [[nodiscard]] std::unique_ptr<Source> source(const Environment& /*env*/, const Connection& connection,
                                               const SourceOptions& /*options*/) const override {
    return server_source(connection);
  }
};

}  // namespace

void SqlSend::read(const TomlTable& given) {
  given.override_text("ack", ack);
  given.override_text("table", table);
  given.override_text("statement", statement);
  insert = given.boolean("insert").value_or(insert);
  undo = given.boolean("undo").value_or(undo);
  sends_remote_id = lower(statement.text).find("@remote_id") != std::string::npos;
}

void SqlSend::make_way_for(const TomlTable& overrides, const Reconciler& /*reconciler*/) {
  if (overrides.has("table") || overrides.has("statement")) table = statement = {};
}

const Connector& sqlite_connector() {
  static const SqliteConnector connector;
  return connector;
}

const Connector& postgres_connector() {
  static const ServerConnector connector("postgres", {});
  return connector;
}

const Connector& mysql_connector() {
  static const ServerConnector connector("mysql", {"tls"});
  return connector;
}

}  // namespace settle
