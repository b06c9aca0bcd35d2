// Pruning, checking and copying.

#include "ledger/columns.h"
#include "ledger/ledger.h"

namespace settle {
namespace {

using namespace columns;

}  // namespace

ChangeId LedgerReader::last_change_before(ReconcilerId id, Time before) {
  return store_.number("last_change_before", id, to(before));
}

ChangeId LedgerReader::earliest_saved_change(ReconcilerId id) { return store_.number("earliest_saved_change", id); }

int64_t Write::prune_events(ReconcilerId id, Time before, ChangeId last, int64_t most) {
  return store_.changed("prune_summaries", id, most, to(before)) +
         store_.changed("prune_saved_rows", id, most, to(before)) +
         store_.changed("prune_requests", id, most, to(before)) +
         store_.changed("prune_history", id, last, to(before), most);
}

std::vector<PayloadPage> LedgerReader::payloads_in(IdRange firsts, size_t most) {
  const auto read = [](Row row) { return PayloadPage{row.integer(0), row.integer(1), std::string(row.text(2))}; };
  return store_.all("payloads_after", read, firsts.first - 1, firsts.last, static_cast<int64_t>(most));
}

void Write::drop_payloads(ChangeId first) { store_.run("drop_payloads", first); }

std::vector<ChangeId> Write::prune_versions(ReconcilerId id, std::span<const std::string> keys, ChangeId last) {
  store_.run("prune_borrowed", rows_of(keys), id, last);
  store_.run("prune_versions", rows_of(keys), id, last);
  return store_.numbers("contents_of_versions", rows_of(keys), id);
}

void Write::prune_change_sets(IdRange ids) { store_.run("prune_change_sets", ids.first, ids.last); }

std::vector<std::string> LedgerReader::damage() {
  const auto read = [](Row row) { return std::string(row.text(0)); };
  const std::vector<std::string> found = store_.all("integrity", read);
  return found.empty() ? store_.all("inconsistencies", read) : found;
}

void Ledger::back_up(const std::filesystem::path& file) { store_.back_up(file); }

}  // namespace settle
