#include "connectors/common/sqlite_snapshot.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/decimal.h"
#include "connectors/common/changed_marks.h"
#include "model/cell.h"
#include "sql/user_sql.h"

namespace settle {
namespace {

constexpr size_t keys_per_statement = 10'000;

/// A column with no declared type may hold 42 or '42', which are one key, so both are looked for.
std::vector<Value> forms_of(const std::string& text) {
  std::vector<Value> forms{Value::of_text(text)};
  if (is_decimal(text)) forms.push_back(cell::number(text));
  return forms;
}

/// Every combination of those forms, row after row, for a key of few enough numbers.
void add_forms(const std::vector<std::string>& key, std::vector<Value>& table) {
  constexpr size_t most_combinations = 16;
  std::vector<std::vector<Value>> rows{{}};
  for (const std::string& part : key) {
    const std::vector<Value> forms = forms_of(part);
    const size_t count = rows.size();
    for (size_t row = 0; row < count; ++row) {
      rows[row].push_back(forms.back());
      if (forms.size() == 1 || count == most_combinations) continue;
      rows.push_back(rows[row]);
      rows.back().back() = forms.front();
    }
  }
  for (const auto& row : rows) table.insert(table.end(), row.begin(), row.end());
}

class SqliteSnapshot final : public WatermarkSnapshot {
 public:
  SqliteSnapshot(sqlite::Database database, std::string shown, const QuerySpec& spec)
      : WatermarkSnapshot(spec),
        database_(std::move(database)),
        shown_(std::move(shown)),
        sql_(spec.sql),
        what_(spec.what) {
    database_.interrupt_when(spec.stop);
    database_.execute("BEGIN");
    database_.query_integer("SELECT count(*) FROM sqlite_schema");  // Starts the snapshot.
    whole_ = compile({});
    facts.columns = whole_.statement.columns();
    if (!whole_.statement.reads_only() || facts.columns.empty() || !is_select())
      throw Error(sql_.place, what_ + " must be a query that only reads", "begin it with SELECT or WITH");
    if (const auto parameters = whole_.statement.parameters(); !parameters.empty()) {
      throw Error(sql_.place, fmt::format("{} cannot take the parameter {}", what_, parameters.front()),
                  "settle adds the watermark's filter itself, or puts it where {{@changed COLUMN}} stands");
    }
  }

  RowStream all() override {
    return [this](RowBatch& batch) { return read(whole_.statement, batch); };
  }

  RowStream since(size_t column, const Value& bound) override {
    return guarded([&]() -> RowStream {
      filtered_ = compile("?1").statement;
      if (filtered_.parameters().empty())
        filtered_ = database_.prepare(wrapped(at_or_after(fmt::format("c{}", column), "?1")));
      filtered_.bind(1, bound);
      return [this](RowBatch& batch) { return read(filtered_, batch); };
    });
  }

  RowStream with_keys(std::vector<size_t> columns, std::vector<KeyValues> keys) override {
    key_columns_ = std::move(columns);
    keys_ = std::move(keys);
    filtered_ = {};
    return [this, done = size_t{0}](RowBatch& batch) mutable {
      batch.reset(facts.columns.size());
      if (!filtered_ && done < keys_.size()) {
        const auto some = std::span(keys_).subspan(done, std::min(keys_per_statement, keys_.size() - done));
        guarded([&] { select_keys(some); });
        done += some.size();
      }
      if (filtered_ && !read(filtered_, batch)) filtered_ = {};
      return filtered_ || done < keys_.size();
    };
  }

  std::string unindexed(size_t column) override {
    const auto origin = whole_.statement.origin(static_cast<int>(column));
    return guarded([&] {
      sqlite::Statement indexed = database_.prepare(
          "SELECT 1 FROM pragma_index_list(?1) l, pragma_index_info(l.name) i WHERE i.seqno = 0 AND i.name = ?2 "
          "UNION ALL SELECT 1 FROM pragma_table_info(?1) WHERE pk = 1 AND name = ?2");
      indexed.bind(1, Value::of_text(origin.first));
      indexed.bind(2, Value::of_text(origin.second));
      return origin.first.empty() || indexed.step() ? "" : fmt::format("{} ({})", origin.first, origin.second);
    });
  }

