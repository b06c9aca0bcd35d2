#include <fmt/format.h>

#include "base/secrets.h"
#include "connectors/common/sqlite_snapshot.h"
#include "connectors/database/database.h"
#include "connectors/database/settings.h"

namespace settle {
namespace {

class SqliteSource final : public Source {
 public:
  explicit SqliteSource(const Connection& connection)
      : connection_(connection), path_(connection.settings_as<SqliteSettings>().path) {}

  std::string address() override { return Secrets(connection_.folder).resolve(path_); }

  std::unique_ptr<Snapshot> open(const QuerySpec& spec) override {
    const std::string shown = fmt::format("the source '{}' ({})", connection_.name, path_.text);
    try {
      return sqlite_snapshot({connection_.folder / address(), sqlite::Database::Access::read, connection_.timeout},
                             shown, spec);
    } catch (const sqlite::Failure& failure) {
      throw cannot_read(shown, failure.what());
    }
  }

 private:
  const Connection& connection_;
  const Setting& path_;
};

}  // namespace

std::unique_ptr<Source> sqlite_source(const Connection& connection) {
  return std::make_unique<SqliteSource>(connection);
}

}  // namespace settle
