#pragma once

#include <filesystem>
#include <functional>
#include <memory>

#include "connectors/common/scratch/scratch_table.h"

namespace settle {

/// The rows of a file that is laid out as a grid, with whatever stands above its table.
class Sheet {
 public:
  /// Returns whether to go on. `line` counts from 1.
  using Visit = std::function<bool(int64_t line, std::span<const Value> cells)>;

  virtual ~Sheet() = default;
  /// Visits every row, from the first each time that it is called. Throws Error.
  virtual void each_row(const Visit& visit) = 0;
  /// What separates its cells, which are then all text. 0 for a workbook, whose cells have types and may be absent.
  [[nodiscard]] virtual char separator() const { return 0; }
};

/// The first rows that are not blank, as text.
struct Sample {
  struct Row {
    int64_t line = 0;
    std::vector<std::string> fields;
  };
  static constexpr size_t most_rows = 50;

  /// Returns whether it wants more.
  bool add(int64_t line, std::span<const Value> cells);
  /// The header is the row with most of the names that `words` has. Failing that, titles have fewer fields than
  /// the table, and data has numbers where a header has none.
  [[nodiscard]] const Row& header(const Words* words = nullptr, std::string_view table = {}) const;

  std::vector<Row> rows;
};

bool is_blank(const Value& cell);

// These two use `table` only to word their errors.
std::unique_ptr<Sheet> csv_sheet(const std::filesystem::path& path, const Setting& encoding, const ScratchTable& table);
/// With no `name`, it reads the first sheet that is not hidden.
std::unique_ptr<Sheet> workbook_sheet(const std::filesystem::path& path, const Setting& name,
                                      const ScratchTable& table);

}  // namespace settle
