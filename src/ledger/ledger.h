#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <unordered_map>

#include "ledger/inbox_rows.h"
#include "ledger/rows.h"

// The ledger holds what remotes have acknowledged, and what is still open. It only stores: every decision is made
// above it. Any thread may call it, and a failure is an Error.
//
//   ledger.reconciler(name)                              one query, on the ledger as it is now
//   ledger.read([&](Read& read) { ... })                 several queries, on one unchanging view
//   ledger.write([&](Write& write) { ... })              one durable transaction
//
// Only `Write` has methods that change anything, and only `Ledger::write` makes one. So a function that takes a
// `Write&` is certainly within a transaction.
namespace settle {

class Store;

/// The ledger's queries. While its thread has a transaction, a query sees what that transaction sees.
class LedgerReader {
 public:
  LedgerReader(const LedgerReader&) = delete;
  LedgerReader& operator=(const LedgerReader&) = delete;

  // Reconcilers and runs.
  std::vector<ReconcilerState> reconcilers();
  /// Its id is 0 if the ledger has not heard of it.
  ReconcilerState reconciler(const std::string& name);
  /// Whether a run or a repair has the reconciler's lock.
  bool is_locked(ReconcilerId id);
  /// The latest runs that sent at least so many records, newest first.
  std::vector<RunSummary> summaries(ReconcilerId id, int64_t least_requested, size_t most);
  std::optional<RunSummary> last_summary(ReconcilerId id) {
    std::vector<RunSummary> last = summaries(id, 0, 1);
    return last.empty() ? std::nullopt : std::optional(std::move(last.front()));
  }

  // Records, by key.
  /// Reads the next keys after `after`, in the order of their bytes. Returns whether more may follow.
  bool fingerprints(ReconcilerId id, std::string_view after, Fingerprints& page);
  /// Fills in each of `entries` whose key is known.
  void load(ReconcilerId id, std::span<Entry* const> entries);
  /// Every version of each entry, oldest first, so that its latest comes last.
  std::vector<std::vector<PastVersion>> versions(ReconcilerId id, std::span<const Entry> entries);
  /// The remote ids of those records that have one.
  RemoteIds remote_ids(std::span<const ChangeId> origins);
  RemoteIds remote_ids(std::span<const Entry> entries);
  /// One record's remote id as a cell. Empty if it has none.
  std::string remote_id(ChangeId origin) { return remote_ids(std::array{origin})[origin]; }
  /// Whether a record has lost its remote id, and its children have not been told yet.
  bool has_lost_ids(ReconcilerId id);
  /// The keys of the next records whose late request is due by `until`. Moves `after` past them.
  std::vector<std::string> late_requests(ReconcilerId id, LatePosition& after, Time until, size_t most);
  ToConfirm count_to_confirm(ReconcilerId id, Time now);

  // The content of changes.
  /// The reconciler's last set that begins at or before `change`.
  std::optional<ChangeSet> change_set(ChangeId change);
  std::optional<ChangeSet> last_change_set(ReconcilerId id) { return change_set(IdRange::of(id).last); }
  /// Gives, for each change, the change whose payload it carries. Most changes carry their own.
  std::vector<ChangeId> contents_of(std::vector<ChangeId> changes);
  /// The last page that begins at or before `change`.
  PayloadPage payloads(ChangeId change);
  /// The first pages that begin within `firsts`.
  std::vector<PayloadPage> payloads_in(IdRange firsts, size_t most);

  // Open changes, by id.
  /// The first `most` in `ids`.
  std::vector<OpenChange> open_changes(IdRange ids, size_t most);
  /// All that are in these ranges, in the order of the ranges.
  std::vector<OpenChange> open_changes(std::span<const IdRange> ranges);
  /// The first `most` in `ids` that have no progress.
  std::vector<OpenChange> untouched(IdRange ids, size_t most);
  /// The next changes that have progress and a due time, and are not held, up to those that the request `last_tried`
  /// was about. Deletes and changes with a prior version are `early`, and have a queue of their own.
  std::vector<OpenChange> queued(ReconcilerId id, bool early, QueuePosition after, RequestId last_tried, size_t most);
  /// The first changes that are held, failed, invalid, in doubt or blocked.
  std::vector<OpenChange> problems(ReconcilerId id, size_t most);
  std::vector<OpenChange> with_condition(IdRange ids, Condition condition, size_t most);
  /// The open change whose prior version is `prior`, or 0.
  ChangeId successor(ChangeId prior);
  OpenTally tally(ReconcilerId id);
  /// The largest groups of changes that have progress, by cause.
  std::vector<OpenGroup> causes(ReconcilerId id, size_t most);

