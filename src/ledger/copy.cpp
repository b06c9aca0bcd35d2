// Copies a ledger from one store to another, a table at a time.

#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "base/spool.h"
#include "base/strings.h"
#include "ledger/columns.h"
#include "ledger/ledger.h"
#include "ledger/sqlite/sqlite_store.h"

namespace settle {
namespace {

using columns::Row;
using columns::Values;

struct Table {
  const char* name;
  /// What a dry run needs of it: a condition in SQL on {id}, a reconciler's id, or {block}, the range of its changes'
  /// ids. Null if it needs nothing.
  const char* needed = nullptr;
};

constexpr const char* every_row = "true";
constexpr const char* by_id = "reconciler = {id}";
constexpr const char* by_first_change = "first_change {block}";

/// Each comes after those that it refers to.
constexpr auto tables = std::to_array<Table>({{"ledger", every_row},
                                              {"reconciler", every_row},
                                              {"run_summary", by_id},
                                              {"record", by_id},
                                              {"past_version", by_id},
                                              {"change_set", by_first_change},
                                              {"payload", by_first_change},
                                              {"borrowed_content", "change {block}"},
                                              {"open_change", "last_change {block}"},
                                              {"progress", "id {block}"},
                                              {"tally", by_id},
                                              {"remote_id", "origin {block}"},
                                              {"lost_remote_id", by_id},
                                              {"intent", "id {block}"},
                                              {"request", "id {block}"},
                                              {"history", by_first_change},
                                              {"saved_rows"},
                                              {"connection", every_row},
                                              {"pace", every_row},
                                              {"caller"},
                                              {"upload"},
                                              {"upload_body"},
                                              {"inbox"},
                                              {"inbox_record"},
                                              {"arrival"}});

/// What a table holds, in whatever order.
struct Sum {
  int64_t rows = 0;
  uint64_t digest = 0;

  void add(std::span<const Value> row) {
    ++rows;
    Digest own = 0;
    for (const Value& value : row)
      own = digest_of(value.type == Type::integer ? bytes_of(value.integer) : value.text,
                      own ^ (value.is_null() ? 1 : 0));
    digest += static_cast<uint64_t>(own);
  }
  bool operator==(const Sum&) const = default;
};

Sum sum_of(Store& store, const std::string& table) {
  Sum sum;
  store.read_table(table, every_row, [&](Row row) { return sum.add(row.values), true; });
  return sum;
}

void copy_table(Store& from, Store& to, const std::string& table, const std::string& where) {
  constexpr size_t most_bytes = size_t{2} << 20U;
  std::vector<Value> values;
  std::deque<std::string> texts;
  size_t width = 1;
  size_t bytes = 0;
  const auto flush = [&] {
    const auto fill = [&](size_t row, Values out) { std::copy_n(&values[row * width], width, out.begin()); };
    if (!values.empty()) to.add_to_table(table, {values.size() / width, fill});
    values.clear();
    texts.clear();
    bytes = 0;
  };
  from.read_table(table, where, [&](Row row) {
    width = row.values.size();
    for (Value value : row.values) {
      if (value.type == Type::text || value.type == Type::blob) value.text = texts.emplace_back(value.text);
      bytes += sizeof(Value) + values.emplace_back(value).text.size();
    }
    if (bytes > most_bytes) flush();
    return true;
  });
  flush();
}

/// Replaces all that `to` holds. `conditions` says which rows of each table to copy.
void copy_tables(Store& from, Store& to, const std::function<std::vector<std::string>(const Table&)>& conditions) {
  std::for_each(tables.rbegin(), tables.rend(), [&](const Table& table) { to.empty_table(table.name); });
  for (const Table& table : tables) {
    // The triggers of this table count the open changes again.
    if (std::string_view(table.name) == "open_change") to.run("forget_open_counts");
    for (const std::string& where : conditions(table)) copy_table(from, to, table.name, where);
  }
}

}  // namespace

std::unique_ptr<Ledger> Ledger::scratch_copy(std::span<const ReconcilerId> ids) {
  const auto conditions = [&](const Table& table) {
    std::vector<std::string> each;
    if (table.needed == every_row) return each = {every_row};
    for (const ReconcilerId id : table.needed != nullptr ? ids : ids.first(0)) {
      const std::string block = fmt::format("BETWEEN {} AND {}", IdRange::of(id).first, IdRange::of(id).last);
      each.push_back(fmt::format(fmt::runtime(table.needed), fmt::arg("id", id), fmt::arg("block", block)));
    }
    return each;
  };
  auto copy = std::make_unique<Ledger>(scratch_store());
  snapshot([&] { copy->store_.transact(true, [&] { copy_tables(store_, copy->store_, conditions); }); });
  return copy;
}

std::vector<std::pair<std::string, int64_t>> Ledger::move_to(Ledger& target, const std::function<void()>& along) {
  Store& other = target.store_;
  std::vector<std::pair<std::string, int64_t>> counts;
  std::vector<std::unique_ptr<LedgerLock>> locks;
  // So that even an empty one is in use, and is not moved onto itself.
  begin_run();
  if (other.number("moved") == 0 &&
      (!target.reconcilers().empty() || other.number("any_upload") > 0 || other.number("last_run") > 0))
    throw Error(Fault::usage, "the target is a ledger in use", "name a new file or schema");
  store_.transact(true, [&] {
    for (const ReconcilerState& state : reconcilers()) {
      if (!locks.emplace_back(try_lock(state.id, Right::repair)))
        throw Error(Fault::unavailable, fmt::format("a run is busy with {}", state.name),
                    "stop the runs, and try again");
    }
    store_.read_table("record", every_row, [&](Row row) {
      if (row.text(1).size() <= other.longest_key()) return true;
      throw Error(Fault::usage,
                  fmt::format("the key {} has over {} bytes, which the target cannot hold, so nothing was moved",
                              excerpt(row.text(1), 60), other.longest_key()));
    });
    along();
    other.transact(true, [&] {
      copy_tables(store_, other, [](const Table&) { return std::vector<std::string>{every_row}; });
      for (const Table& copied_table : tables) {
        const std::string table = copied_table.name;
        const Sum own = sum_of(store_, table);
        const Sum copied = sum_of(other, table);
        // PostgreSQL's text cannot hold every byte that a remote may have put in a header or an error.
        const bool may_differ = table == "request" || table == "history" || table == "progress" || table == "tally";
        if (own.rows != copied.rows || (own != copied && !may_differ))
          throw Error(Fault::usage,
                      fmt::format("the copy of the table {} differs from it, so nothing was moved", table));
        counts.emplace_back(table, own.rows);
      }
    });
    store_.run("set_moved");
  });
  return counts;
}

}  // namespace settle
