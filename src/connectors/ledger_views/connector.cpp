#include "connectors/ledger_views/connector.h"

#include "connectors/ledger_views/ledger_views.h"

namespace settle {
namespace {

class LedgerConnector final : public Connector {
 public:
  LedgerConnector() : Connector(Names{}) {}

  [[nodiscard]] std::optional<Connection> built_in() const override {
    return Connection{.name = "ledger", .kind = this, .traits = {.readable = true, .reads_ledger = true}};
  }

  [[nodiscard]] std::unique_ptr<Source> source(const Environment& env, const Connection& /*connection*/,
                                               const SourceOptions& /*options*/) const override {
    return ledger_source(env);
  }
};

}  // namespace

const Connector& ledger_connector() {
  static const LedgerConnector connector;
  return connector;
}

}  // namespace settle
