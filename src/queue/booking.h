#pragma once

#include <deque>
#include <map>
#include <unordered_map>

#include "model/lifecycle/lifecycle.h"
#include "queue/edit.h"
#include "queue/records.h"

namespace settle {

/// Passes events to the state machine, and writes what follows from them to the ledger. Apart from a scan's own
/// changes, this is the only way in which a record is altered. It gathers its writes in sets, so call `flush` before
/// the transaction ends, and before reading from the ledger anything that was booked.
class Booking {
 public:
  /// What an event called for, and whether the change is still open after it.
  struct Result : Effects {
    bool open = true;
  };

  Booking(Write& transaction, Records& records, Time at, RunId run = 0)
      : write(transaction), now(at), records_(records), run_(run) {}

  /// Reads these records in one query, so that the events which follow need no query each.
  void load(std::vector<std::string> keys);
  /// Takes over entries that were read within this transaction, for the same purpose.
  void adopt(std::vector<Entry> entries);
  /// The record as the events so far have left it. The reference holds until `flush`.
  const Entry& entry(std::string_view key) { return edit_of(key).entry; }
  /// Brings a change that was read earlier up to date with the events so far. Returns false if it has closed.
  bool refresh(OpenChange& change) const;

  template <class Event>
  Result apply(std::string_view key, const Event& event) {
    Entry& entry = edit_of(key).entry;
    Result result{settle::apply(entry, event, {records_.policy, now, found_at(entry, entry.open), next_id()}),
                  entry.open};
    after_whole(entry, result);
    return result;
  }

  /// Alters `change` too. The record's entry is read only if the event needs it.
  template <class Event>
  Result apply(OpenChange& change, const Event& event) {
    constexpr bool never_needs_entry = requires(Context context) { settle::apply(change, event, context); };
    constexpr bool may_do_without = requires { needs_whole_entry(change, event); };
    if constexpr (never_needs_entry) {
      const std::optional<Progress> before = change.progress;
      settle::apply(change, event, {records_.policy, now, found_at(change, true)});
      if (change.progress != before) keep_progress(change);
      return {};
    } else {
      if constexpr (may_do_without) {
        if (!needs_whole_entry(change, event) && !is_loaded(change)) return apply_without_entry(change, event);
      }
      Result result = apply(records_.key_of(change), event);
      refresh(change);
      return result;
    }
  }

  /// Adds a line to a version's history.
  void note(ChangeId version, const HistoryNote& note) { add_line(history_, version, note); }
  void flush();

  Write& write;
  const Time now;
  Counts counts;  ///< What has been acknowledged. `rows_affected` is complete only after `flush`.

 private:
  struct LoadedEdit : Edit {
    Entry original;
  };

  template <class Event>
  Result apply_without_entry(OpenChange& change, const Event& event) {
    std::swap<OpenChange>(partial_, change);
    partial_.open = true;
    Result result{settle::apply(partial_, event, {records_.policy, now, found_at(partial_, true)}), partial_.open};
    std::swap<OpenChange>(partial_, change);
    after_partial(change, result);
    return result;
  }

  LoadedEdit& edit_of(std::string_view key);
  [[nodiscard]] bool is_loaded(const OpenChange& change) const {
    return !by_origin_.empty() && by_origin_.contains(change.origin);
  }
  Time found_at(const OpenChange& change, bool open);
  ChangeId next_id();
  void keep_progress(const OpenChange& change);
  void keep_remote_id(ChangeId origin, const Effects& effects);
  void after_partial(const OpenChange& change, const Result& result);
  void after_whole(const Entry& entry, const Result& result);
  void write_entries();
  void write_remote_ids();

  Records& records_;
  RunId run_;
  Entry partial_;  ///< Stands in for the entry of a change whose event does not need it.

  // What is still to be written.
  std::deque<LoadedEdit> edits_;
  std::unordered_map<std::string_view, LoadedEdit*> by_key_;
  std::unordered_map<ChangeId, LoadedEdit*> by_origin_;
  std::map<ChangeId, OpenChange> progressed_;  ///< By id. None of these is among `edits_`.
  std::vector<IdRange> acknowledged_;          ///< Nor is any of these.
  std::vector<PastVersion> acknowledged_earlier_;
  std::optional<ChangeSet> new_versions_;
  RemoteIds remote_ids_;
  /// The parents among `remote_ids_` that may have had another id before: the digests of their keys, by their origins.
  std::map<ChangeId, Digest> parents_with_new_ids_;
  std::vector<HistoryLine> history_;
  int64_t acknowledged_at_last_flush_ = 0;
};

}  // namespace settle
