#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/decimal.h"
#include "base/strings.h"
#include "connectors/common/changed_marks.h"
#include "connectors/common/sqlite_snapshot.h"
#include "connectors/database/database.h"
#include "connectors/database/database_server.h"
#include "model/cell.h"

namespace settle {
namespace {

using Kind = sql::Column::Kind;
using sql::Failure;

constexpr size_t keys_per_statement = 10'000;

class ServerSnapshot final : public WatermarkSnapshot {
 public:
  ServerSnapshot(const DatabaseServer& server, const Connection& connection, const Secrets& secrets,
                 const QuerySpec& spec)
      : WatermarkSnapshot(spec),
        secrets_(secrets),
        shown_(fmt::format("the source '{}'", connection.name)),
        sql_(spec.sql),
        what_(spec.what) {
    guarded([&] {
      server_ = server.connect(connection.timeout, spec.stop);
      horizon_ = server_->begin_reading();
      whole_ = with_bound({});
      described_ = compile(whole_);
      for (const sql::Column& column : described_) {
        facts.columns.push_back(column.name);
        facts.types.push_back(column.kind == Kind::json || column.kind == Kind::structure
                                  ? std::optional(ColumnType::json)
                                  : std::nullopt);
      }
      check_only_reads();
    });
  }

  RowStream all() override {
    const bool as_it_is =
        std::ranges::none_of(described_, [](const sql::Column& column) { return column.kind >= Kind::structure; });
    return rows_of({as_it_is ? whole_ : wrapped(whole_, "1 = 1")});
  }

  RowStream since(size_t column, const Value& bound) override {
    const std::string text = cell::canonical_of(bound);
    const std::string literal = described_[column].is_number() ? text : server_->quote_text(text);
    const std::string marked = with_bound(literal);
    return rows_of({wrapped(marked, marked != whole_ ? "1 = 1" : at_or_after(fmt::format("c{}", column), literal))});
  }

  /// Each column is tested apart, which any planner can push down to an index.
  RowStream with_keys(std::vector<size_t> columns, std::vector<KeyValues> keys) override {
    std::vector<std::set<std::string>> literals(columns.size());
    for (const auto& key : keys) {
      for (size_t part = 0; part < columns.size(); ++part) {
        const bool number = described_[columns[part]].is_number();
        if (!number || is_decimal(key[part]))
          literals[part].insert(number ? key[part] : server_->quote_text(key[part]));
      }
    }
    std::string others;
    for (size_t part = 1; part < columns.size(); ++part)
      others += fmt::format(" AND c{} IN (NULL, {})", columns[part], fmt::join(literals[part], ","));
    const std::vector firsts(literals.front().begin(), literals.front().end());
    std::vector<std::string> queries;
    const bool possible = std::ranges::none_of(literals, &std::set<std::string>::empty);
    for (size_t done = 0; possible && done < firsts.size(); done += keys_per_statement) {
      const auto some = std::span(firsts).subspan(done, std::min(keys_per_statement, firsts.size() - done));
      queries.push_back(wrapped(whole_, fmt::format("c{} IN ({}){}", columns.front(), fmt::join(some, ","), others)));
    }
    // A key from before an edit may not be of its column's type, and then there is no such row.
    guarded([&] { std::erase_if(queries, [&](const std::string& query) { return !compiles(query); }); });
    return rows_of(std::move(queries));
  }

  std::string unindexed(size_t column) override {
    return guarded([&] {
      std::string found;
      for (server_->stream(server_->find_unindexed(whole_, column)); server_->next(fields_);) found = fields_.front();
      return found;
    });
  }

 private:
  template <class Work>
  std::invoke_result_t<Work> guarded(const Work& work) {
    try {
      return work();
    } catch (const Failure& failure) {
      if (failure.kind == Failure::Kind::statement && !facts.columns.empty()) throw mistake(failure, 0);
      std::string why = failure.what();
      secrets_.redact(why);
      throw cannot_read(shown_, why);
    }
  }

