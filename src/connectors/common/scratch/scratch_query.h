#pragma once

#include "connectors/common/scratch/scratch_table.h"

namespace settle {

/// Compiles a query on tables that ScratchTable filled. `shown` names the source in errors.
std::unique_ptr<Snapshot> scratch_snapshot(sqlite::Database database, const std::string& shown, const QuerySpec& spec);

/// A source whose tables are read afresh for each query, and only if it names them.
class ScratchSource : public Source {
 public:
  std::unique_ptr<Snapshot> open(const QuerySpec& spec) final;

 protected:
  struct Table {
    TableSettings settings;
    std::string shown;
    std::function<void(ScratchTable&, const QuerySpec&)> fill;
  };

  /// All of a table's settings that change its rows, for an address.
  static std::string describe(const TableSettings& settings);

  explicit ScratchSource(const std::string& name) : shown_("the source '" + name + "'") {}
  void add(Table table) { tables_.push_back(std::move(table)); }

 private:
  std::string shown_;
  std::vector<Table> tables_;
};

}  // namespace settle
