#include "support/world.h"

#include <fmt/format.h>

#include "connectors/database/database.h"
#include "connectors/http/http_remote.h"
#include "connectors/registry.h"
#include "engine/amendment.h"
#include "inspection/story.h"

namespace settle::test {
namespace {

/// A value of 'poison' makes the read fail part way.
constexpr std::string_view definition = R"toml(
source = "shop"
key = "id"
mode = "{mode}"
deleted = "gone"
desired = "SELECT id, iif(value = 'poison', json('!'), value) AS value, gone {stamp} {extra} FROM items WHERE {filter}"
{watermark}
{more}
[[fields]]
name = "value"
check = ":value IS NOT NULL"
[send]
to = "remote"
batch = {batch}
atomic = {atomic}
in_doubt = "{in_doubt}"
ack_within = "1m"
{item_or_body} = '{{"id": {{{{@id}}}}, "op": {{{{@op}}}}, "version": {{{{@version}}}}, "key": {{{{id}}}}, "value": {{{{value}}}}, "note": "{note}"}}'
results = "SELECT value ->> 'id' AS delivery_id, value ->> '{ok}' AS ok FROM json_each(@json)"
otherwise = "iif(@status = 202, 'accepted', NULL)"
[delete]
request = "POST /delete"
[probe]
request = "GET /{{{{id}}}}"
ack = "@status = 200 AND same(@json ->> 'value', :value)"
absent = "@status = 404 OR (@status = 200 AND NOT same(@json ->> 'value', :value))"
[retry]
attempts = {attempts}
linger = "{linger}"
stuck_after = "365d"
[guard]
min_records = 4
)toml";

}  // namespace

class World::Parts final : public Wiring, public Log {
 public:
  explicit Parts(World& world) : world_(world) {}

  std::unique_ptr<Source> source(const Environment& /*env*/, const Connection& connection) override {
    return sqlite_source(connection);
  }
  std::unique_ptr<Remote> remote(const Reconciler& reconciler) override {
    return http_remote(reconciler, world_.remote, world_.clock);
  }
  void write(Level /*level*/, std::string_view /*subject*/, std::string_view message) override {
    world_.log.append(message) += '\n';
  }
  void progress(std::string_view /*subject*/, std::string_view /*message*/) override {}

 private:
  World& world_;
};

World::World(uint64_t seed, const Settings& first, LedgerKind kind) : random(seed), stored(kind, home), kind_(kind) {
  home.sql("CREATE TABLE items (id, value, updated_at, gone)");
  define(first);
}

void World::define(const Settings& next) {
  using fmt::arg;
  settings = next;
  remote.atomic = next.atomic;
  home.write("settle.toml", fmt::format("keep_history = '{}'\nconnections.shop.sqlite = 'shop.db'\nconnections.remote "
                                        "= {{ http = 'http://model', concurrency = {} }}",
                                        next.keep_history, next.concurrency));
  home.write("reconcilers/items.toml",
             fmt::format(fmt::runtime(definition), arg("mode", name_of(next.mode)),
                         arg("stamp", next.watermark ? ", updated_at" : ""), arg("extra", next.extra),
                         arg("filter", next.filter), arg("watermark", next.watermark ? "watermark = 'updated_at'" : ""),
                         arg("more", next.more), arg("batch", next.batch), arg("atomic", next.atomic),
                         arg("in_doubt", name_of(next.in_doubt)), arg("item_or_body", next.batch > 1 ? "item" : "body"),
                         arg("note", next.template_note), arg("ok", next.rule_has_typo ? "okay" : "ok"),
                         arg("attempts", next.attempts), arg("linger", next.lingers ? "10s" : "0s")));
}

void World::with_engine(const std::function<void(const Environment&)>& work) {
  const Project project(home.path(), connection_kinds());
  Ledger ledger(stored.open());
  Parts parts(*this);
  work({.project = project, .ledger = ledger, .wiring = parts, .clock = clock, .log = parts, .threads = false});
}

