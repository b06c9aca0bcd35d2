#pragma once

#include "base/json.h"
#include "connectors/inbox/settings.h"
#include "ledger/ledger.h"
#include "model/scope.h"
#include "sql/sqlite.h"

namespace settle {

/// Turns a stored body into an arrival for each record, and the latest record of each key.
class UploadReader {
 public:
  static constexpr size_t most_records = 2'000'000;

  /// Its records and arrivals are stored under `name`. Throws at a mistake in the settings.
  UploadReader(const std::string& name, const InboxSettings& settings);

  /// Sets the upload's reply, with its status and counts.
  void read(Write& write, Upload& upload, std::string_view body);

 private:
  using Members = std::vector<json::Part>;

  /// Gives the body's records as a minified array. Throws json::Invalid.
  std::string list_in(std::string_view body);
  std::vector<Arrival> read_some(Write& write, const Upload& upload, std::span<const json::Part> records,
                                 int64_t first);
  [[nodiscard]] std::string key_of(const Members& members, size_t longest_key) const;
  [[nodiscard]] Arrival::Result compare(std::string_view record, const std::string* known, const Scope& scope) const;

  const std::string& name_;
  const InboxSettings& settings_;
  KeyFormat key_format_;
  std::optional<sqlite::Database> database_;
};

}  // namespace settle
