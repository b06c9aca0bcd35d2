#pragma once

#include "config/definitions.h"
#include "connectors/common/scratch/table_settings.h"

namespace settle {

/// One of a connection's `tables`: a list that is read a page at a time.
struct PagedTable : TableSettings {
  Setting request;
  Setting ok;
  Setting rows;
  Setting next;
  Setting total;
};

struct HttpSettings {
  Setting url;
  NamedSettings headers;
  NamedSettings secrets;
  std::vector<Setting> sign;
  std::string idempotency_header = "Idempotency-Key";
  std::vector<PagedTable> tables;
};

/// How one operation is sent over HTTP, and how its reply is judged. A setting that is not given is empty.
struct HttpSend final : Send {
  void read(const TomlTable& table) override;
  void make_way_for(const TomlTable& overrides, const Reconciler& reconciler) override;

  Setting request;
  NamedSettings headers;
  Setting content_type;
  std::optional<size_t> max_bytes;
  bool sends_parents_id = false;
  bool atomic = false;
  Setting item;
  std::optional<Setting> body;
  Setting ack;
  Setting results;
  Setting batch_ack;
  Setting remote_id;
  Setting error;
  Setting otherwise;
};

/// What `[probe]` says.
struct Probe {
  Setting request;
  Setting ack;
  Setting absent;
  Setting delete_ack;
  Setting remote_id;
};

/// The reconciler must have a `[probe]`.
inline const Probe& probe_of(const Reconciler& reconciler) { return std::any_cast<const Probe&>(reconciler.probe); }

/// Reads the settings of an `http` connection. Throws Error.
HttpSettings read_http_settings(const TomlTable& table);
/// Reads and checks `[send]`, its overrides and `[probe]`. Throws Error.
void read_http_sends(Reconciler& reconciler, const TomlTable& top);

}  // namespace settle
