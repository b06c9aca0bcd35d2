#pragma once

#include "config/project.h"
#include "config/setting_readers.h"

// Each reads one part of a project. Private to this folder.
namespace settle {

Connection read_connection(const std::string& name, const TomlTable& table, const Project& project);

Serving read_serving(const TomlTable& table);
Client read_client(const std::string& name, const TomlTable& table);

/// The table's `source`.
const Connection& source_named(const TomlTable& table, const Project& project);

/// `[lookups]`, `[[fields]]` and `[uses]`.
void read_fields(Reconciler& reconciler, const TomlTable& top, const Project& project);

/// `reconciler` arrives with its name and file.
void read_reconciler(Reconciler& reconciler, const TomlTable& table, const Project& project);

/// `[send]`, its overrides and `[probe]`, for a reconciler whose mode and remote are known.
void read_sends(Reconciler& reconciler, const TomlTable& top, const ConnectionKinds& kinds);

}  // namespace settle
