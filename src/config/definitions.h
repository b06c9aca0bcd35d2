#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/error.h"
#include "config/connection.h"
#include "model/coerce.h"
#include "model/policy.h"

// What a reconciler's file says, checked. Queries, templates and expressions are still text here.
namespace settle {

class TomlTable;
struct Reconciler;

/// `[send]` with one operation's overrides applied. Each connector derives from it to add its own settings.
struct Send {
  virtual ~Send() = default;
  /// Takes the connector's own settings from `[send]`, and is then called again with the operation's table.
  virtual void read(const TomlTable& /*table*/) {}
  /// Called between those two, to drop the settings of `[send]` for which the operation's table has an alternative.
  virtual void make_way_for(const TomlTable& /*overrides*/, const Reconciler& /*reconciler*/) {}

  Place place;
  bool overridden = false;  ///< The operation has a table of its own, such as `[delete]`.
  size_t batch = 1;
  bool batch_given = false;
  bool sends_remote_id = false;    ///< The request names its record by the id that the remote gave it.
  bool expects_remote_id = false;  ///< A rule looks for such an id in the reply.
};

struct Need {
  std::string name;
  Setting reconciler;
  std::vector<Setting> key;
};

struct Lookup {
  std::string name;
  const Connection* source = nullptr;
  Setting query;
  std::vector<Setting> match;
  Setting normalize;
  std::vector<Setting> unique;
};

/// What the remote really holds.
struct Actual {
  const Connection* source = nullptr;
  Setting query;
  Setting normalize;
};

/// One of `[[fields]]`.
struct FieldRule {
  Setting name;
  std::vector<std::string> path;  ///< The lists that it is within, and then its own name.
  Setting value;
  Setting check;
  Setting message;
  std::vector<Setting> fill;
  bool flags = false;
  bool sent = true;
};

struct Reconciler {
  std::string name;
  std::string file;  ///< As errors show it.
  const Connection* source = nullptr;
  const Connection* remote = nullptr;  ///< Null if it has no `[send]`, and so is only for audits.

  Setting desired;
  std::vector<Setting> key;
  Setting watermark;
  Setting deleted;
  ColumnTypes types;
  std::vector<Lookup> lookups;
  std::vector<FieldRule> fields;
  std::map<std::string, std::vector<Setting>> uses;
  std::set<std::string> scoped_fields;  ///< Those that its clients' scopes name, in lower case.
  Duration overlap = 10min;
  Duration sweep_every = 1h;

  Policy policy;
  std::array<std::shared_ptr<const Send>, sendable_ops.size()> sends;
  std::any probe;  ///< What `[probe]` says, if there is one. Only the remote's connector can read it.
  std::vector<Need> needs;
  std::optional<Actual> actual;

  Digest digest = 0;  ///< Of every setting, but not of comments or layout.

  /// Gives the defaults if the reconciler has no `[send]`.
  [[nodiscard]] const Send& send(Op op) const;
  /// For the remote's connector, which knows which type it made.
  template <class OwnSend>
  [[nodiscard]] const OwnSend& send_as(Op op) const {
    return static_cast<const OwnSend&>(send(op));
  }
  /// The operations that its mode can call for.
  [[nodiscard]] std::span<const Op> ops() const { return {sendable_ops.data(), policy.mode == Mode::mirror ? 3U : 2U}; }
  [[nodiscard]] std::vector<std::string> key_columns() const;
  [[nodiscard]] std::vector<std::string> need_names() const;
  /// Whether its records carry the `flag_fields`.
  [[nodiscard]] bool may_flag() const;
  /// Its own, and those of its lookups.
  [[nodiscard]] std::vector<const Connection*> sources() const;
};

}  // namespace settle
