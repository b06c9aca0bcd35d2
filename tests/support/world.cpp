#include "support/world.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/strings.h"

namespace settle::test {
namespace {

std::string summary_of(const RunView& run) {
  std::string text = fmt::format("exit {}, {} scan, {} of {} acknowledged", run.status.exit_code, run.scan,
                                 run.acknowledged, run.requested);
  for (const auto& [state, records] : run.status.open) text += fmt::format(", {} {}", records, state);
  if (run.status.to_confirm > 0) text += fmt::format(", {} to confirm", run.status.to_confirm);
  for (const std::string& problem : run.problems) text += "; " + problem;
  return text;
}

}  // namespace

World::World(uint64_t seed, const WorldSettings& first, bool on_postgres)
    : dice(seed), engine(home, on_postgres, transport, clock), on_postgres_(on_postgres) {
  home.sql("CREATE TABLE items (id, value, updated_at, gone); CREATE TABLE parts (id, value, updated_at, gone, item)");
  remote.on_callback = [this](const ModelRemote::Callback& callback) { take_callback(callback); };
  define(first);
}

void World::define(const WorldSettings& next) {
  settings = next;
  remote.traits.atomic = next.atomic;
  remote.flat = next.flat_rule;
  checks.attempts = next.attempts;
  // A stored reply that is judged again may acknowledge a version that was awaited.
  checks.release_all();
  settings.write(home, remote.address());
  engine.reload();
  history.note("defined: " + settings.summary());
}

void World::move_remote() {
  remote.move();
  remote.applications.clear();
  remote.deliveries.clear();
  checks.moved();
  settings.write(home, remote.address());
  engine.reload();
  history.note("the remote's address changes");
}

void World::set_clock(Duration offset) {
  // settle measures `lands_within` and `ack_within` on the wall clock, so a jump cuts them short.
  remote.land_all();
  checks.release_all();
  clock.offset = offset;
  history.note(fmt::format("the clock is wrong by {}h", offset / 1h));
}

void World::pass(Duration span) {
  remote.catch_up(false);
  for (const Duration end = clock.steady() + span; clock.steady() < end; remote.catch_up(false))
    clock.sleep(std::min(end, remote.next_event().value_or(end)) - clock.steady());
}

World::Run World::run_on(ModelTransport& connection, const std::string& worker, const EngineDriver::RunOrder& order) {
  history.note(fmt::format("{}{}", worker, order.full ? " --full" : ""));
  connection.rule_has_typo = settings.rule_has_typo;
  connection.on_start = [this](const Exchange& exchange) { check_request(exchange); };
  Run result;
  try {
    result = engine.run(connection, order);
    checks.release_withdrawn([&](const SentRecord& sent) {
      return std::ranges::any_of(engine.records(sent.table),
                                 [&](const RecordView& record) { return record.open && record.key == sent.key; });
    });
  } catch (const std::exception& error) {
    history.note(fmt::format("{} fails: {}", worker, error.what()));
  }
  for (const auto& [name, view] : result) history.note(fmt::format("{} ends {}: {}", worker, name, summary_of(view)));
  return result;
}

World::Run World::run(const RunOptions& options) {
  const auto meanwhile = [&](bool waiting) {
    if (options.callbacks) remote.catch_up(true);
    options.meanwhile(waiting);
  };
  transport.on_wait = [&] { meanwhile(true); };
  if (!options.keep_connections) engine.disconnect();
  Run result = run_on(transport, "run", {.full = options.full, .before_write = [&] { meanwhile(false); }});
  if (!options.keep_connections) engine.disconnect();
  transport.on_wait = [] {};
  remote.land_due();
  return result;
}

World::Run World::run_second_worker(Duration patience) {
  ModelTransport connection(remote, checks, clock, dice, history);
  connection.on_wait = [this] { remote.catch_up(true); };
  return run_on(connection, "second run",
                {.stop = [this, end = clock.steady() + patience] { return clock.steady() > end; }});
}

void World::restart(bool lucky) {
  engine.disconnect();
  if (disk.struck()) {
    history.note("the disk failed during that run");
    checks.crashed();
    // If the run lost a 202, settle allows that request only `lands_within`.
    remote.land_all();
  }
  disk.restart(lucky ? &dice.generator : nullptr);
}

size_t World::pull(const std::string& reconciler, const std::string& client, size_t limit) {
  const std::vector<SentRecord> records = read_records(engine.pull(reconciler, client, limit));
  if (!records.empty()) history.note(fmt::format("  {} pulls [{}]", client, labels_of(records)));
  for (const SentRecord& record : records) {
    checks.offered(record);
    check_has_no_children(record);
    remote.receive(record);
    remote.consume(record, client);
  }
  return records.size();
}

void World::take_callback(const ModelRemote::Callback& callback) {
  using Says = ModelRemote::Callback::Says;
  ++callbacks;
  refusals += callback.says == Says::refused ? 1 : 0;
  const SentRecord& record = callback.record;
  if (callback.says != Says::progress) checks.answered(record.path(), record.id);
  const std::string result = engine.answer(record.table, callback.client, callback.json());
  history.note(fmt::format(
      "    callback{}{} by {}: {} is {} -> {}", callback.is_repeat ? " again" : "",
      callback.address == remote.address() ? "" : " from an old address",
      std::array{"id", "key and version", "key alone"}.at(static_cast<size_t>(callback.names)), record.label(),
      std::array{"applied", "refused", "in progress"}.at(static_cast<size_t>(callback.says)), result));
}

void World::check_request(const Exchange& exchange) {
  const SentRecord& first = exchange.records.front();
  if (!engine.has_intent(first.table, exchange.idempotency_key) || (!on_postgres_ && !disk.log_is_synced()))
    history.violate("intent first", "a request left before its intent was on disk: " + first.path());
  if (disk.struck()) return;
  for (const SentRecord& record : exchange.records) check_has_no_children(record);
}

void World::check_has_no_children(const SentRecord& record) {
  if (!settings.children || record.table != "items" || !record.deletes()) return;
  check_acknowledgements("parts");
  for (const auto& [path, child] : remote.records()) {
    // settle cannot know of a child that has landed out of order, until it confirms that child.
    const bool known = marked_sent_.contains(child.record.id) && !child.out_of_order;
    if (known && remote.item_with(child.record.parent) == record.key)
      history.violate("parent's delete", fmt::format("{} left while {} points to it", record.label(), path));
  }
}

void World::check_acknowledgements(const std::string& reconciler) {
  for (const RecordView& record : engine.records(reconciler)) {
    if (!record.acknowledged) continue;
    marked_sent_.insert(record.id);
    if (!remote.vouched.contains(record.id))
      history.violate("acknowledgement", fmt::format("{}/{} is marked sent without one", reconciler, record.key));
  }
}

int64_t World::repair(const std::string& reconciler, const std::string& command, const std::string& key,
                      const std::string& remote_id) {
  if (!key.empty()) checks.release(reconciler + "/" + key);
  const int64_t affected = engine.repair(reconciler, command, key, remote_id);
  if (affected > 0 || !key.empty()) {
    history.note(fmt::format("person: {} {}{}{} -> {} affected", command, reconciler, key.empty() ? "" : "/" + key,
                             remote_id.empty() ? "" : " #" + remote_id, affected));
  }
  return affected;
}

int64_t World::settle_by_hand(const std::string& reconciler, const RecordView& record) {
  const ModelRemote::Held* held = remote.look_at(reconciler + "/" + record.key);
  const bool as_sent = record.deletes ? held == nullptr : held != nullptr && held->record.id == record.id;
  if (!as_sent) {
    remote.found_missing(record.id);
    return repair(reconciler, "retry", record.key);
  }
  const std::string remote_id = held == nullptr ? "" : std::to_string(held->remote_id);
  remote.vouch_for(record.id);
  return repair(reconciler, "ack", record.key, remote_id);
}

int64_t World::act_as_person() {
  int64_t affected = 0;
  for (const std::string& name : settings.reconcilers()) {
    affected += repair(name, "approve");
    for (const RecordView& record : engine.records(name)) affected += record.stopped ? settle_by_hand(name, record) : 0;
  }
  return affected;
}

void World::resend(const std::string& reconciler, const std::string& key) {
  remote.look_at(reconciler + "/" + key);
  // A repeat that a person asks for is no second delivery.
  if (repair(reconciler, "resend", key) > 0) remote.deliveries.erase(reconciler + "/" + key);
}

void World::skip_undesired(const std::string& reconciler) {
  const auto rows = desired(reconciler);
  for (const RecordView& record : engine.records(reconciler)) {
    if (record.open && !record.deletes && !rows.contains(record.key)) repair(reconciler, "skip", record.key);
  }
}

std::map<std::string, World::Row> World::desired(const std::string& reconciler) const {
  const bool is_child = reconciler == "parts";
  std::map<std::string, Row> rows;
  for (const std::string& row :
       home.rows(fmt::format("SELECT id, value, {} FROM {} WHERE ({}) AND NOT gone AND id IS NOT NULL GROUP BY id "
                             "HAVING count(DISTINCT value) = 1 AND count(value) = count(*)",
                             is_child ? "item" : "NULL", reconciler, is_child ? "1" : settings.filter))) {
    const auto cells = split(row, '|');
    rows[std::string(cells.at(0))] = {std::string(cells.at(1)), std::string(cells.at(2))};
  }
  return rows;
}

bool World::remote_equals_desired() const {
  std::map<std::string, std::string> values;
  for (const auto& [key, row] : desired("items")) values[key] = row.value;
  return remote.values() == values;
}

Strings World::broken_promises() {
  for (const std::string& name : settings.reconcilers()) check_acknowledgements(name);
  if (settings.in_doubt != "resend" && !settings.pulled) {
    if (std::ranges::any_of(remote.applications, [](const auto& version) { return version.second > 1; }))
      history.violate("duplicates", "a version was applied twice");
    for (const auto& [path, times] : remote.deliveries) {
      if (times > 1 && settings.mode == "once") history.violate("duplicates", path + " was delivered twice");
    }
  }
  Strings broken;
  for (const auto& [invariant, violation] : history.violations) broken.push_back(invariant + ": " + violation.how);
  return broken;
}

}  // namespace settle::test