  [[nodiscard]] Error mistake(const Failure& failure, size_t offset) const {
    std::string why = failure.what();
    secrets_.redact(why);
    return {Setting{whole_, sql_.place}.place_of(offset), fmt::format("{}: {}", what_, why)};
  }

  [[nodiscard]] std::string with_bound(std::string_view bound) const {
    return std::string(
        sql::without_semicolon(fill_changed_marks(sql_, server_->dialect(), bound).text, server_->dialect()));
  }

  std::vector<sql::Column> compile(const std::string& query) {
    try {
      return server_->describe(query);
    } catch (const Failure& failure) {
      if (failure.kind == Failure::Kind::statement || failure.kind == Failure::Kind::data)
        throw mistake(failure, failure.offset);
      throw;
    }
  }

  bool compiles(const std::string& query) {
    server_->execute("SAVEPOINT trial");
    try {
      return !server_->describe(query).empty();
    } catch (const Failure& failure) {
      if (failure.kind != Failure::Kind::statement && failure.kind != Failure::Kind::data) throw;
      server_->execute("ROLLBACK TO SAVEPOINT trial");
      return false;
    }
  }

  /// Nothing that writes can stand in a subquery. The transaction stops a function that does.
  void check_only_reads() {
    if (described_.empty() || !compiles(wrapped(whole_, "1 = 1")))
      throw Error(sql_.place, what_ + " must be a query that only reads", "begin it with SELECT or WITH");
  }

  /// The query under a filter that names its columns c0, c1, ….
  [[nodiscard]] std::string wrapped(std::string_view query, std::string_view filter) const {
    std::vector<std::string> names;
    std::vector<std::string> results;
    for (const sql::Column& column : described_) {
      const std::string& name = names.emplace_back(fmt::format("c{}", names.size()));
      results.push_back(column.kind == Kind::structure ? fmt::format("to_json({})", name)
                                                       : name + (column.kind == Kind::money ? "::numeric" : ""));
    }
    if (server_->dialect() == sql::Dialect::postgres)
      return fmt::format("SELECT {} FROM ({}\n) settle_query ({}) WHERE {}", fmt::join(results, ", "), query,
                         fmt::join(names, ", "), filter);
    return fmt::format("WITH settle_query ({}) AS ({}\n) SELECT * FROM settle_query WHERE {}", fmt::join(names, ", "),
                       query, filter);
  }

  RowStream rows_of(std::vector<std::string> queries) {
    return [this, queries = std::move(queries), begun = size_t{0}, streaming = false](RowBatch& batch) mutable {
      return guarded([&] {
        for (batch.reset(described_.size()); !batch.full();) {
          if (!streaming && begun == queries.size()) return false;
          if (!streaming) server_->stream(queries[begun++]);
          streaming = server_->next(fields_);
          for (size_t column = 0; streaming && column < described_.size(); ++column)
            batch.add(sql::read_value(fields_.at(column), described_[column].kind, scratch_));
        }
        return true;
      });
    };
  }

  const Secrets& secrets_;
  std::string shown_;
  Setting sql_;
  std::string what_;
  std::unique_ptr<sql::Server> server_;
  std::string whole_;
  std::vector<sql::Column> described_;
  std::vector<std::string_view> fields_;
  std::string scratch_;
};

class ServerSource final : public Source {
 public:
  explicit ServerSource(const Connection& connection) : connection_(connection), secrets_(connection.folder) {}

  std::string address() override { return DatabaseServer(connection_, secrets_).address(); }
  std::unique_ptr<Snapshot> open(const QuerySpec& spec) override {
    return std::make_unique<ServerSnapshot>(DatabaseServer(connection_, secrets_), connection_, secrets_, spec);
  }

 private:
  const Connection& connection_;
  Secrets secrets_;
};

}  // namespace

std::unique_ptr<Source> server_source(const Connection& connection) {
  return std::make_unique<ServerSource>(connection);
}

}  // namespace settle