std::optional<Report> World::run(bool full) {
  std::optional<Report> report;
  try {
    with_engine([&](const Environment& env) {
      remote.on_start = [&](const Request& request) {
        const auto intents = env.ledger.intents(1);
        const bool recorded = std::ranges::count(intents, request.idempotency_key, &StoredRequest::idempotency_key) > 0;
        if (!recorded || (kind_ == LedgerKind::sqlite && !disk.log_is_synced()))
          remote.broken.push_back("a request left before its intent was on disk: " + request.body);
        log += fmt::format("  {} {} {}\n", request.target, request.idempotency_key, request.body);
      };
      report = settle::run(env, {.full = full}).reconcilers.front();
    });
  } catch (const Error& error) {
    log.append(error.what()) += '\n';
  }
  return report;
}

RepairReport World::repair(Repair kind, const Selection& selection) {
  RepairReport report;
  with_engine([&](const Environment& env) {
    report = settle::repair(env, env.project.reconciler("items"), {kind, selection, "a test"});
  });
  log += fmt::format("{} {} {}: {}\n", name_of(kind), fmt::join(selection.key_values, " "), selection.state,
                     report.rows_affected);
  return report;
}

std::vector<std::pair<Entry, std::string>> World::entries() {
  std::vector<std::pair<Entry, std::string>> entries;
  with_engine([&](const Environment& env) {
    Job job(env, env.project.reconciler("items"));
    select(job, {}, false, [&](const std::vector<Entry>& page) {
      for (const Entry& entry : page) {
        const ChangeId id = open_change_of(entry).sending().id;
        story_of(job, entry);  // Throws if pruning has taken what it needs.
        entries.emplace_back(entry, unique_name(job.payloads.set_of(id).nonce, id));
      }
      return true;
    });
    const OpenCounts counted = status_of(env.ledger, "items", {}, clock.now()).open;
    for (const State state :
         env.ledger.intents(job.state.id).empty() ? std::span<const State>(all_states) : std::span<const State>()) {
      const auto open =
          std::ranges::count_if(entries, [&](const auto& one) { return one.first.open && one.first.state() == state; });
      if (open != counted[state]) remote.broken.emplace_back("status miscounts what is open");
    }
  });
  return entries;
}

void World::act_as_person() {
  repair(Repair::approve, {});
  Selection there;
  Selection not_there;
  for (const auto& [entry, id] : entries()) {
    if (entry.state() != State::failed && (entry.state() != State::in_doubt || entry.progress->due)) continue;
    const bool applied = entry.state() == State::in_doubt && remote.applications.contains(id);
    (applied ? there : not_there).key_values.push_back(entry.key.substr(entry.key.find('=') + 1));
    if (applied) remote.confirmed.insert(id);
  }
  if (!there.is_everything()) repair(Repair::ack, there);
  if (!not_there.is_everything()) repair(Repair::retry, not_there);
}

std::map<std::string, std::string> World::desired() {
  std::map<std::string, std::string> values;
  for (const std::string& row :
       home.rows(fmt::format("SELECT id, value FROM items WHERE ({}) AND NOT gone AND id IS NOT NULL GROUP BY id "
                             "HAVING count(DISTINCT value) = 1 AND count(value) = count(*)",
                             settings.filter))) {
    values[row.substr(0, row.find('|'))] = row.substr(row.find('|') + 1);
  }
  return values;
}

Strings World::broken_promises() {
  for (const auto& [entry, id] : entries()) {
    if (!entry.open && is_acknowledged(entry.ending) && !remote.confirmed.contains(id))
      remote.broken.push_back(entry.key + " is marked sent without an acknowledgement");
  }
  if (settings.in_doubt == DoubtPolicy::resend) return remote.broken;
  for (const auto& [id, times] : remote.applications) {
    if (times > 1) remote.broken.push_back(id + " was applied twice");
  }
  for (const auto& [key, times] : remote.creations) {
    if (times > 1 && settings.mode == Mode::once) remote.broken.push_back(key + " was delivered twice in `once` mode");
  }
  return remote.broken;
}

}  // namespace settle::test
