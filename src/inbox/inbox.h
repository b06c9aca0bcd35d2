#pragma once

#include "config/connection.h"
#include "interfaces/source.h"
#include "ledger/ledger.h"

namespace settle {

/// A connection that clients upload to. Its records follow from the stored bodies and its settings alone.
class Inbox {
 public:
  Inbox(Ledger& ledger, const Connection& connection);

  /// Stores a body without reading it, unless its client has used its idempotency key before. Gives the upload
  /// that stands for it, whose digest may then differ. Call it within a transaction.
  Upload store(Upload upload, std::string_view body);
  /// Reads every body that has not been read; or after an edit of the settings, all of them again.
  void catch_up();
  /// Runs `work` on records that have caught up. Unless `may_write`, the ledger is left as it was.
  void look(bool may_write, const std::function<void()>& work);

 private:
  [[nodiscard]] bool is_behind() const;

  Ledger& ledger_;
  const Connection& connection_;
  std::string reading_;
};

/// Its one table, `inbox`.
std::unique_ptr<Source> inbox_source(Ledger& ledger, const Connection& connection, bool may_write);

}  // namespace settle
