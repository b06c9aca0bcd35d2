#pragma once

#include <deque>
#include <unordered_map>

#include "reading/query_reader.h"
#include "text/expression.h"

namespace settle {

/// How a lookup fared in one scan. Each record counts once for each value that it looks up.
struct LookupReport {
  std::string name;
  int64_t rows = 0;
  int64_t matched = 0;
  int64_t unmatched = 0;
  int64_t colliding = 0;
  std::vector<std::string> examples;  ///< The first few different values that did not match.
};

/// The rows of one `[lookups.NAME]`, held in memory and indexed by its `match` columns.
class LookupTable {
 public:
  static constexpr size_t max_bytes = size_t{256} << 20U;

  /// Compiles `normalize`, and reads nothing yet.
  LookupTable(const Lookup& definition, sqlite::Database& expressions);
  /// Reads the rows, and returns a digest of them that does not depend on their order.
  Digest load(const ReadContext& context);

  /// Throws unless a call with this many values, and this column if it is known, can be answered.
  void check_call(size_t values, const std::optional<std::string>& column, const Place& place) const;
  /// Gives the column of the matching row, or NULL. The value is valid until the next call. Throws
  /// std::runtime_error if several rows match and disagree.
  Value find(std::span<const Value> values, std::string_view column, int64_t record);

  LookupReport report;

 private:
  struct Match {
    std::string cells;
    std::vector<std::pair<size_t, std::string>> collisions;  ///< A column that cannot be trusted, and why.
  };

  /// Gives the index key for these values, which is empty if they can match nothing.
  const std::string& key_of(std::span<const Value> values);
  void add_row(std::span<const Value> row);
  void find_shared_results(size_t column);
  static std::string_view cell_in(const std::string& cells, size_t column);

  const Lookup& definition_;
  Expression normalize_;
  std::optional<Shape> shape_;  ///< None until it is loaded, or if it has no rows to take columns from.
  std::vector<size_t> match_columns_;
  std::unordered_map<std::string, Match> matches_;
  size_t bytes_ = 0;
  std::string key_;
  std::string scratch_;
  std::pair<int64_t, std::string> last_counted_;
};

/// A reconciler's lookups, behind the function `lookup`.
class Lookups {
 public:
  explicit Lookups(const Reconciler& reconciler);
  Lookups(const Lookups&) = delete;
  Lookups& operator=(const Lookups&) = delete;

  /// Reads every lookup, and returns a digest of all their rows.
  Digest load(const ReadContext& context);
  /// Defines the SQL function `lookup` in a database of expressions.
  void define_in(sqlite::Database& database);
  /// Throws at a call in `expression` that names a lookup, or once they are loaded a column, that there is not.
  void check_calls(const Setting& expression);

  void next_record() { ++record_; }
  void forget_counts();
  [[nodiscard]] std::vector<LookupReport> reports() const;

 private:
  LookupTable& table_named(std::string_view name, const Place& place);

  sqlite::Database expressions_ = expression_database();
  std::deque<LookupTable> tables_;
  int64_t record_ = 0;
};

}  // namespace settle
