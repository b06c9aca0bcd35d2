#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace settle::test {

/// One version of a record, as the simulation's templates write it into a request or a pulled page.
struct SentRecord {
  std::string id;     ///< `@id`.
  std::string table;  ///< The reconciler's name.
  std::string key;
  std::string op;
  int64_t version = 0;
  std::string value;
  std::string item;    ///< For a child, the key of its parent. Otherwise "null".
  std::string parent;  ///< For a child that is not being deleted, its parent's remote id. Otherwise "null".
  std::string note;    ///< A constant of the template.

  [[nodiscard]] bool deletes() const { return op == "delete"; }
  /// Names the record among those of all tables, as in "items/3".
  [[nodiscard]] std::string path() const { return table + "/" + key; }
  /// For a history, as in "items/3 v2 update 1".
  [[nodiscard]] std::string label() const;
};

/// Reads one flat JSON object, or an array of them. It knows only what the simulation's templates write.
std::vector<SentRecord> read_records(std::string_view body);
std::string labels_of(const std::vector<SentRecord>& records);

}  // namespace settle::test