  // Requests and history.
  /// The highest id of a request or a lease. If there is none, the start of the reconciler's block.
  RequestId last_request(ReconcilerId id);
  /// The requests that may be under way.
  std::vector<StoredRequest> intents(ReconcilerId id);
  std::optional<StoredRequest> request(RequestId id);
  /// Oldest first.
  std::vector<HistoryLine> history(ChangeId change);
  /// Reads the histories of these changes at once. If that would take much memory, each is read when it is asked for.
  Histories histories(std::vector<ChangeId> changes);

  // Clients and connections. A `subject` is a reconciler or an inbox.
  std::vector<Calls> callers(const std::string& subject);
  ConnectionState connection(const std::string& name);

  // Uploads.
  std::optional<Upload> upload_by_key(const std::string& inbox, const std::string& client,
                                      const std::string& idempotency_key);
  std::optional<Upload> upload_after(const std::string& inbox, int64_t id);
  std::string upload_body(int64_t upload);
  InboxState inbox(const std::string& name);
  std::vector<FormerReading> former_readings(const std::string& name);
  /// The records of those keys that are known, in any order.
  std::vector<InboxRecord> inbox_records(const std::string& inbox, std::span<const std::string> keys);
  /// The next few records by id. None at the end.
  std::vector<InboxRecord> inbox_records_after(const std::string& inbox, int64_t id);
  /// Oldest first.
  std::vector<Arrival> arrivals(const std::string& inbox, const std::string& key);
  std::vector<Arrival> invalid_arrivals(const std::string& inbox, const Arrival& after, size_t most);

  // A shared ledger is one on which several runs may send for one reconciler at once.
  [[nodiscard]] bool is_shared() const;
  /// The runs that can still write to a shared ledger.
  std::vector<RunId> live_runs();
  std::vector<Claim> claims(ReconcilerId id);
  /// The most bytes that a key may have, as the ledger spells it.
  [[nodiscard]] size_t longest_key() const;

  // For undo.
  /// The run's last saved rows whose id is below `before`.
  std::optional<SavedRows> saved_rows(ReconcilerId id, RunId run, int64_t before);
  /// Newest first.
  std::vector<RunId> runs_with_saved_rows(ReconcilerId id, size_t most);

  // For pruning and checking.
  /// The last change that was found before that time, or 0.
  ChangeId last_change_before(ReconcilerId id, Time before);
  /// The first change that an undo may need, or 0.
  ChangeId earliest_saved_change(ReconcilerId id);
  /// Says what is wrong with how the ledger is stored.
  std::vector<std::string> damage();

 protected:
  explicit LedgerReader(Store& store) : store_(store) {}
  ~LedgerReader() = default;
  /// Runs several queries on one unchanging view.
  void snapshot(const std::function<void()>& work);

  Store& store_;
};

/// A transaction, within which all queries see one unchanging view.
class Read : public LedgerReader {
  friend class Ledger;
  friend class Write;
  explicit Read(Store& store) : LedgerReader(store) {}
};

/// A transaction that may write. Only one runs at a time.
class Write : public Read {
 public:
  // Reconcilers and runs.
  void enrol(const std::string& name);
  /// Stores the part of the state that scans and pruning alter. The methods below store the other parts.
  void save(const ReconcilerState& state);
  /// Stores `address`, `last_address` and `last_address_after`, and forgets `delete_route`.
  void set_address(const ReconcilerState& state);
  /// Notes that a record was acknowledged at `last_address`, unless the reconciler has an `address` already.
  void keep_address(ReconcilerId id);
  void set_delete_route(ReconcilerId id, Digest route);
  void count_revision(ReconcilerId id);
  void set_paused(ReconcilerId id, std::string_view by);
  /// Stores a run's summary. If the previous run did nothing, its summary is replaced, so idle runs take no space.
  void add_summary(ReconcilerId id, const RunSummary& summary);

  // Records, by key.
  /// Stores all of each entry except `open` and `progress`. It is fastest in key order.
  void put(ReconcilerId id, std::span<const Entry* const> entries);
  void archive(ReconcilerId id, std::span<const PastVersion> versions);
  /// Forgets these records with their past versions.
  void drop_records(ReconcilerId id, std::span<const std::string> keys);
  /// Stores each remote id. An empty one is forgotten.
  void put_remote_ids(const RemoteIds& cells);
  /// Notes that the records whose keys have these digests no longer have the remote id that their children were given.
  void add_lost_ids(ReconcilerId id, std::span<const Digest> keys);
  /// Returns what `add_lost_ids` has noted, and forgets it.
  std::vector<Digest> take_lost_ids(ReconcilerId id);

  // The content of changes.
  void add_change_set(const ChangeSet& set);
  /// Gives the payloads of a stored set the field names of `set.shape`.
  void set_shape(const ChangeSet& set);
  /// Replaces any page that begins at the same change.
  void add_payloads(const PayloadPage& page);
  void drop_payloads(ChangeId first);

