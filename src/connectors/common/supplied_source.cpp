#include "connectors/common/supplied_source.h"

#include "connectors/common/scratch/scratch_query.h"

namespace settle {
namespace {

class SuppliedSource final : public ScratchSource {
 public:
  SuppliedSource(const std::string& name, std::vector<SuppliedTable> tables, const std::string& rules)
      : ScratchSource(name), address_(name + rules) {
    for (SuppliedTable& supplied : tables) {
      TableSettings settings{supplied.name};
      for (const std::string& column : supplied.json_columns)
        settings.types.emplace_back(Setting{column}, ColumnType::json);
      add({std::move(settings), name, [supplied = std::move(supplied)](ScratchTable& table, const QuerySpec& spec) {
             table.begin(supplied.columns);
             const auto wanted = [&](std::string_view column) {
               return table.words().has_star() || table.words().has(column);
             };
             int64_t rows = 0;
             supplied.fill(spec, wanted, [&](std::span<const Value> row) { table.add(++rows, row); });
           }});
    }
  }

  std::string address() override { return address_; }

 private:
  std::string address_;
};

}  // namespace

std::unique_ptr<Source> supplied_source(const std::string& name, std::vector<SuppliedTable> tables,
                                        const std::string& settings) {
  return std::make_unique<SuppliedSource>(name, std::move(tables), settings);
}

}  // namespace settle