 private:
  template <class Work>
  std::invoke_result_t<Work> guarded(const Work& work) {
    try {
      return work();
    } catch (const sqlite::Failure& failure) {
      throw cannot_read(shown_, failure.what());
    }
  }

  sqlite::UserStatement compile(std::string_view bound) {
    return sqlite::prepare_user_sql(database_, fill_changed_marks(sql_, sql::Dialect::sqlite, bound), what_);
  }

  /// The query under a filter that names its columns c0, c1, ….
  [[nodiscard]] std::string wrapped(std::string_view filter) const {
    std::vector<std::string> names;
    while (names.size() < facts.columns.size()) names.push_back(fmt::format("c{}", names.size()));
    return fmt::format("WITH settle_desired({}) AS ({}\n) SELECT * FROM settle_desired WHERE {}",
                       fmt::join(names, ", "), whole_.text, filter);
  }

  /// SQLite says that PRAGMA and EXPLAIN only read, but neither can stand in a subquery.
  bool is_select() {
    try {
      return static_cast<bool>(database_.prepare(wrapped("1")));
    } catch (const sqlite::Failure&) {
      return false;
    }
  }

  void select_keys(std::span<const std::vector<std::string>> keys) {
    std::vector<Value> firsts;
    key_table_.clear();
    for (const auto& key : keys) {
      std::ranges::copy(forms_of(key.front()), std::back_inserter(firsts));
      add_forms(key, key_table_);
    }
    // The list is for queries with GROUP BY, into which SQLite pushes no filter that has a subquery.
    std::string filter =
        fmt::format("c{} IN ({})", key_columns_.front(), fmt::join(std::vector(firsts.size(), '?'), ","));
    const size_t width = key_columns_.size();
    if (width > 1 && width <= sqlite::Rows::max_columns) {
      std::vector<size_t> given(width);
      std::ranges::generate(given, [next = size_t{0}]() mutable { return next++; });
      filter += fmt::format(" AND (c{}) IN (SELECT k.c{} FROM settle_rows(:keys) k)", fmt::join(key_columns_, ", c"),
                            fmt::join(given, ", k.c"));
    }
    filtered_ = database_.prepare(wrapped(filter));
    int index = 0;
    for (const Value& first : firsts) filtered_.bind(++index, first);
    key_rows_ = {key_table_.size() / width, [this, width](size_t row, std::span<Value> values) {
                   std::copy_n(key_table_.data() + row * width, width, values.begin());
                 }};
    if (std::ssize(filtered_.parameters()) > index) filtered_.bind(index + 1, key_rows_);
  }

  bool read(sqlite::Statement& statement, RowBatch& batch) {
    return guarded([&] {
      const auto width = static_cast<int>(facts.columns.size());
      for (batch.reset(facts.columns.size()); !batch.full();) {
        if (!statement.step()) return false;
        for (int column = 0; column < width; ++column) batch.add(statement.value(column));
      }
      return true;
    });
  }

  sqlite::Database database_;
  std::string shown_;
  Setting sql_;
  std::string what_;
  sqlite::UserStatement whole_;
  std::vector<size_t> key_columns_;
  std::vector<KeyValues> keys_;
  std::vector<Value> key_table_;
  sqlite::Rows key_rows_;
  sqlite::Statement filtered_;
};

}  // namespace

Error cannot_read(const std::string& shown, std::string_view why) {
  return {Fault::unavailable, fmt::format("cannot read {}: {}", shown, why)};
}

std::unique_ptr<WatermarkSnapshot> sqlite_snapshot(sqlite::Database database, const std::string& shown,
                                                   const QuerySpec& spec) {
  try {
    return std::make_unique<SqliteSnapshot>(std::move(database), shown, spec);
  } catch (const sqlite::Failure& failure) {
    throw cannot_read(shown, failure.what());
  }
}

}  // namespace settle
