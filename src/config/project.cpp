#include "config/project.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "base/secrets.h"
#include "config/readers.h"

namespace settle {
namespace {

namespace fs = std::filesystem;

Definition load_definition(const std::string& stem, const fs::path& path, const std::string& shown,
                           const Project& project) {
  Definition definition{.name = stem, .stem = stem};
  try {
    const toml::table parsed = TomlTable::parse_file(path, shown);
    const TomlTable table(parsed, shown);
    if (table.has("name")) definition.name = table.required("name", definition.stem).text;
    Reconciler reconciler{.name = definition.name, .file = shown};
    read_reconciler(reconciler, table, project);
    std::ostringstream settings;
    settings << parsed << reconciler.desired.text << reconciler.policy.idempotency_window.value_or(-1ms).count();
    reconciler.digest = digest_of(settings.str());
    definition.reconciler = std::move(reconciler);
  } catch (const Error& error) {
    definition.error = error;
  }
  return definition;
}

void reject(Definition& definition, const Error& error) {
  definition.error = error;
  definition.reconciler.reset();
}

std::vector<std::string> names_in(const std::vector<Definition>& definitions) {
  std::vector<std::string> names;
  std::ranges::transform(definitions, std::back_inserter(names), &Definition::name);
  return names;
}

std::optional<Error> check_needs(const Reconciler& child, const std::vector<Definition>& all) {
  for (const Need& need : child.needs) {
    const auto parent = std::ranges::find(all, need.reconciler.text, &Definition::name);
    if (parent == all.end()) {
      return Error(need.reconciler.place, fmt::format("there is no reconciler '{}'", need.reconciler.text),
                   suggest(need.reconciler.text, names_in(all)));
    }
    if (!parent->reconciler) {
      return Error(need.reconciler.place, fmt::format("it needs '{}', whose definition is broken", parent->name));
    }
    if (parent->reconciler->remote == nullptr)
      return Error(need.reconciler.place, fmt::format("it needs '{}', which has no [send]", parent->name));
    if (parent->reconciler->key.size() != need.key.size()) {
      return Error(
          need.reconciler.place,
          fmt::format("the key of '{}' is ({})", parent->name, fmt::join(parent->reconciler->key_columns(), ", ")),
          "give `key` a field of this record for each of those, in that order");
    }
  }
  return std::nullopt;
}

}  // namespace

Project::Project(fs::path folder, ConnectionKinds kinds, const StandIns& stand_ins)
    : folder_(std::move(folder)), kinds_(std::move(kinds)) {
  const std::string shown(file_name);
  if (std::error_code ignored; !fs::exists(folder_ / shown, ignored)) {
    throw Error(
        Fault::usage,
        fmt::format("there is no {} in {}", shown, fs::weakly_canonical(fs::absolute(folder_), ignored).string()),
        "name the project's folder with -C, or start a project with `settle init`");
  }
  const toml::table parsed = TomlTable::parse_file(folder_ / shown, shown);
  const TomlTable top(parsed, shown);
  top.allow({"ledger", "reconcilers", "connections", "serve", "clients", "keep_history", "metrics_file", "ping",
             "ledger_schema", "claim_timeout"});
  const auto path = [&](std::string_view key, const std::string& fallback) {
    return top.has(key) ? top.required(key, fallback) : Setting{fallback, {shown}};
  };
  ledger_ = path("ledger", "ledger.db");
  Secrets::check(ledger_);
  const TomlTable connections = top.table("connections");
  for (const std::string& name : connections.keys())
    connections_[name] = read_connection(name, connections.table(name), *this);
  for (const ConnectionKind* kind : kinds_) {
    if (const auto connection = kind->built_in()) connections_.try_emplace(connection->name, *connection);
  }
  upkeep_ = {top.duration("keep_history").value_or(upkeep_.keep_history), top.text("metrics_file").value_or(Setting{}),
             top.text("ping").value_or(Setting{})};
  upkeep_.ledger_schema = path("ledger_schema", upkeep_.ledger_schema).text;
  upkeep_.claim_timeout = top.duration("claim_timeout").value_or(upkeep_.claim_timeout);
  if (upkeep_.claim_timeout < 1s || upkeep_.claim_timeout > 1h) top.fail("claim_timeout", "must be from 1s to 1h");
  for (const Setting* setting : {&upkeep_.metrics_file, &upkeep_.ping}) Secrets::check(*setting);
  if (!upkeep_.ping.empty() && !has_scheme(upkeep_.ping.text, "http") && !upkeep_.ping.text.starts_with("${"))
    top.fail("ping", "must begin with https:// or http://");
  serving_ = read_serving(top.table("serve"));
  const TomlTable clients = top.table("clients");
  for (const std::string& name : clients.keys()) clients_.push_back(read_client(name, clients.table(name)));
  files_.push_back(folder_ / shown);
  load_definitions(path("reconcilers", "reconcilers"), stand_ins);
  order_by_needs();
}

void Project::load_definitions(const Setting& folder, const StandIns& stand_ins) {
  std::error_code failure;
  std::set<fs::path> files;
  for (const auto& entry :
       fs::directory_iterator(files_.emplace_back(folder_ / Secrets(folder_).resolve(folder)), failure)) {
    const std::string name = entry.path().filename();
    // Editors keep locks and copies under names that begin with a dot.
    if (lower(entry.path().extension().string()) == ".toml" && !name.starts_with('.') && name != file_name)
      files.insert(entry.path());
  }
  if (failure && (failure != std::errc::no_such_file_or_directory || folder.place.line != 0)) {
    throw Error(folder.place,
                fmt::format("cannot read the reconcilers' folder '{}': {}", folder.text, failure.message()));
  }
  for (const fs::path& path : files) {
    files_.push_back(path);
    const auto stand_in = stand_ins.find(path.stem());
    const bool own = stand_in == stand_ins.end();
    const std::string shown = own ? fs::path(folder.text) / path.filename() : stand_in->second;
    Definition definition = load_definition(path.stem(), own ? path : stand_in->second, shown, *this);
    const auto twin = std::ranges::find(definitions_, definition.name, &Definition::name);
    if (twin == definitions_.end()) {
      definitions_.push_back(std::move(definition));
    } else {
      reject(*twin, Error({shown}, fmt::format("{}.toml also defines the reconciler '{}'", twin->stem, twin->name),
                          "remove or rename one"));
    }
  }
}

void Project::order_by_needs() {
  std::vector<Definition> ordered;
  std::set<std::string> placed;
  const auto is_ready = [&](const Definition& definition) {
    return !definition.reconciler || std::ranges::all_of(definition.reconciler->needs, [&](const Need& need) {
      return need.reconciler.text == definition.name || placed.contains(need.reconciler.text);
    });
  };
  while (placed.size() < definitions_.size()) {
    const size_t before = placed.size();
    for (Definition& definition : definitions_) {
      if (placed.contains(definition.name)) continue;
      if (const auto error = definition.reconciler ? check_needs(*definition.reconciler, definitions_) : std::nullopt) {
        reject(definition, *error);
      }
      if (!is_ready(definition)) continue;
      placed.insert(definition.name);
      ordered.push_back(definition);
    }
    if (placed.size() > before) continue;
    Definition& stuck =
        *std::ranges::find_if(definitions_, [&](const Definition& one) { return !placed.contains(one.name); });
    reject(stuck, Error(stuck.reconciler->needs.front().reconciler.place, "these [needs] lead round in a circle",
                        "remove one of them"));
  }
  definitions_ = std::move(ordered);
  for (Definition& parent : definitions_) {
    const auto may_need_it = [&](const Definition& child) {
      return !child.reconciler || std::ranges::any_of(child.reconciler->needs, [&](const Need& need) {
        return need.reconciler.text == parent.name;
      });
    };
    if (parent.reconciler) parent.reconciler->policy.has_children = std::ranges::any_of(definitions_, may_need_it);
  }
}

const Connection* Project::inbox(const std::string& name) const {
  const auto found = connections_.find(name);
  return found != connections_.end() && found->second.traits.takes_uploads ? &found->second : nullptr;
}

std::vector<Error> Project::unknown_grants() const {
  std::vector<std::string> valid = names_in(definitions_);
  valid.emplace_back(Client::status);
  for (const auto& [name, connection] : connections_) {
    if (connection.traits.takes_uploads) valid.push_back(name);
  }
  std::vector<Error> mistakes;
  for (const Client& client : clients_) {
    for (const auto& [name, place] : client.allow) {
      if (std::ranges::count(valid, name) == 0)
        mistakes.emplace_back(place, fmt::format("there is no reconciler or inbox '{}'", name), suggest(name, valid));
    }
  }
  return mistakes;
}

std::vector<const Definition*> Project::select(std::span<const std::string> names) const {
  std::set<const Definition*> chosen;
  for (const std::string& name : names) {
    auto found = std::ranges::find(definitions_, name, &Definition::name);
    if (found == definitions_.end()) found = std::ranges::find(definitions_, name, &Definition::stem);
    if (found == definitions_.end()) {
      throw Error(Fault::usage, fmt::format("there is no reconciler '{}'", name),
                  suggest(name, names_in(definitions_)));
    }
    chosen.insert(&*found);
  }
  if (definitions_.empty())
    throw Error(Fault::usage, "this project has no reconcilers", "define one in reconcilers/NAME.toml");
  for (const Definition& definition : definitions_) {
    if (names.empty()) chosen.insert(&definition);
  }
  return {chosen.begin(), chosen.end()};
}

std::vector<const Definition*> Project::senders(std::span<const std::string> names) const {
  std::vector<const Definition*> chosen = select(names);
  std::erase_if(chosen, [&](const Definition* one) {
    const bool sends = !one->reconciler || one->reconciler->remote != nullptr;
    if (sends || names.empty()) return !sends;
    throw Error({one->reconciler->file}, "it has no [send], so only `settle audit` applies to it");
  });
  return chosen;
}

const Reconciler& Project::reconciler(const std::string& name) const {
  const Definition& definition = *senders({&name, 1}).front();
  if (definition.error) throw Error(*definition.error);
  return definition.reconciler.value();
}

}  // namespace settle
