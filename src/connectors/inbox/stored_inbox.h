#pragma once

#include "config/connection.h"
#include "connectors/inbox/settings.h"
#include "connectors/serving.h"
#include "interfaces/source.h"
#include "ledger/ledger.h"

namespace settle {

/// An inbox whose uploads and records are kept in the ledger.
class StoredInbox final : public Inbox {
 public:
  StoredInbox(Ledger& ledger, const Connection& connection);

  [[nodiscard]] const std::vector<std::string>& key() const override {
    return connection_.settings_as<InboxSettings>().key;
  }
  Upload store(Write& write, Upload upload, std::string_view body) override;
  void catch_up(Write& write) override;
  void look(bool may_write, const std::function<void()>& work) override;

 private:
  [[nodiscard]] bool is_behind() const;
  /// Reads new uploads by the settings that the inbox had before, so that pruning knows which uploads those need.
  /// Runs do this, and the server does not, so that an edit never makes uploading slower.
  void catch_up_former_readings();

  Ledger& ledger_;
  const Connection& connection_;
  std::string reading_;  ///< The settings by which uploads are read, as the ledger stores them.
};

/// Makes a source whose one table, `inbox`, has the latest record of each key.
std::unique_ptr<Source> inbox_source(Ledger& ledger, const Connection& connection, bool may_write);

}  // namespace settle
