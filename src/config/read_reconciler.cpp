#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "base/text_file.h"
#include "config/readers.h"

namespace settle {
namespace {

constexpr int64_t unbounded = std::numeric_limits<int32_t>::max();

const TomlTable::Names top_level{
    "name",    "source", "desired",       "desired_file", "key",     "mode",   "watermark", "overlap", "sweep_every",
    "deleted", "types",  "refresh_every", "keep_unsent",  "send",    "create", "update",    "delete",  "probe",
    "retry",   "guard",  "needs",         "fields",       "lookups", "uses",   "actual"};

/// TOML puts a line under whichever heading came last, which is the commonest slip in these files.
void check_nothing_sank(const TomlTable& top) {
  for (const char* section : {"send", "create", "update", "delete", "probe", "retry", "guard"}) {
    const TomlTable table = top.table(section);
    for (const std::string& key : table.keys()) {
      if (std::ranges::find(top_level, key) != top_level.end()) {
        table.fail(key, fmt::format("is not a setting of [{}]", section), "move it above the first [heading]");
      }
    }
  }
}

const Connection& connection_named(const Setting& name, const Project& project) {
  const auto found = project.connections().find(name.text);
  if (found != project.connections().end()) return found->second;
  std::vector<std::string> names;
  for (const auto& [known, connection] : project.connections()) names.push_back(known);
  throw Error(name.place, fmt::format("{} has no connection '{}'", Project::file_name, name.text),
              suggest(name.text, names));
}

Setting read_query(const TomlTable& top, const Project& project) {
  if (!top.has("desired_file")) return top.required("desired", "SELECT id, total FROM orders");
  if (top.has("desired")) top.fail("desired_file", "cannot stand beside `desired`", "keep one");
  const Setting file = top.required("desired_file", "queries/orders.sql");
  if (!std::filesystem::exists(project.folder() / file.text)) {
    top.fail("desired_file", fmt::format("names '{}', which does not exist", file.text),
             "paths are relative to settle.toml");
  }
  return {read_text(project.folder() / file.text, file.text), {file.text, 1}};
}

void read_policy(Policy& policy, const TomlTable& top) {
  policy.mode = top.choice<Mode>("mode").value_or(policy.mode);
  policy.keep_unsent = top.boolean("keep_unsent").value_or(policy.mode == Mode::once);
  policy.refresh_every = top.duration("refresh_every");
  if (policy.refresh_every && policy.mode == Mode::once)
    top.fail("refresh_every", R"(sends again, which mode = "once" never does)");

  const TomlTable retry = top.table("retry");
  retry.allow({"attempts", "backoff", "linger", "stuck_after"});
  policy.retry.attempts = static_cast<int>(retry.integer("attempts", 1, unbounded).value_or(policy.retry.attempts));
  policy.retry.backoff = retry.duration("backoff").value_or(policy.retry.backoff);
  policy.retry.linger = retry.duration("linger").value_or(policy.retry.linger);
  policy.retry.stuck_after = retry.duration("stuck_after").value_or(policy.retry.stuck_after);

  const TomlTable guard = top.table("guard");
  guard.allow({"min_records", "max_share", "max_changes"});
  policy.guard.min_records = guard.integer("min_records", 0, unbounded).value_or(policy.guard.min_records);
  policy.guard.max_share = guard.share("max_share").value_or(policy.guard.max_share);
  policy.guard.max_changes = guard.integer("max_changes", 0, unbounded);
}

void read_columns(Reconciler& reconciler, const TomlTable& top) {
  reconciler.key = read_key(top);
  reconciler.watermark = top.text("watermark").value_or(Setting{});
  reconciler.deleted = top.text("deleted").value_or(Setting{});
  reconciler.types = read_types(top);
}

}  // namespace

std::vector<Setting> read_key(const TomlTable& table) {
  std::vector<Setting> key = table.texts("key");
  if (key.empty()) table.fail("key", "is missing", R"(name the columns that identify a record, as in key = ["id"])");
  for (auto column = key.begin(); column != key.end(); ++column) {
    if (std::any_of(key.begin(), column,
                    [&](const Setting& earlier) { return same_name(earlier.text, column->text); })) {
      table.fail("key", fmt::format("names '{}' twice", column->text));
    }
  }
  return key;
}

ColumnTypes read_types(const TomlTable& table) {
  const TomlTable given = table.table("types");
  ColumnTypes types;
  for (const std::string& column : given.keys())
    types.emplace_back(Setting{column, given.place(column)}, given.choice<ColumnType>(column).value());
  return types;
}

const Connection& source_named(const TomlTable& table, const Project& project) {
  const Connection& source = connection_named(table.required("source", "shop"), project);
  if (source.traits.readable) return source;
  table.fail("source", fmt::format("names '{}', which cannot be read", source.name), source.traits.how_to_read);
}

void read_reconciler(Reconciler& reconciler, const TomlTable& table, const Project& project) {
  table.allow(top_level);
  check_nothing_sank(table);
  reconciler.source = &source_named(table, project);
  reconciler.desired = read_query(table, project);
  read_columns(reconciler, table);
  read_fields(reconciler, table, project);
  reconciler.overlap = table.duration("overlap").value_or(reconciler.overlap);
  reconciler.sweep_every = table.duration("sweep_every").value_or(reconciler.sweep_every);
  read_policy(reconciler.policy, table);

  const TomlTable needs = table.table("needs");
  for (const std::string& name : needs.keys()) {
    const TomlTable need = needs.table(name);
    need.allow({"reconciler", "key"});
    reconciler.needs.push_back({name, need.required("reconciler", "customers"), read_key(need)});
  }

  if (table.has("actual")) {
    const TomlTable actual = table.table("actual");
    actual.allow({"source", "query", "normalize"});
    reconciler.actual = {&source_named(actual, project), actual.required("query", "SELECT id, total FROM orders"),
                         actual.text("normalize").value_or(Setting{})};
    if (!table.has("send") && reconciler.needs.empty()) return;
  }
  const TomlTable send = table.table("send");
  if (!table.has("send")) throw Error(table.place(), "[send] is missing", R"(add it, with to = "CONNECTION")");
  if (send.has("to")) reconciler.remote = &connection_named(send.required("to", "accounts"), project);
  read_sends(reconciler, table, project.kinds());
  reconciler.policy.idempotency_window = reconciler.remote->idempotency_window;
  reconciler.policy.lands_within = reconciler.remote->lands_within;
  for (const Client& client : project.clients()) {
    if (!client.may(reconciler.name) || project.inbox(reconciler.name) != nullptr) continue;
    for (const std::string& field : client.scope.names()) reconciler.scoped_fields.insert(lower(field));
  }
  if (reconciler.policy.pulled && project.inbox(reconciler.name) != nullptr)
    throw Error(table.place(), "an inbox has this name too, and a client's `allow` could not tell them apart",
                "rename one");
}

const Send& Reconciler::send(Op op) const {
  static const Send defaults;
  const auto& own = sends.at(static_cast<size_t>(op));
  return own ? *own : defaults;
}

std::vector<std::string> Reconciler::key_columns() const {
  std::vector<std::string> names;
  std::ranges::transform(key, std::back_inserter(names), &Setting::text);
  return names;
}

std::vector<std::string> Reconciler::need_names() const {
  std::vector<std::string> names;
  std::ranges::transform(needs, std::back_inserter(names), &Need::name);
  return names;
}

bool Reconciler::may_flag() const {
  return std::ranges::any_of(fields, [](const FieldRule& rule) { return rule.flags || !rule.fill.empty(); });
}

std::vector<const Connection*> Reconciler::sources() const {
  std::vector<const Connection*> all{source};
  std::ranges::transform(lookups, std::back_inserter(all), &Lookup::source);
  return all;
}

}  // namespace settle
