#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/names.h"
#include "base/time.h"

namespace settle {

class Store;

struct Upload {
  int64_t id = 0;
  std::string client;
  std::string scope;  ///< The client's, at the time.
  Time received_at;
  std::string idempotency_key;
  std::string digest;
  int status = 0;  ///< Of the reply. 0 until the body has been read.
  std::string reply;
  int64_t rows_requested = 0;
  int64_t rows_affected = 0;
};

/// How far an inbox's records follow from its uploads.
struct InboxState {
  std::string reading;  ///< The settings by which they do.
  int64_t read_through = 0;
};

/// Settings that an inbox had before an edit. The edit may be a mistake, so their records and arrivals are kept under
/// another name, and every upload that they need is kept too.
struct FormerReading {
  std::string name;  ///< Takes the place of the inbox's name, in the calls of InboxStore that are about records.
  InboxState state;
};

/// The latest of one key.
struct InboxRecord {
  int64_t id = 0;  ///< In the order of first arrival.
  std::string key;
  std::string record;
  int64_t upload = 0;
  std::string client;
  Time received_at;
};

/// What became of one record of an upload.
struct Arrival {
  enum class Result { stored, updated, repeat, stale, invalid };
  static constexpr int64_t whole_body = -1;

  std::string key;  ///< Empty if it has none.
  int64_t upload = 0;
  int64_t position = 0;
  Result result = Result::stored;
  std::string error;
  std::string client;
  Time received_at;
};
constexpr auto spellings(Arrival::Result /*tag*/) {
  return std::to_array<std::string_view>({"stored", "updated", "repeat", "stale", "invalid"});
}

/// The part of the ledger that holds what clients upload. A `client` and a time are stored with the upload alone.
class InboxStore {
 public:
  /// Returns its id. Ids grow in the order of their commits.
  int64_t add_upload(const std::string& inbox, const Upload& upload, std::string_view body);
  std::optional<Upload> upload_by_key(const std::string& inbox, const std::string& client,
                                      const std::string& idempotency_key);
  std::optional<Upload> upload_after(const std::string& inbox, int64_t id);
  std::string upload_body(int64_t upload);
  void set_reply(const Upload& upload);
  /// Forgets up to `most` uploads from before then. An upload goes only once the inbox's present settings and all its
  /// former ones have read it, and by none of them does it hold the latest record of a key.
  int64_t prune_uploads(const std::string& inbox, Time before, int64_t most);

  InboxState inbox(const std::string& name);
  void save_inbox(const std::string& name, const InboxState& state);
  /// Makes `reading` the inbox's settings, and returns how far they have read. The settings that it had become a former
  /// reading. If `reading` is a former one, its records and arrivals come back.
  InboxState switch_reading(const std::string& name, const std::string& reading);
  std::vector<FormerReading> former_readings(const std::string& name);

  /// Those that are known, in any order.
  std::vector<InboxRecord> inbox_records(const std::string& inbox, std::span<const std::string> keys);
  /// The next few by id. None at the end.
  std::vector<InboxRecord> inbox_records_after(const std::string& inbox, int64_t id);
  /// No two have one key.
  void put_inbox_records(const std::string& inbox, std::span<const InboxRecord> records);

  void add_arrivals(const std::string& inbox, std::span<const Arrival> arrivals);
  /// Oldest first.
  std::vector<Arrival> arrivals(const std::string& inbox, const std::string& key);
  std::vector<Arrival> invalid_arrivals(const std::string& inbox, const Arrival& after, size_t most);

 protected:
  explicit InboxStore(Store& store) : store_(store) {}
  ~InboxStore() = default;

  Store& store_;
};

}  // namespace settle
