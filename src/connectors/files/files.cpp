#include "connectors/files/files.h"

#include "config/setting_readers.h"
#include "connectors/common/table_files/table_files_source.h"

namespace settle {
namespace {

struct FilesSettings {
  std::vector<FileTable> tables;
};

class FilesConnector final : public Connector {
 public:
  FilesConnector() : Connector({"files"}) {}

  void read(Connection& connection, const TomlTable& parent) const override {
    const TomlTable tables = parent.table("files");
    FilesSettings files;
    for (const std::string& name : tables.keys()) {
      if (!tables.is_table(name)) {
        files.tables.push_back({{name}, read_secret(tables, name, "orders.csv")});
        continue;
      }
      const TomlTable table = tables.table(name);
      table.allow({"path", "sheet", "encoding", "types", "date_order"});
      files.tables.push_back({read_table(name, table), read_secret(table, "path", "orders.csv"),
                              table.text("sheet").value_or(Setting{}), table.text("encoding").value_or(Setting{})});
    }
    if (files.tables.empty())
      parent.fail("files", "names no file", R"(write, for example, files = { orders = "orders.csv" })");
    connection.settings = std::move(files);
    connection.traits.readable = true;
  }

  [[nodiscard]] std::unique_ptr<Source> source(const Environment& /*env*/, const Connection& connection,
                                               const SourceOptions& /*options*/) const override {
    return table_files_source(connection.name, connection.folder, connection.settings_as<FilesSettings>().tables);
  }

  [[nodiscard]] FixtureStyle fixture_style(const Connection& connection) const override {
    const auto& tables = connection.settings_as<FilesSettings>().tables;
    return {.tables = {tables.begin(), tables.end()}};
  }
};

}  // namespace

const Connector& files_connector() {
  static const FilesConnector connector;
  return connector;
}

}  // namespace settle
