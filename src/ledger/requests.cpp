// Requests, from intent to reply, and the history of what they, clients and people did to each change.

#include <algorithm>
#include <limits>

#include "ledger/columns.h"
#include "ledger/ledger.h"

namespace settle {
namespace {

using namespace columns;

StoredRequest read_request(Row row) {
  const Reply::Kind kind = row.value(10).is_null() ? Reply::Kind::lost : Reply::Kind::answered;
  return {row.integer(0),
          row.integer(1),
          std::string(row.text(2)),
          choice<Op>(row, 3),
          row.integer(4) != 0,
          std::string(row.text(5)),
          row.integer(6),
          parse_members(row.text(7), row.integer(0)),
          time(row, 8),
          time(row, 9),
          {kind, static_cast<int>(row.integer(10)), std::string(row.text(11)), std::string(row.text(12))},
          choice<Rule>(row, 13)};
}

void write_requests(Store& store, std::string_view statement, std::span<const StoredRequest> requests) {
  std::vector<std::string> members;
  for (const StoredRequest& request : requests) members.push_back(format_members(request.members));
  const auto fill = [&](size_t index, Values values) {
    const StoredRequest& request = requests[index];
    const Reply& reply = request.reply;
    std::ranges::copy(
        std::array{to(request.id), to(request.run), to(request.idempotency_key), to(request.op), flag(request.probe),
                   to(request.target), to(request.digest), to(members[index]), to(request.sent_at),
                   to(request.answered_at), reply.kind == Reply::Kind::answered ? to(reply.status) : Value{},
                   to(reply.headers), Value::of_text(reply.body, Type::blob), to(request.rule)},
        values.begin());
  };
  if (!requests.empty()) store.run(statement, Rows{requests.size(), fill});
}

/// The column `who` holds a client's name and, after this sign, any mark.
constexpr std::string_view mark_sign = " #";

using HistoryByChange = std::unordered_map<ChangeId, std::vector<HistoryLine>>;

/// Gives nothing if there are `most` lines or more.
std::optional<HistoryByChange> read_history(Store& store, std::span<const IdRange> changes, int64_t most) {
  HistoryByChange found;
  int64_t count = 0;
  const auto add = [&](Row row) {
    const std::string_view signer = row.text(6);
    const size_t mark = std::min(signer.rfind(mark_sign), signer.size());
    const ChangeId last = std::min(row.integer(1), row.integer(8));
    for (ChangeId id = std::max(row.integer(0), row.integer(7)); id <= last; ++id, ++count) {
      found[id].push_back({{id, id},
                           row.integer(2),
                           time(row, 3),
                           std::string(row.text(4)),
                           std::string(row.text(5)),
                           std::string(signer.substr(0, mark)),
                           std::string(signer.substr(std::min(mark + mark_sign.size(), signer.size())))});
    }
    return count < most;
  };
  if (!changes.empty()) store.each("history", add, rows_of(changes), most);
  if (count >= most) return std::nullopt;
  const auto order = [](const HistoryLine& line) { return std::tuple(line.at, !line.is_delivery(), line.request); };
  for (auto& [id, own] : found) std::ranges::stable_sort(own, {}, order);
  return found;
}

}  // namespace

RequestId LedgerReader::last_request(ReconcilerId id) {
  const IdRange block = IdRange::of(id);
  const auto highest = [&](Row row) { return std::max({block.first, row.integer(0), row.integer(1), row.integer(2)}); };
  return store_.one("last_request", highest, block.first, block.last).value();
}

RequestId Write::new_lease(ReconcilerId id) {
  const RequestId lease = last_request(id) + 1;
  store_.run("set_last_lease", lease, id);
  return lease;
}

void Write::add_intents(std::span<const StoredRequest> requests) { write_requests(store_, "add_intents", requests); }

void Write::drop_intents(std::span<const IdRange> requests) {
  for (const auto& [first, last] : requests) store_.run("drop_intents", first, last);
}

std::vector<StoredRequest> LedgerReader::intents(ReconcilerId id) {
  return store_.all("intents", read_request, IdRange::of(id).first, IdRange::of(id).last);
}

void Write::add_requests(std::span<const StoredRequest> requests) { write_requests(store_, "add_requests", requests); }

std::optional<StoredRequest> LedgerReader::request(RequestId id) { return store_.one("request", read_request, id); }

void Write::set_rule(RequestId id, Rule rule) { store_.run("set_rule", to(rule), id); }

void Write::add_saved_rows(ReconcilerId id, const SavedRows& saved) {
  if (saved.rows.empty()) return;
  const ChangeId earliest = std::ranges::min_element(saved.rows, {}, &SavedRows::Row::change)->change;
  store_.run("add_saved_rows", id, saved.run, saved.request, earliest, to(saved.saved_at), saved.table,
             format_columns(saved.shape), format_saved(saved.rows));
}

std::optional<SavedRows> LedgerReader::saved_rows(ReconcilerId id, RunId run, int64_t before) {
  const auto read = [](Row row) {
    return SavedRows{row.integer(0),           row.integer(1),
                     row.integer(2),           time(row, 3),
                     std::string(row.text(4)), parse_columns(row.text(5)),
                     parse_saved(row.text(6))};
  };
  return store_.one("saved_rows", read, id, run, before);
}

std::vector<RunId> LedgerReader::runs_with_saved_rows(ReconcilerId id, size_t most) {
  return store_.numbers("runs_with_saved_rows", id, static_cast<int64_t>(most));
}

void Write::add_history(std::span<const HistoryLine> lines) {
  std::vector<std::string> signers;
  for (const HistoryLine& line : lines)
    signers.push_back(line.mark.empty() ? line.who : line.who + std::string(mark_sign) + line.mark);
  const auto fill = [&](size_t index, Values values) {
    const HistoryLine& line = lines[index];
    std::ranges::copy(std::array{to(line.changes.first), to(line.request), to(signers[index]), to(line.at),
                                 to(line.what), to(line.changes.last), to(line.detail)},
                      values.begin());
  };
  if (!lines.empty()) store_.run("add_history", Rows{lines.size(), fill});
}

std::vector<HistoryLine> LedgerReader::history(ChangeId change) {
  return std::move(
      read_history(store_, std::array{IdRange{change, change}}, std::numeric_limits<int64_t>::max()).value()[change]);
}

Histories LedgerReader::histories(std::vector<ChangeId> changes) {
  constexpr int64_t most_at_once = 50'000;
  std::ranges::sort(changes);
  changes.erase(std::unique(changes.begin(), changes.end()), changes.end());
  return [this, read = read_history(store_, ranges_of(changes), most_at_once)](ChangeId change) mutable {
    return read ? (*read)[change] : history(change);
  };
}

}  // namespace settle