  // Open changes, by id.
  /// Opens changes, and ignores their progress. It is fastest in id order.
  void open(std::span<const OpenChange> changes);
  /// The ranges must not overlap. Returns how many of the changes were open, as the database counts them.
  int64_t close(ReconcilerId id, std::span<const IdRange> changes);
  /// Stores the progress of those changes that have any.
  void put_progress(ReconcilerId id, std::span<const OpenChange> changes);

  // Requests and history.
  /// Takes an id for a lease from among those of requests, so that the two share one order.
  RequestId new_lease(ReconcilerId id);
  void add_intents(std::span<const StoredRequest> requests);
  void drop_intents(std::span<const IdRange> requests);
  void add_requests(std::span<const StoredRequest> requests);
  void set_rule(RequestId id, Rule rule);
  void add_history(std::span<const HistoryLine> lines);
  void add_saved_rows(ReconcilerId id, const SavedRows& saved);
  /// Replaces that run's last claim.
  void put_claim(ReconcilerId id, const Claim& claim);

  // Clients and connections.
  /// Adds to the client's totals. An earlier `unanswered_since` stays.
  void add_calls(const std::string& subject, const Calls& calls);
  void note_answered(const std::string& subject, const std::string& client);
  void save_connection(const std::string& name, const ConnectionState& state);
  /// Counts the connection's requests after `before`. It forgets earlier ones, and moves any after `latest` back to it.
  PaceWindow pace(const std::string& connection, Time before, Time latest);
  void put_pace(const std::string& connection, RequestId request, Time at);

  // Uploads. An upload's client and time are stored with the upload alone.
  /// Returns the upload's id. Ids grow in the order of their commits.
  int64_t add_upload(const std::string& inbox, const Upload& upload, std::string_view body);
  void set_reply(const Upload& upload);
  void save_inbox(const std::string& name, const InboxState& state);
  /// Makes `reading` the inbox's settings, and returns how far they have read. The settings that it had become a former
  /// reading. If `reading` is a former one, its records and arrivals come back.
  InboxState switch_reading(const std::string& name, const std::string& reading);
  /// No two of the records may have one key.
  void put_inbox_records(const std::string& inbox, std::span<const InboxRecord> records);
  void add_arrivals(const std::string& inbox, std::span<const Arrival> arrivals);

  // Pruning.
  /// Forgets up to `most` each of the runs, saved rows, requests and history from before that time, but none that an
  /// open change needs. `last` is the last change of that time. Returns how many it forgot in all.
  int64_t prune_events(ReconcilerId id, Time before, ChangeId last, int64_t most);
  /// Forgets these keys' past versions up to `last`, and gives the content of the versions that remain.
  std::vector<ChangeId> prune_versions(ReconcilerId id, std::span<const std::string> keys, ChangeId last);
  /// Forgets the sets within `ids` of which nothing is left, but never the reconciler's last.
  void prune_change_sets(IdRange ids);
  /// Forgets up to `most` uploads from before that time. An upload goes only once the inbox's present settings and all
  /// its former ones have read it, and by none of them does it hold the latest record of a key.
  int64_t prune_uploads(const std::string& inbox, Time before, int64_t most);

 private:
  friend class Ledger;
  explicit Write(Store& store) : Read(store) {}
};

/// A ledger on SQLite or PostgreSQL. Only its Store differs between the two.
class Ledger : public LedgerReader {
 public:
  explicit Ledger(std::unique_ptr<Store> store);
  ~Ledger();

  /// Runs `work` as one durable transaction. If `work` throws, nothing of it is kept.
  void write(const std::function<void(Write&)>& work);
  /// Runs `work` on one unchanging view, and holds up no writer.
  void read(const std::function<void(Read&)>& work);

  /// Returns null if another command has the lock.
  std::unique_ptr<LedgerLock> try_lock(ReconcilerId id, Right right);
  RunId begin_run();
  /// A clock that is the same for every host that uses this ledger.
  Clock& clock();

  /// Writes a copy of one moment as a new file.
  void back_up(const std::filesystem::path& file);
  /// Copies what a run of these reconcilers reads into a ledger that vanishes with its object.
  std::unique_ptr<Ledger> scratch_copy(std::span<const ReconcilerId> ids);
  /// Copies everything into `target`, which must be new or itself moved away, and leaves this ledger unusable. Gives
  /// the number of rows in each table. `along` moves whatever else must go, while no run is under way.
  std::vector<std::pair<std::string, int64_t>> move_to(Ledger& target, const std::function<void()>& along);

 private:
  std::unique_ptr<Store> owned_;
};

}  // namespace settle
