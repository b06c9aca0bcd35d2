// Reconcilers, runs, clients and connections.

#include <fmt/format.h>

#include "base/strings.h"
#include "ledger/columns.h"
#include "ledger/ledger.h"

namespace settle {
namespace {

using namespace columns;

std::vector<std::string> lines_of(std::string_view text) {
  if (text.empty()) return {};
  const std::vector<std::string_view> lines = split(text, '\n');
  return {lines.begin(), lines.end()};
}

ReconcilerState read_state(Row row) {
  return {row.integer(0),         std::string(row.text(1)),  maybe_integer(row, 2),     maybe_integer(row, 3),
          maybe_integer(row, 4),  std::string(row.text(5)),  maybe_time(row, 6),        row.integer(7),
          maybe_time(row, 8),     std::string(row.text(9)),  std::string(row.text(10)), row.integer(11),
          choice<Guard>(row, 12), std::string(row.text(18)), std::string(row.text(13)), row.integer(14),
          maybe_time(row, 15),    row.integer(16),           maybe_integer(row, 17),    lines_of(row.text(19))};
}

}  // namespace

Ledger::Ledger(std::unique_ptr<Store> store) : LedgerReader(*store), owned_(std::move(store)) {}
Ledger::~Ledger() = default;

void Ledger::write(const std::function<void(Write&)>& work) {
  Write transaction(store_);
  store_.transact(true, [&] { work(transaction); });
}

void Ledger::read(const std::function<void(Read&)>& work) {
  Read transaction(store_);
  store_.transact(false, [&] { work(transaction); });
}

void LedgerReader::snapshot(const std::function<void()>& work) { store_.transact(false, work); }
std::unique_ptr<LedgerLock> Ledger::try_lock(ReconcilerId id, Right right) { return store_.try_lock(id, right); }
bool LedgerReader::is_locked(ReconcilerId id) { return store_.is_locked(id); }
bool LedgerReader::is_shared() const { return store_.is_shared(); }
std::vector<RunId> LedgerReader::live_runs() { return store_.live_runs(); }
Clock& Ledger::clock() { return store_.clock(); }
size_t LedgerReader::longest_key() const { return store_.longest_key(); }

std::vector<Claim> LedgerReader::claims(ReconcilerId id) {
  const auto read = [&](Row row) { return Claim{row.integer(0), parse_members(row.text(1), IdRange::of(id).first)}; };
  return is_shared() ? store_.all("claims", read, id) : std::vector<Claim>();
}

void Write::put_claim(ReconcilerId id, const Claim& claim) {
  claim.changes.empty() ? store_.run("drop_claim", id, claim.run)
                        : store_.run("put_claim", id, claim.run, format_members(claim.changes));
}

std::vector<ReconcilerState> LedgerReader::reconcilers() { return store_.all("reconcilers", read_state); }

ReconcilerState LedgerReader::reconciler(const std::string& name) {
  return store_.one("reconciler", read_state, name).value_or(ReconcilerState{.name = name});
}

void Write::enrol(const std::string& name) { store_.run("enrol", name); }

void Write::save(const ReconcilerState& state) {
  store_.run("save_reconciler", to(state.desired_digest), to(state.key_digest), to(state.rules_digest), state.cursor,
             to(state.swept_at), state.desired, to(state.oldest_sent_at), to(state.hold), state.held_for_address,
             to(state.pruned_at), state.pruned_through, fmt::to_string(fmt::join(state.parents, "\n")), state.id);
}

void Write::set_address(const ReconcilerState& state) {
  store_.run("set_address", state.address, state.last_address, state.last_address_after, state.id);
}

void Write::keep_address(ReconcilerId id) { store_.run("keep_address", id); }

void Write::set_delete_route(ReconcilerId id, Digest route) { store_.run("set_delete_route", route, id); }

void Write::count_revision(ReconcilerId id) { store_.run("count_revision", id); }

void Write::set_paused(ReconcilerId id, std::string_view by) { store_.run("set_paused", by, id); }

RunId Ledger::begin_run() {
  RunId id = 0;
  store_.transact(true, [&] { id = store_.number("begin_run"); });
  store_.keep_alive(id);
  return id;
}

void Write::add_summary(ReconcilerId id, const RunSummary& summary) {
  const Counts& counts = summary.counts;
  store_.run("drop_idle_summary", id);
  store_.run("add_summary", id, summary.run, to(summary.finished_at), counts.rows_requested, counts.acknowledged,
             counts.rows_affected, summary.problem, to(summary.scanned_at), to(summary.in_step_at));
}

std::vector<RunSummary> LedgerReader::summaries(ReconcilerId id, int64_t least_requested, size_t most) {
  const auto read = [](Row row) {
    return RunSummary{row.integer(0),           time(row, 1),       {row.integer(2), row.integer(3), row.integer(4)},
                      std::string(row.text(5)), maybe_time(row, 6), maybe_time(row, 7)};
  };
  return store_.all("summaries", read, id, least_requested, static_cast<int64_t>(most));
}

void Write::add_calls(const std::string& subject, const Calls& calls) {
  store_.run("add_call", subject, calls.client, to(calls.kind), calls.calls, calls.rows_requested, calls.rows_affected,
             to(calls.last_at), to(calls.unanswered_since));
}

void Write::note_answered(const std::string& subject, const std::string& client) {
  store_.run("note_answered", subject, client);
}

std::vector<Calls> LedgerReader::callers(const std::string& subject) {
  const auto read = [](Row row) {
    return Calls{std::string(row.text(0)), choice<CallKind>(row, 1), row.integer(2),
                 row.integer(3),           row.integer(4),           time(row, 5),
                 maybe_time(row, 6)};
  };
  return store_.all("callers", read, subject);
}

ConnectionState LedgerReader::connection(const std::string& name) {
  const auto read = [](Row row) { return ConnectionState{maybe_time(row, 0), maybe_time(row, 1), maybe_time(row, 2)}; };
  return store_.one("connection", read, name).value_or(ConnectionState{});
}

void Write::save_connection(const std::string& name, const ConnectionState& state) {
  store_.run("save_connection", name, to(state.paused_at), to(state.paused_until), to(state.acknowledged_at));
}

PaceWindow Write::pace(const std::string& connection, Time before, Time latest) {
  store_.run("forget_pace", connection, to(before));
  store_.run("rewind_pace", to(latest), connection);
  return store_
      .one(
          "pace",
          [](Row row) {
            return PaceWindow{row.integer(0), time(row, 1)};
          },
          connection)
      .value();
}

void Write::put_pace(const std::string& connection, RequestId request, Time at) {
  store_.run("put_pace", connection, request, to(at));
}

}  // namespace settle
