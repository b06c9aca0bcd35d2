#include "connectors/inbox/inbox.h"

#include <fmt/format.h>

#include "config/setting_readers.h"
#include "connectors/inbox/stored_inbox.h"

namespace settle {
namespace {

class InboxConnector final : public Connector {
 public:
  InboxConnector() : Connector({"inbox", {"key", "records", "version", "process"}}) {}

  void read(Connection& connection, const TomlTable& table) const override {
    if (!table.boolean("inbox").value()) table.fail("inbox", "can only be true");
    InboxSettings inbox{.records = table.has("records") ? table.required("records", "$.items") : Setting{"$"},
                        .version = table.text("version").value_or(Setting{}).text,
                        .process = table.boolean("process").value_or(false)};
    for (const Setting& column : read_key(table)) {
      if (Shape({"record", "client", "received_at"}).find(column.text))
        table.fail("key", fmt::format("cannot name '{}', which is a column of the table `inbox`", column.text));
      inbox.key.push_back(column.text);
    }
    connection.traits = {.readable = true, .takes_uploads = true};
    if (!inbox.process)
      connection.traits.switched_off = fmt::format("until the inbox '{}' has process = true", connection.name);
    connection.settings = std::move(inbox);
  }

  [[nodiscard]] std::unique_ptr<Source> source(const Environment& env, const Connection& connection,
                                               const SourceOptions& options) const override {
    return inbox_source(env.ledger, connection, options.may_write);
  }

  [[nodiscard]] std::unique_ptr<Inbox> inbox(Ledger& ledger, const Connection& connection) const override {
    return std::make_unique<StoredInbox>(ledger, connection);
  }
};

}  // namespace

const Connector& inbox_connector() {
  static const InboxConnector connector;
  return connector;
}

}  // namespace settle
