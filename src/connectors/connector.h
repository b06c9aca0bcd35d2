#pragma once

#include <span>

#include "config/connection_kind.h"
#include "connectors/common/auth/token_store.h"
#include "connectors/serving.h"
#include "connectors/stand_ins.h"
#include "interfaces/environment.h"

namespace settle {

/// What a command lends to the sources that it opens.
struct SourceOptions {
  TokenStore& tokens;
  bool may_write = true;  ///< Whether a source that keeps its state in the ledger may leave it changed.
};

/// All that one kind of connection can do. A connector overrides the parts that its kind has, and is asked only for
/// those that its connection's traits promise. It keeps no state, so any thread may call it.
class Connector : public ConnectionKind {
 public:
  using ConnectionKind::ConnectionKind;

  /// Makes the source of a readable connection, as `Wiring::source` describes.
  [[nodiscard]] virtual std::unique_ptr<Source> source(const Environment& env, const Connection& connection,
                                                       const SourceOptions& options) const;
  /// Says how a readable connection's fixtures are to be read.
  [[nodiscard]] virtual FixtureStyle fixture_style(const Connection& /*connection*/) const { return {}; }

  /// Makes the transport that all the reconcilers of a writable connection share. Null if each remote has its own.
  [[nodiscard]] virtual std::unique_ptr<Transport> shared_transport(const Connection& /*connection*/,
                                                                    TokenStore& /*tokens*/) const {
    return nullptr;
  }
  /// Makes a reconciler's remote, as `Wiring::remote` describes. `shared` is that transport, or a stand-in for it.
  [[nodiscard]] virtual std::unique_ptr<Remote> remote(const Reconciler& reconciler, Transport* shared,
                                                       Clock& clock) const;
  /// Makes a remote for a rehearsal, from which nothing leaves the process.
  [[nodiscard]] virtual std::unique_ptr<Remote> stand_in(const Reconciler& reconciler, StandIns& stand_ins) const;
  /// Hides as many of the connection's secrets as are at hand, in the texts of an answer that came apart from a reply.
  virtual void hide_secrets(const Connection& /*connection*/, std::span<std::string* const> /*texts*/) const {}

  /// For a reconciler whose records are pulled. Throws Error at a mistake in its templates.
  [[nodiscard]] virtual std::unique_ptr<PageWriter> page_writer(const Reconciler& reconciler) const;
  /// For a connection that takes uploads.
  [[nodiscard]] virtual std::unique_ptr<Inbox> inbox(Ledger& ledger, const Connection& connection) const;
};

/// Gives the connector of a connection that was read with the registry's kinds.
const Connector& connector_of(const Connection& connection);

}  // namespace settle
