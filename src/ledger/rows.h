#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/request.h"
#include "model/saved_rows.h"

// What the ledger stores, beside the model's own types.
namespace settle {

/// What a lock on a reconciler is for. Only on a shared ledger may several send at once, and then one scans at a time.
enum class Right { send, scan, repair };

/// A lock that is released when this object is destroyed, or when its process dies.
struct LedgerLock {
  virtual ~LedgerLock() = default;
};

/// The open changes that a run has taken from the queue of a shared ledger.
struct Claim {
  RunId run = 0;
  std::vector<IdRange> changes;
};

struct ReconcilerState {
  ReconcilerId id = 0;  ///< 0: the ledger has not heard of it.
  std::string name;
  std::optional<Digest> desired_digest;  ///< None until a scan has completed.
  std::optional<Digest> key_digest;
  std::optional<Digest> rules_digest;
  std::string cursor;  ///< How far the source has been read. Only the source knows what it means.
  std::optional<Time> swept_at;
  int64_t desired = 0;
  std::optional<Time> oldest_sent_at;
  std::string address;               ///< A digest of where records were acknowledged. Empty until one is.
  std::string last_address;          ///< A digest of where requests go, acknowledged or not.
  RequestId last_address_after = 0;  ///< Requests and leases up to this one went to some earlier address.
  Guard hold = Guard::none;
  std::string held_for_address;  ///< The address that the last run had, if that is why the reconciler is held.
  std::string paused_by;
  /// Grows whenever open changes are altered without the reconciler's lock, as by a late answer. A run that sees it
  /// grow reads again what it has in hand.
  int64_t revision = 0;
  std::optional<Time> pruned_at;
  ChangeId pruned_through = 0;
  std::optional<Digest> delete_route;  ///< The last route that acknowledged a delete.
  /// The reconcilers that its `[needs]` named when it last ran. They must know of it even while its file is broken.
  std::vector<std::string> parents;

  /// The address that the last run had. It stands in for today's where that takes a secret which is not at hand.
  [[nodiscard]] const std::string& usual_address() const {
    return hold == Guard::address ? held_for_address : last_address;
  }
  bool operator==(const ReconcilerState&) const = default;
};

/// The numbers that every run logs.
struct Counts {
  int64_t rows_requested = 0;  ///< Records sent, each once.
  int64_t acknowledged = 0;    ///< Those that the remote confirmed.
  int64_t rows_affected = 0;   ///< Ledger rows that this marked, as the database counted them.
  int64_t flagged = 0;         ///< Of those requested. The ledger does not keep it.

  void operator+=(const Counts& more) {
    flagged += more.flagged;
    rows_requested += more.rows_requested;
    acknowledged += more.acknowledged;
    rows_affected += more.rows_affected;
  }
};

struct RunSummary {
  RunId run = 0;
  Time finished_at;
  Counts counts;
  std::string problem;
  std::optional<Time> scanned_at;  ///< The last complete scan, by this run or an earlier one.
  std::optional<Time> in_step_at;  ///< The end of the last run that left no work.
};

/// A stretch of a reconciler's keys in order, each with what the last scan saw.
class Fingerprints {
 public:
  void clear() {
    keys_.clear();
    items_.clear();
  }
  void add(std::string_view key, std::optional<Digest> seen) {
    items_.push_back({keys_.size(), key.size(), seen});
    keys_.append(key);
  }
  [[nodiscard]] size_t size() const { return items_.size(); }
  [[nodiscard]] std::string_view key(size_t index) const {
    return {keys_.data() + items_[index].offset, items_[index].size};
  }
  [[nodiscard]] const std::optional<Digest>& seen(size_t index) const { return items_[index].seen; }

