#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/error.h"
#include "model/coerce.h"
#include "model/policy.h"

// What the user's files say, checked. Queries, templates and expressions are still text here.
namespace settle {

using NamedSettings = std::vector<std::pair<std::string, Setting>>;

struct SqliteSettings {
  Setting path;
};

struct HttpSettings {
  Setting url;
  Setting bearer;
  Setting user;
  Setting password;
  NamedSettings headers;
  std::string idempotency_header = "Idempotency-Key";
  Setting ca;
};

struct Connection {
  std::string name;
  std::filesystem::path folder;  ///< The project's, to which its paths are relative.
  std::variant<SqliteSettings, HttpSettings> settings;
  Duration timeout = 30s;
  size_t concurrency = 1;
  std::optional<Rate> rate;
  std::optional<Duration> idempotency_window;
};

/// `[send]` with one operation's overrides applied. A setting that is not given is empty.
struct Send {
  Place place;
  bool overridden = false;

  Setting request;
  NamedSettings headers;
  Setting content_type;
  size_t batch = 1;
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

struct FieldCheck {
  Setting name;
  Setting check;
  Setting message;
};

struct Reconciler {
  std::string name;
  std::string file;  ///< As errors show it.
  const Connection* source = nullptr;
  const Connection* remote = nullptr;

  Setting desired;
  std::vector<Setting> key;
  Setting watermark;
  Setting deleted;
  std::vector<std::pair<Setting, ColumnType>> types;
  std::vector<FieldCheck> fields;
  Duration overlap = 10min;
  Duration sweep_every = 1h;

  Policy policy;
  std::array<Send, sendable_ops.size()> sends;
  std::optional<Probe> probe;
  std::vector<Need> needs;

  Digest digest = 0;  ///< Of every setting, but not of comments or layout.

  [[nodiscard]] const Send& send(Op op) const { return sends.at(static_cast<size_t>(op)); }
  /// The operations that its mode can call for.
  [[nodiscard]] std::span<const Op> ops() const { return {sendable_ops.data(), policy.mode == Mode::mirror ? 3U : 2U}; }
  [[nodiscard]] std::vector<std::string> key_columns() const;
  [[nodiscard]] std::vector<std::string> need_names() const;
  [[nodiscard]] std::vector<std::string> json_columns() const;
};

}  // namespace settle
