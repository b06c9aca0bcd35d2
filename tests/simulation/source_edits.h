#pragma once

#include "support/world.h"

namespace settle::test {

/// Edits the source's tables at random, and remembers which edits an incremental scan cannot see.
class SourceEdits {
 public:
  explicit SourceEdits(World& world) : world_(world) {}

  /// Gives the tables their first rows.
  void fill();
  /// Makes up to `most` edits. Keys and values are few, so a record often returns to a value that it had.
  void edit(int most);
  /// Empties the table of items, as a failed import would; or, if that was done, brings its rows back.
  void empty_or_restore();
  [[nodiscard]] bool is_emptied() const { return emptied_; }
  /// Removes the rows that are invalid.
  void remove_invalid_rows();
  /// Removes the parts whose item is not desired.
  void remove_orphans();

  /// Notes that a scan has read a reconciler's table, whole or by its watermark.
  void scanned(const std::string& table, bool full);
  /// Notes whether the clock is wrong, since a scan may then leave the watermark anywhere.
  void note_clock();
  /// Whether a scan by the watermark may have missed a row that was written.
  [[nodiscard]] bool has_unseen_rows(const std::string& table) const { return unseen_rows_.contains(table); }
  /// Whether it may have missed that a row was removed.
  [[nodiscard]] bool has_unseen_deletes(const std::string& table) const { return unseen_deletes_.contains(table); }

 private:
  /// These add to `script_`.
  void edit_item();
  void edit_part();
  void remove(const std::string& table, const std::string& condition);
  void insert(const std::string& table, const std::string& key, const std::string& value, bool gone, int item = 0);
  void commit();
  [[nodiscard]] std::string stamp(Duration late = {}) const;

  World& world_;
  std::string script_;
  std::set<std::string> unseen_rows_;
  std::set<std::string> unseen_deletes_;
  bool emptied_ = false;
};

}  // namespace settle::test
