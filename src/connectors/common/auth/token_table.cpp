#include <fmt/format.h>

#include "base/strings.h"
#include "connectors/common/auth/token_store.h"
#include "sql/server.h"

namespace settle {
namespace {

/// A connection of its own, so that a token is saved at once, whatever transaction the ledger has open. The lock ends
/// with it.
class TokenRow final : public TokenStore::Entry {
 public:
  TokenRow(const Setting& url, const std::filesystem::path& folder, const std::string& schema, const std::string& name,
           Duration patience)
      : secrets_(folder) {
    const sql::Endpoint endpoint{
        .written = url, .url = std::string(trim(secrets_.resolve_line(url))), .timeout = patience};
    sql::postgres_address(endpoint, secrets_);
    guarded([&] {
      server_ = sql::connect_postgres(endpoint, {});
      table_ = server_->quote_name(schema) + ".token";
      name_ = server_->quote_text(name);
      server_->execute(
          fmt::format("SET synchronous_commit = on; SET idle_session_timeout = {}; SELECT "
                      "pg_advisory_lock(hashtext({}), hashtext({}))",
                      2 * patience.count(), server_->quote_text(table_), name_));
    });
  }

  std::vector<std::string> column(const std::string& selected, const std::string& condition) {
    std::vector<std::string> values;
    guarded([&] {
      server_->stream(fmt::format("SELECT {} FROM {} WHERE {}", selected, table_, condition));
      for (std::vector<std::string_view> row; server_->next(row);) values.emplace_back(row.front());
    });
    return values;
  }

  std::string read() override {
    const std::vector<std::string> found = column("content", "name = " + name_);
    return found.empty() ? "" : found.front();
  }

  /// As a parameter, which a server is less likely to log.
  void write(std::string_view content) override {
    guarded([&] {
      const std::string statement =
          fmt::format("INSERT INTO {} VALUES ({}, $1) ON CONFLICT (name) DO UPDATE SET content = $1", table_, name_);
      std::vector<int64_t> counts;
      server_->run(std::array{sql::Server::Call{server_->prepare(statement, {}), {Value::of_text(content)}}}, counts);
    });
  }

 private:
  void guarded(const std::function<void()>& work) const {
    try {
      work();
    } catch (const sql::Failure& failure) {
      throw Error(Fault::unavailable, "cannot use the ledger's table of tokens: " + secrets_.quote(failure.what()));
    }
  }

  Secrets secrets_;
  std::unique_ptr<sql::Server> server_;
  std::string table_;
  std::string name_;
};

class TokenTable final : public TokenStore {
 public:
  TokenTable(Setting url, std::filesystem::path folder, std::string schema)
      : url_(std::move(url)), folder_(std::move(folder)), schema_(std::move(schema)) {}

  std::unique_ptr<Entry> lock(const std::string& name, Duration patience) override {
    return std::make_unique<TokenRow>(url_, folder_, schema_, name, patience);
  }
  std::vector<std::string> names() override { return TokenRow(url_, folder_, schema_, "", 30s).column("name", "true"); }

 private:
  Setting url_;
  std::filesystem::path folder_;
  std::string schema_;
};

}  // namespace

std::unique_ptr<TokenStore> token_table(Setting url, std::filesystem::path project_folder, std::string schema) {
  return std::make_unique<TokenTable>(std::move(url), std::move(project_folder), std::move(schema));
}

}  // namespace settle