 private:
  struct Item {
    size_t offset;
    size_t size;
    std::optional<Digest> seen;
  };
  std::string keys_;
  std::vector<Item> items_;
};

struct PayloadPage {
  ChangeId first = 0;
  int64_t size = 0;  ///< Unpacked.
  std::string packed;
};

/// A place in the queue of changes that have progress, which is ordered by `last_tried` and then by id.
struct QueuePosition {
  RequestId last_tried = 0;
  ChangeId id = 0;
};

/// Open changes that are alike.
struct OpenGroup {
  State state = State::waiting;
  Guard guard = Guard::none;
  bool stopped = false;  ///< Runs alone will never finish them.
  std::string holder;    ///< The client that has leased them.
  std::string cause;
  int64_t changes = 0;
};

struct OpenTally {
  int64_t total = 0;
  int64_t untouched = 0;
  std::vector<OpenGroup> groups;  ///< Of all but the untouched, whatever their cause.
  IdRange span;                   ///< The lowest and the highest open id.
  std::optional<std::pair<ChangeId, Time>> oldest_with_progress;
};

/// A request as the ledger keeps it: its members by id, and a digest in place of its body.
struct StoredRequest {
  RequestId id = 0;
  RunId run = 0;
  std::string idempotency_key;
  Op op = Op::create;
  bool probe = false;
  std::string target;
  Digest digest = 0;
  std::vector<IdRange> members;  ///< The versions that it carried, in order.
  Time sent_at;
  Time answered_at;
  Reply reply;
  Rule rule = Rule::unknown;  ///< Which rule judged the reply.
};

/// What a request showed about some changes, or what a client or a person did to them.
struct HistoryLine {
  static constexpr int64_t block = 128;  ///< `changes` never crosses a multiple of this.
  // What a client's line may say, beside the outcomes `acknowledged` and `refused`.
  static constexpr std::string_view offered = "offered";
  static constexpr std::string_view progress = "progress";

  IdRange changes;
  RequestId request = 0;  ///< The request or the lease. 0 for an answer or a command.
  Time at;
  std::string what;  ///< The spelling of an outcome or a command, or one of the two words above.
  std::string detail;
  std::string who;   ///< The client or the person. Empty for a request.
  std::string mark;  ///< Tells the list of answers that this one came in from any other, if anything does.

  [[nodiscard]] bool is_request() const { return who.empty(); }
  /// Whether the change was given to the remote here, by a request or a pull.
  [[nodiscard]] bool is_delivery() const { return is_request() || what == offered; }
  [[nodiscard]] bool is_command() const {
    return !is_delivery() && what != progress && !is(Outcome::acknowledged) && !is(Outcome::refused);
  }
  [[nodiscard]] bool is(Outcome outcome) const { return what == name_of(outcome); }
};

/// The words of a `HistoryLine`, before they are copied into one.
struct HistoryNote {
  RequestId request = 0;
  Time at;
  std::string_view what;
  std::string_view detail;
  std::string_view who;
  std::string_view mark;
};

/// Adds a line for one change. If the last line says the same of the change before, that line grows instead.
void add_line(std::vector<HistoryLine>& lines, ChangeId change, const HistoryNote& note);

/// Gives a change's history, oldest first.
using Histories = std::function<std::vector<HistoryLine>(ChangeId)>;
/// Remote ids as cells, by the origin of their record.
using RemoteIds = std::map<ChangeId, std::string>;

/// A place among the records that have a late request, which are ordered by when they are due and then by key.
struct LatePosition {
  Time time = Time(-1ms);
  std::string key;
};

/// The settled records that a late request may have overwritten.
struct ToConfirm {
  int64_t records = 0;
  int64_t due = 0;  ///< How many of them the next run will confirm.
};

struct ConnectionState {
  std::optional<Time> paused_at;
  std::optional<Time> paused_until;
  std::optional<Time> acknowledged_at;
};

struct PaceWindow {
  int64_t requests = 0;
  Time oldest;
};

enum class CallKind { pull, ack, upload };
constexpr auto spellings(CallKind /*tag*/) { return std::to_array<std::string_view>({"pull", "ack", "upload"}); }

/// One client's calls of one kind to a reconciler or an inbox.
struct Calls {
  std::string client;
  CallKind kind = CallKind::pull;
  int64_t calls = 1;
  int64_t rows_requested = 0;  ///< For pulls, the records offered.
  int64_t rows_affected = 0;
  Time last_at;
  std::optional<Time> unanswered_since;  ///< Of pulls: the first to give it records since it last answered any.
};

// Text forms that every kind of ledger shares.
std::string format_members(const std::vector<IdRange>& members);
std::vector<IdRange> parse_members(std::string_view text, RequestId request);
std::string format_saved(const std::vector<SavedRows::Row>& rows);
std::vector<SavedRows::Row> parse_saved(std::string_view text);
std::string format_columns(const Shape& shape);
Shape parse_columns(std::string_view text);

}  // namespace settle
