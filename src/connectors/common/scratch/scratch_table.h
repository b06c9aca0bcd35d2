#pragma once

#include <future>
#include <unordered_map>

#include "base/json.h"
#include "base/worker.h"
#include "connectors/common/scratch/table_settings.h"
#include "connectors/common/scratch/words.h"
#include "sql/sqlite.h"

namespace settle {

/// Fills one table of a scratch database, which gives SQL to rows that come from elsewhere. What SQLite cannot
/// say of the table goes to `settle_tables` and `settle_columns`, for `scratch_snapshot`. Throws Error.
class ScratchTable {
 public:
  static constexpr size_t max_columns = 1000;

  /// `shown` names where the rows come from. Columns are spelled as they are in `words`.
  ScratchTable(sqlite::Database& database, TableSettings settings, std::string shown, const Words& words);
  ScratchTable(const ScratchTable&) = delete;
  ScratchTable& operator=(const ScratchTable&) = delete;

  /// Empties the table, and gives it these columns, spelled as the header has them.
  void begin(const std::vector<std::string>& columns);
  /// Adds a row. `line` is where the row was found, and grows from one row to the next.
  void add(int64_t line, std::span<const Value> values);
  /// Adds a minified JSON object as a row, in place of `begin` and `add`. Every member that any object has is a column.
  void add_object(std::string_view object, const Place& place);
  void finish();

  [[nodiscard]] const std::string& shown() const { return shown_; }
  [[nodiscard]] const Words& words() const { return words_; }
  /// Gives the type that the table's settings declare for the column with this header.
  [[nodiscard]] std::optional<ColumnType> type_of(std::string_view header) const;
  [[nodiscard]] bool is_key(std::string_view header) const;
  /// Gives a column the type `decimal` from the next `begin`, unless the query computes with it. Returns whether it
  /// did.
  bool take_as_numbers(const std::string& header);
  /// Makes the error for a mistake in the rows, which a later read may not find.
  [[nodiscard]] Error failure(int64_t line, std::string_view what, std::string_view hint = {}) const;

  /// Whether JSON's booleans, lists and long numbers stay what they are, which a real SQLite table's could not.
  bool keeps_json_types = true;
  /// The query's own `types`. Where they call a column of its name a number, one bad value does not make it text.
  ColumnTypes query_types;
  std::vector<std::string> query_keys;

 private:
  struct Column {
    std::string name;
    std::optional<ColumnType> type;
    unsigned kinds = 0;  ///< Of JSON value, as bits.
    bool holds_numbers = false;
    bool holds_text = false;
  };

  [[nodiscard]] bool is_selected_as(std::string_view header, std::string_view name) const;
  size_t column_for(std::string_view member, const Place& place);
  void prepare_insert();
  void declare_affinities();
  void flush();
  void await();

  sqlite::Database& database_;
  TableSettings settings_;
  std::string shown_;
  const Words& words_;
  std::string name_;
  std::vector<Column> columns_;
  bool has_header_ = false;

  std::unordered_map<std::string, size_t> members_;
  std::vector<json::Part> parts_;
  std::vector<Value> values_;
  std::vector<std::string> scratch_;
  int64_t objects_ = 0;

  sqlite::Statement insert_;
  RowBatch filling_;
  RowBatch inserting_;
  std::future<void> inserted_;
  Worker worker_;  ///< Last, so that its task ends before anything that it uses.
};

}  // namespace settle
