#include "connectors/connector.h"

namespace settle {
namespace {

std::nullptr_t lacking() {
  require(false, "a connector is asked only for what its connection's traits promise");
  return nullptr;
}

}  // namespace

std::unique_ptr<Source> Connector::source(const Environment& /*env*/, const Connection& /*connection*/,
                                          const SourceOptions& /*options*/) const {
  return lacking();
}

std::unique_ptr<Remote> Connector::remote(const Reconciler& /*reconciler*/, Transport* /*shared*/,
                                          Clock& /*clock*/) const {
  return lacking();
}

std::unique_ptr<Remote> Connector::stand_in(const Reconciler& /*reconciler*/, StandIns& /*stand_ins*/) const {
  return lacking();
}

std::unique_ptr<PageWriter> Connector::page_writer(const Reconciler& /*reconciler*/) const { return lacking(); }

std::unique_ptr<Inbox> Connector::inbox(Ledger& /*ledger*/, const Connection& /*connection*/) const {
  return lacking();
}

const Connector& connector_of(const Connection& connection) { return dynamic_cast<const Connector&>(*connection.kind); }

}  // namespace settle
