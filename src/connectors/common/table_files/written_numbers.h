#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "connectors/common/scratch/scratch_table.h"

namespace settle {

/// Finds out which columns of a text file hold numbers, and with which decimal mark, while it is being read.
class WrittenNumbers {
 public:
  WrittenNumbers(const std::vector<std::string>& names, char separator, ScratchTable& table);

  /// Makes numbers of the cells that look like them, going by what has been seen so far.
  void read(int64_t line, std::span<Value> cells);
  /// After the last row. Returns whether every cell was read rightly; if not, they will be on a second reading.
  /// Throws at a number that can be read two ways.
  bool settle();

 private:
  /// What a column's values show about one decimal mark: the point, or the comma.
  struct Mark {
    bool fits_all = true;
    bool shown = false;  ///< Some value has it.
    bool used = false;   ///< Some value was read by it, and would read otherwise by the other.
    int64_t only = 0;    ///< The values that are numbers by it, and not by the other.
  };
  struct Column {
    std::string name;
    bool declared = false;  ///< `types` calls it a number, so long or bad values do not make it text.
    bool is_key = false;    ///< Then 1.10 is a code, and not 1.1.
    bool is_text = false;
    int64_t values = 0;
    int64_t plain = 0;  ///< How many of the values are numbers by either mark.
    std::array<Mark, 2> marks;
    bool gave_number = false;
    bool gave_text = false;
    std::string example;  ///< The first value with a point or a comma.
    int64_t example_line = 0;
    std::optional<char> decided;  ///< 0 for text.
    std::string scratch;

    [[nodiscard]] std::string possible() const;
    /// There is one reading, and not just by its groups of thousands.
    [[nodiscard]] bool shows_mark() const;
  };

  Value read(Column& column, int64_t line, const Value& cell) const;
  static void count(Column& column, std::string_view field);
  bool keep_as_numbers(Column& column);
  [[nodiscard]] char decide(const Column& column, std::string_view shown) const;

  char separator_;
  ScratchTable& table_;
  std::vector<Column> columns_;
};

}  // namespace settle
