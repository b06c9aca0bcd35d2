#pragma once

#include <functional>

#include "config/connection_kind.h"
#include "config/toml_table.h"

namespace settle {

// These read the settings that several kinds of connection have. Each throws Error at a mistake, and shows `example`
// as the value of a setting that is missing.

/// Reads text that may hold placeholders such as `${TOKEN}`. They are checked, but not filled in.
Setting read_secret(const TomlTable& table, std::string_view key, std::string_view example);
Setting read_secret_if_given(const TomlTable& table, std::string_view key, std::string_view example);
/// Reads a table of such texts.
NamedSettings read_named_secrets(const TomlTable& parent, std::string_view key);
/// Reads a URL that begins with `scheme`, its secure form, or a placeholder.
Setting read_url(const TomlTable& table, std::string_view key, std::string_view scheme, std::string_view example);
/// Reads `auth`. With `always_has_user`, as in SMTP, even a token goes with a user's name.
Auth read_auth(const TomlTable& parent, bool always_has_user);
/// Reads the table's `key`.
std::vector<Setting> read_key(const TomlTable& table);
/// Reads the table's `types`.
ColumnTypes read_types(const TomlTable& table);

/// Reads the table's `batch`, if it has one.
std::optional<size_t> read_batch(const TomlTable& table);
/// Fills in `reconciler.sends` and each operation's policy, from `[send]` and then `[create]`, `[update]` or
/// `[delete]`, which may have the `overridable` settings. `make` gives a connector's Send with its defaults.
void read_operations(Reconciler& reconciler, const TomlTable& top, const TomlTable::Names& overridable,
                     const std::function<std::shared_ptr<Send>()>& make);
/// Returns whether a remote could tell a delete from a create and an update. `templates_of` gives all the text that
/// makes up an operation's request.
bool delete_differs(const std::function<std::string(Op)>& templates_of);
/// Throws if the mode is "mirror" and the definition does not say how a record is deleted.
void require_delete(const Reconciler& reconciler, const TomlTable& top, bool is_defined, std::string_view example);

}  // namespace settle
