#pragma once

#include <deque>
#include <functional>

#include "ledger/ledger.h"
#include "ledger/payloads.h"
#include "model/policy.h"

namespace settle {

/// Reads one reconciler's records and open changes from the ledger. It is for one thread at a time.
class Records {
 public:
  /// Takes a page of changes, and returns whether to go on. It may write to the ledger.
  using VisitChanges = std::function<bool(std::vector<OpenChange>&)>;
  using VisitEntries = std::function<bool(std::vector<Entry>&)>;

  Records(LedgerReader& reader, const ReconcilerState& state, const Policy& its_policy)
      : ledger(reader), id(state.id), name(state.name), policy(its_policy), payloads(reader) {}

  /// The entries of these keys, in the same order. A key that the ledger does not know gets an empty entry.
  std::vector<Entry> load(std::vector<std::string> keys);
  Entry load_one(std::string_view key) { return std::move(load({std::string(key)}).front()); }
  std::string key_of(const OpenChange& change) { return std::string(payloads.payload(change.latest.content).key); }
  /// For each of these versions, the open change that would send it next. There is a gap for each that has ended.
  std::vector<std::optional<OpenChange>> changes_sending(std::span<const IdRange> versions);
  /// One of an entry's versions with how it ended. Nothing if it has been pruned, or is the open one.
  std::optional<PastVersion> ended_version(const Entry& entry, ChangeId version);

  /// Visits the changes that were open when the call began, in the order of their ids.
  void for_each_open(const VisitChanges& visit);
  /// Visits the deletes and the changes with a prior version that are neither held nor stopped.
  void for_each_early(const VisitChanges& visit);
  /// Counts those early changes, up to `most`.
  int64_t count_early(int64_t most);
  /// Visits every record, in the order of the keys.
  void for_each_entry(const VisitEntries& visit);

  /// Visits every stored page of payloads in order, which is much quicker than finding them by key. A page's text has a
  /// line for each id from `first` on, which is empty if that change has no payload. `visit` may replace the page.
  void for_each_payload_page(const std::function<void(ChangeId first, const std::string& lines)>& visit);

  /// Keeps a shape for as long as the shapes of payloads are kept. Codecs recognise a shape by its address.
  const Shape& keep(Shape shape) { return shapes_.emplace_back(std::move(shape)); }

  LedgerReader& ledger;
  const ReconcilerId id;
  const std::string name;
  const Policy& policy;
  PayloadReader payloads;

 private:
  std::deque<Shape> shapes_;
};

}  // namespace settle
