#pragma once

#include <memory>
#include <optional>
#include <unordered_map>
#include <unordered_set>

#include "config/project.h"
#include "model/needs.h"
#include "queue/records.h"

namespace settle {

/// What stands in a change's way, if anything does.
struct Wait {
  std::optional<Obstacle> obstacle;
  /// Digests of the keys of the same reconciler that it waits for. Such waits can form a circle.
  std::vector<Digest> own_records;
};

/// Finds the parents that a reconciler's creates and updates wait for. See model/needs.h.
class Parents {
 public:
  /// `address` is where the reconciler sends today. With `assume_there`, every parent counts as acknowledged.
  Parents(const Project& project, const Reconciler& reconciler, Records& records, std::string_view address,
          bool assume_there);

  /// Reads the parents of these changes in one query, in place of any read before. It stops at `most_bytes` of records.
  void read_ahead(std::span<const OpenChange> changes, size_t most_bytes);
  /// Fills in the remote ids of the change's parents, and says what it waits for.
  Wait resolve(Change& change);
  /// Whether any other reconciler that this one needs has deletes to send.
  bool are_deleting();
  /// Whether the remote of any parent has acknowledged something within the last hour.
  bool are_moving(Time now);

 private:
  struct Known {
    Entry entry;
    std::string remote_id;
  };
  /// One `[needs]` table.
  struct Parent {
    const Need& need;
    const Reconciler& reconciler;
    std::unique_ptr<Records> records;
    KeyFormat key;
    bool elsewhere = false;  ///< What the ledger knows of its records is about another address.
    bool unscanned = false;
    std::unordered_map<std::string, Known> known;
  };

  static void read(Parent& parent, std::vector<std::string> keys);
  static Readiness readiness_of(const Parent& parent, const Entry& entry, const Change& child);

  Records& records_;
  bool assume_there_;
  std::vector<Parent> parents_;
};

/// Finds the children of a reconciler's records: those that a delete waits for, and those that carry a lost remote id.
class Children {
 public:
  Children(const Project& project, const Reconciler& reconciler, Records& records);

  /// Looks for the children of the deletes among these changes, in place of any looked for before.
  void read_ahead(std::span<const OpenChange> changes);
  Wait resolve(const Change& change);
  /// Applies `ParentLostId` to the children of each record that has lost its remote id.
  void tell_of_lost_ids(Write& write, Time now);

 private:
  /// One `[needs]` table that names this reconciler.
  struct Child {
    const Need& need;
    std::unique_ptr<Records> records;
    /// Each payload of the child that points to a key in `indexed_`, with the digest of that key. Sorted.
    std::vector<std::pair<Digest, ChangeId>> pointers;
  };

  void index(const std::vector<std::string>& keys);
  void find_pointers();
  void look_for(const std::vector<std::string>& keys);
  void weigh(Child& child, std::span<const std::pair<ChangeId, Digest>> pointers);

  Records& records_;
  KeyFormat key_;
  std::vector<Child> children_;
  std::string unreadable_;  ///< A reconciler that has had children of this one, and whose definition is now broken.
  std::unordered_set<Digest> indexed_;
  std::unordered_map<Digest, Wait> waits_;  ///< By the digest of the key that is to be deleted.
};

/// The key of the parent that a record points to by one `[needs]`. None if it points to no parent.
std::optional<std::string> parent_key(const KeyFormat& format, const Need& need, const Record& child);

}  // namespace settle
