#include "connectors/registry.h"

#include "connectors/database/database.h"
#include "connectors/exec/exec.h"
#include "connectors/files/files.h"
#include "connectors/http/http.h"
#include "connectors/inbox/inbox.h"
#include "connectors/ledger_views/connector.h"
#include "connectors/mail/mail.h"
#include "connectors/pull/pull.h"

namespace settle {

const ConnectionKinds& connection_kinds() {
  // One line for each kind, in the order in which error messages list them.
  // clang-format off
  static const ConnectionKinds kinds{
      &sqlite_connector(),
      &postgres_connector(),
      &mysql_connector(),
      &files_connector(),
      &http_connector(),
      &smtp_connector(),
      &maildir_connector(),
      &exec_connector(),
      &pull_connector(),
      &inbox_connector(),
      &ledger_connector(),
  };
  // clang-format on
  return kinds;
}

}  // namespace settle
