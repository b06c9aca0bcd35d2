#pragma once

#include <map>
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

/// The templates of `[send.mail]`.
struct Mail {
  Setting from;
  Setting to;
  Setting cc;
  Setting bcc;
  Setting reply_to;
  Setting subject;
  Setting text;
  Setting html;
};

/// `[send]` with one operation's overrides applied. A setting that is not given is empty.
struct Send {
  Place place;
  bool overridden = false;
  bool sends_remote_id = false;    ///< The request names its record by the id that the remote gave it.
  bool expects_remote_id = false;  ///< A rule looks for such an id in the reply.

  Setting request;
  NamedSettings headers;
  Setting content_type;
  size_t batch = 1;
  bool batch_given = false;
  std::optional<size_t> max_bytes;
  bool atomic = false;
  Setting item;
  std::optional<Setting> body;
  Setting ack;
  Setting results;
  Setting batch_ack;
  Setting remote_id;
  Setting error;
  Setting otherwise;

  Setting table;
  Setting statement;
  bool insert = true;
  bool undo = true;
  // No settings: these are for an undo.
  bool update = true;
  bool restores = false;  ///< Values are the table's own, and a row to which others refer is not deleted.

  Mail mail;
};

struct Probe {
  Setting request;
  Setting ack;
  Setting absent;
  Setting remote_id;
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
  std::array<Send, sendable_ops.size()> sends;
  std::optional<Probe> probe;
  std::vector<Need> needs;
  std::optional<Actual> actual;

  Digest digest = 0;  ///< Of every setting, but not of comments or layout.

  [[nodiscard]] const Send& send(Op op) const { return sends.at(static_cast<size_t>(op)); }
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
