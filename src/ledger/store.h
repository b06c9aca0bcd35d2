#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "ledger/rows.h"
#include "sql/sqlite.h"

namespace settle {

/// The database under a ledger: it runs the statements of schema/ by name, and keeps the locks. Any thread may call
/// it, and waits for another's transaction. A failure is an Error.
class Store {
 public:
  using Rows = sqlite::Rows;

  struct Argument {
    Argument(const Value& given) : value(given) {}
    Argument(int64_t number) : value(Value::of_integer(number)) {}
    Argument(std::string_view text) : value(Value::of_text(text)) {}
    Argument(const Rows& given) : rows(&given) {}

    Value value;
    const Rows* rows = nullptr;
  };
  using Arguments = std::span<const Argument>;

  struct Row {
    std::span<const Value> values;

    [[nodiscard]] const Value& value(size_t column) const { return values[column]; }
    [[nodiscard]] int64_t integer(size_t column) const { return values[column].integer; }
    [[nodiscard]] std::string_view text(size_t column) const { return values[column].text; }
  };
  /// Returns whether to go on. It must not call the store.
  using Visit = std::function<bool(const Row&)>;

  static constexpr std::string_view if_missing =
      "if this is a new project, run `settle init`; if not, restore the ledger, because a new one sends everything "
      "again";

  /// The error for a statement that a sound ledger would not take, such as one that breaks a constraint.
  static Error refusal(const std::string& shown, std::string_view why);

  virtual ~Store() = default;

  /// Runs `work` as a transaction, or as part of the one under way. Of those that write, one runs at a time.
  virtual void transact(bool writes, const std::function<void()>& work) = 0;
  /// Returns how many rows it changed.
  virtual int64_t query(std::string_view name, Arguments arguments, const Visit& visit) = 0;
  /// Within a transaction, whose later calls may be the ones to report its failure.
  virtual void write(std::string_view name, Arguments arguments) { query(name, arguments, {}); }

  /// Null if another has it.
  virtual std::unique_ptr<LedgerLock> try_lock(ReconcilerId id, Right right) = 0;
  virtual bool is_locked(ReconcilerId id) = 0;

  // Where several runs may send for one reconciler at once.
  [[nodiscard]] virtual bool is_shared() const { return false; }
  /// It is among the `live_runs` for as long as this store can write.
  virtual void keep_alive(RunId /*run*/) {}
  virtual std::vector<RunId> live_runs() { return {}; }
  virtual Clock& clock() { return system_clock(); }
  [[nodiscard]] virtual size_t longest_key() const { return std::string::npos; }

  // The whole.
  virtual void back_up(const std::filesystem::path& file) = 0;
  /// Reads the rows of a table that meet a condition in SQL, within a transaction. `visit` may call another store.
  virtual void read_table(const std::string& table, const std::string& where, const Visit& visit) = 0;
  virtual void add_to_table(const std::string& table, const Rows& rows) = 0;
  virtual void empty_table(const std::string& table) = 0;

  template <class... Given>
  void run(std::string_view name, const Given&... given) {
    write(name, list(given...));
  }
  template <class... Given>
  int64_t changed(std::string_view name, const Given&... given) {
    return query(name, list(given...), {});
  }
  template <class... Given>
  void each(std::string_view name, const Visit& visit, const Given&... given) {
    query(name, list(given...), visit);
  }
  /// What `read` makes of each row.
  template <class Read, class... Given>
  auto all(std::string_view name, const Read& read, const Given&... given) {
    std::vector<std::invoke_result_t<Read, const Row&>> rows;
    query(name, list(given...), [&](const Row& row) { return rows.push_back(read(row)), true; });
    return rows;
  }
  /// What `read` makes of the one row of a query, if it has a row.
  template <class Read, class... Given>
  auto one(std::string_view name, const Read& read, const Given&... given) {
    auto rows = all(name, read, given...);
    return rows.empty() ? std::nullopt : std::optional(std::move(rows.front()));
  }
  /// The first column of each row.
  template <class... Given>
  std::vector<int64_t> numbers(std::string_view name, const Given&... given) {
    return all(
        name, [](const Row& row) { return row.integer(0); }, given...);
  }
  /// The first column of the first row, or 0 if there is no row.
  template <class... Given>
  int64_t number(std::string_view name, const Given&... given) {
    const std::vector<int64_t> found = numbers(name, given...);
    return found.empty() ? 0 : found.front();
  }

 protected:
  /// `dialect` is a folder of schema/. The n-th migration is the step from format n-1 to format n.
  static std::string_view statement_text(std::string_view dialect, std::string_view name);
  static std::vector<std::string_view> migrations(std::string_view dialect);
  /// Throws if this program is too old for it.
  static void check_format(int64_t format, std::string_view dialect, const std::string& shown);
  static Error has_moved(const std::string& shown);

 private:
  template <class... Given>
  static std::array<Argument, sizeof...(Given)> list(const Given&... given) {
    return {Argument(given)...};
  }
};

/// What a command may do with a ledger that is missing, or was moved away.
enum class IfAbsent { fail, create, replace };

}  // namespace settle
