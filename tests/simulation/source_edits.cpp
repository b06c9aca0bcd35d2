#include "simulation/source_edits.h"

#include <fmt/format.h>

#include <utility>

namespace settle::test {
namespace {

constexpr int items = 7;
constexpr int parts = 4;
constexpr int items_with_parts = 3;

}  // namespace

std::string SourceEdits::stamp(Duration late) const {
  return format_time(world_.clock.now() - world_.clock.offset - late);
}

void SourceEdits::commit() {
  if (!script_.empty()) world_.home.sql("BEGIN;" + std::exchange(script_, {}) + "COMMIT");
}

void SourceEdits::remove(const std::string& table, const std::string& condition) {
  script_ += fmt::format("DELETE FROM {} WHERE {};", table, condition);
  unseen_deletes_.insert(table);
  world_.history.note(fmt::format("edit: remove {} where {}", table, condition));
}

void SourceEdits::insert(const std::string& table, const std::string& key, const std::string& value, bool gone,
                         int item) {
  // A row can commit later than its stamp says. Five hours is far beyond the watermark's overlap.
  const int lateness = world_.dice.pick(20);
  const Duration late = lateness == 0 ? 5h : (lateness < 4 ? 9min : 0min);
  if (late > 10min) unseen_rows_.insert(table);
  const bool is_child = table == "parts";
  script_ += fmt::format("INSERT INTO {} VALUES ({}, {}, '{}', {}{});", table, key, value, stamp(late), gone,
                         is_child ? fmt::format(", {}", item) : "");
  world_.history.note(fmt::format("edit: {}/{} {}{}{}", table, key, gone ? "is gone" : "= " + value,
                                  is_child ? fmt::format(" under items/{}", item) : "",
                                  late > 0s ? fmt::format(", {} late", format_duration(late)) : ""));
}

void SourceEdits::fill() {
  for (int key = 0; key < items - 2; ++key) insert("items", std::to_string(key), "0", false);
  for (int key = 0; world_.settings.children && key < 2; ++key) insert("parts", std::to_string(key), "0", false, key);
  commit();
}

void SourceEdits::edit_item() {
  Dice& dice = world_.dice;
  // Low keys are edited most, so that versions of one key follow each other closely.
  const std::string key = std::to_string(dice.pick(dice.chance(50) ? items_with_parts : items));
  const std::string value = std::to_string(dice.pick(3));
  const int kind = dice.pick(30);
  if (kind == 0) {
    world_.history.note("edit: the next row is added beside any that has its key");
    return insert("items", dice.chance(33) ? "NULL" : key, value, false);
  }
  const bool leaves = kind >= 21;
  if (leaves && world_.settings.children && dice.chance(60)) remove("parts", "item = " + key);
  if (kind >= 26) return remove("items", "id = " + key);
  script_ += fmt::format("DELETE FROM items WHERE id = {} OR id IS NULL;", key);
  insert("items", key, kind == 1 ? "NULL" : value, leaves);
}

void SourceEdits::edit_part() {
  Dice& dice = world_.dice;
  const std::string key = std::to_string(dice.pick(parts));
  const std::string value = std::to_string(dice.pick(2));
  const int kind = dice.pick(10);
  if (kind == 0) return remove("parts", "id = " + key);
  script_ += fmt::format("DELETE FROM parts WHERE id = {};", key);
  insert("parts", key, value, kind < 3, dice.pick(items_with_parts));
}

void SourceEdits::edit(int most) {
  for (int edits = world_.dice.pick(most + 1); edits > 0; --edits)
    world_.settings.children&& world_.dice.chance(40) ? edit_part() : edit_item();
  commit();
}

void SourceEdits::empty_or_restore() {
  emptied_ = !emptied_;
  world_.history.note(emptied_ ? "edit: all items vanish" : "edit: the items are as before they vanished");
  script_ = emptied_ ? "CREATE TABLE saved AS SELECT * FROM items; DELETE FROM items;"
                     : fmt::format(
                           "DELETE FROM items; INSERT INTO items SELECT id, value, '{}', gone FROM saved; "
                           "DROP TABLE saved;",
                           stamp());
  unseen_deletes_.insert("items");
  commit();
}

void SourceEdits::remove_invalid_rows() {
  remove("items", "id IS NULL OR value IS NULL OR rowid NOT IN (SELECT max(rowid) FROM items GROUP BY id)");
  unseen_rows_.insert("items");
  commit();
}

void SourceEdits::remove_orphans() {
  remove("parts", fmt::format("item NOT IN (SELECT id FROM items WHERE NOT gone AND {})", world_.settings.filter));
  commit();
}

void SourceEdits::scanned(const std::string& table, bool full) {
  if (full) unseen_rows_.erase(table);
  if (full) unseen_deletes_.erase(table);
  note_clock();
}

void SourceEdits::note_clock() {
  if (world_.clock.offset != 0s) unseen_rows_ = {"items", "parts"};
}

}  // namespace settle::test
