#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/names.h"
#include "base/time.h"

namespace settle {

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
  std::string name;  ///< Takes the place of the inbox's name, in the calls of the ledger that are about records.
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

}  // namespace settle
