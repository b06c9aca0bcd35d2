#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>

#include "support/dice.h"
#include "support/history.h"
#include "support/sent_record.h"

namespace settle::test {

/// The other system: the records that it holds, the writes that it has yet to apply, and the callbacks that it has yet
/// to make. It applies whatever it is sent, however often and in whatever order, and ignores `@version`.
/// `ModelTransport` is its HTTP interface. A write *lands* when the remote applies it.
class ModelRemote {
 public:
  /// The defaults of the settings that bound how late a write may land, and the simulation's own `ack_within`.
  static constexpr Duration lands_within = 10min;
  static constexpr Duration ack_within = 1min;

  /// What kind of remote it is. These stay the same throughout a history.
  struct Traits {
    bool calls_back = false;
    bool delays_lost = false;      ///< A request that got no answer may land later, within `lands_within`.
    bool delays_accepted = false;  ///< One that got 202 may, within `ack_within` and `lands_within` together.
    /// The first request for a version may land hours later, even after a refusal. A callback then always follows.
    bool overruns = false;
    bool detects_repeats = false;     ///< It answers 409 to a version that it is still working on.
    bool finishes_when_seen = false;  ///< Nothing lands for a key after a person or a probe has looked at it.
    bool atomic = false;              ///< It applies nothing of a batch that it refuses.
  };

  struct Held {
    SentRecord record;
    int64_t remote_id = 0;
    bool out_of_order = false;  ///< It landed after a newer version.
  };

  struct Callback {
    enum class Says { applied, refused, progress };
    enum class Names { id, key_and_version, key_alone };

    SentRecord record;
    std::string client;
    Says says = Says::applied;
    Names names = Names::id;
    int64_t remote_id = 0;
    int address = 0;
    bool is_repeat = false;
    bool waits_for_a_run = false;  ///< So that it arrives in the middle of one.

    [[nodiscard]] std::string json() const;
  };

  ModelRemote(Clock& clock, Dice& dice, History& history) : clock_(clock), dice_(dice), history_(history) {}

  // Taking a record. Each request calls `receive` for each of its records, and then at most one of the others.

  void receive(const SentRecord& record);
  /// Returns the record's remote id, or 0 after a delete.
  int64_t apply(const SentRecord& record);
  /// The request got no useful answer. It lands now, later or never.
  void lose(const SentRecord& record);
  /// The request got 202. It lands now, later or never, and a callback may say which.
  void accept(const SentRecord& record);
  /// The request was turned away. Rarely, the remote applies it later all the same, and calls back.
  void turn_away(const SentRecord& record);
  /// A consumer has pulled the record. It applies it at once or never, and may answer later.
  void consume(const SentRecord& record, const std::string& client);

  /// Whether a repeat of this version would be answered with 409.
  [[nodiscard]] bool is_running(const std::string& id) const;
  /// Whether a refusal of this version is on its way. The remote then refuses a repeat too.
  [[nodiscard]] bool is_refusing(const std::string& id) const;

  // What others can see.

  /// A person or a probe looks at a record. Null if the remote does not hold it.
  const Held* look_at(const std::string& path);
  /// Notes that the remote has given settle, or a person, grounds to mark a version as sent.
  void vouch_for(const std::string& id);
  /// The next write of this record gets a new id, as if someone had deleted the record at the remote.
  void lose_remote_id(const std::string& path);
  /// Notes that a person or a probe has found a version missing, so it may rightly be applied once more.
  void found_missing(const std::string& id);
  [[nodiscard]] const Held* find(const std::string& path) const;
  /// The key of the item that has this remote id, or "null".
  [[nodiscard]] std::string item_with(const std::string& remote_id) const;
  /// What the present address holds, by path.
  [[nodiscard]] const std::map<std::string, Held>& records() const { return sites_.back().records; }
  /// The value of each record of a table, by key.
  [[nodiscard]] std::map<std::string, std::string> values(const std::string& table = "items") const;

  // Time.

  /// Applies the writes that are due.
  void land_due();
  /// Applies every pending write now.
  void land_all();
  /// Applies the writes and makes the callbacks that are due.
  void catch_up(bool during_run);
  /// When the next write or callback is due, if that is in the future.
  [[nodiscard]] std::optional<Duration> next_event() const;
  [[nodiscard]] bool is_idle() const { return writes_.empty() && callbacks_.empty(); }

  /// From now on requests reach a new, empty system. The old one goes on with its writes and callbacks.
  void move() { sites_.emplace_back(); }
  [[nodiscard]] int address() const { return static_cast<int>(sites_.size()); }

  Traits traits;
  int fault_percent = 0;   ///< How many requests meet a fault.
  int accept_percent = 0;  ///< How many of the others get 202.
  bool flat = false;       ///< settle reads one verdict for a batch, so the remote applies all of it or says otherwise.
  std::function<void(const Callback&)> on_callback = [](const Callback&) {};

  std::set<std::string> vouched;            ///< See `vouch_for`.
  int64_t times_vouched = 0;                ///< Counts repeats too.
  std::map<std::string, int> applications;  ///< How often each `@id` was applied at the present address.
  std::map<std::string, int> deliveries;    ///< How often each path was written there.

 private:
  struct Site {
    std::map<std::string, Held> records;
    std::map<std::string, int64_t> newest;  ///< The highest version applied, by path.
    int64_t ids_given = 0;
  };
  struct Write {
    SentRecord record;
    int address = 0;
    bool calls_back = false;
    bool running = false;   ///< It has reached the remote, as opposed to being delayed on the way.
    bool overruns = false;  ///< See `Traits`.
  };

  int64_t apply_write(const Write& write);
  void land(const Write& write);
  /// Takes the chosen writes out of the queue, and applies them in their order.
  void land_if(const std::function<bool(Duration due, const Write&)>& chosen);
  void call_back(Callback callback);
  void deliver(Callback callback);
  [[nodiscard]] bool may_overrun(const SentRecord& record) const;

  Clock& clock_;
  Dice& dice_;
  History& history_;
  std::vector<Site> sites_{1};  ///< One for each address, from the first.
  std::multimap<Duration, Write> writes_;
  std::multimap<Duration, Callback> callbacks_;
  std::map<std::string, int> requests_for_;           ///< By `@id`.
  std::map<std::string, std::string> last_accepted_;  ///< The `@id` that was last accepted or pulled, by path.
};

}  // namespace settle::test
