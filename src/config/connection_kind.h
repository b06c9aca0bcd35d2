#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/definitions.h"

namespace settle {

/// How the settings of one kind of connection are read. Each connector implements this, so that config/ knows no kind.
class ConnectionKind {
 public:
  /// The names of the kind's settings. Any other name in its tables is a mistake.
  struct Names {
    std::string key;                      ///< The setting that makes a connection one of this kind, such as `http`.
    std::vector<std::string> connection;  ///< The others of `[connections.NAME]`, less those that every kind takes.
    std::vector<std::string> send;        ///< Those of `[send]`, less `to`.
  };

  explicit ConnectionKind(Names own) : names(std::move(own)) {}
  virtual ~ConnectionKind() = default;

  /// Sets the connection's `settings` and `traits`, and any default that differs for this kind. Throws Error.
  virtual void read(Connection& /*connection*/, const TomlTable& /*table*/) const {}
  /// Reads and checks how a reconciler sends to a writable connection, from the top of its file. Throws Error.
  virtual void read_sends(Reconciler& /*reconciler*/, const TomlTable& /*top*/) const {}
  /// Gives the connection that every project has without declaring it. Such a kind has no `key`.
  [[nodiscard]] virtual std::optional<Connection> built_in() const { return std::nullopt; }

  const Names names;
};

using ConnectionKinds = std::vector<const ConnectionKind*>;

}  // namespace settle
