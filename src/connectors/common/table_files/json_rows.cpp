#include <fmt/format.h>

#include <utility>

#include "base/text_file.h"
#include "connectors/common/table_files/table_file.h"
#include "model/record.h"

namespace settle {
namespace {

/// Cuts the text into its rows, so that only one is in memory at a time. The parser then checks each.
class Cutter {
 public:
  explicit Cutter(ScratchTable& table) : table_(table) {}

  void feed(std::string_view block) {
    size_t start = 0;
    for (size_t at = 0; at < block.size(); ++at) {
      const char letter = block[at];
      line_ += letter == '\n' ? 1 : 0;
      if (depth_ == 0) {
        between_rows(letter);
        start = at;
      } else if (within_row(letter)) {
        add(row_.append(block, start, at + 1 - start));
      }
    }
    if (depth_ > 0 && row_.append(block, start).size() > 2 * max_record_bytes)
      throw table_.failure(row_line_,
                           fmt::format("this row never ends, or is over the limit of {} MiB", max_record_bytes >> 19U));
  }

  void finish() const {
    if (depth_ > 0 || (is_array_ && last_ != ']'))
      throw table_.failure(depth_ > 0 ? row_line_ : line_, "is cut short: the JSON here never ends");
    if (last_ == 0) throw table_.failure(0, "is empty", "for no rows, write []");
  }

 private:
  void between_rows(char letter) {
    if (letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n') return;
    const char before = std::exchange(last_, letter);
    is_array_ |= before == 0 && letter == '[';
    const bool row_may_begin = !is_array_ || before == '[' || before == ',';
    if (letter == '{' && row_may_begin) {
      depth_ = 1;
      row_line_ = line_;
    } else if (!is_array_ || !(before == 0 || (letter == ',' && before == '{') ||
                               (letter == ']' && (before == '{' || before == '[')))) {
      throw table_.failure(line_, "this is not valid JSON, or not a row",
                           R"(write [{"column": value}, …], or one such object on each line)");
    }
  }

  /// Returns whether that ended it.
  bool within_row(char letter) {
    if (in_string_) {
      in_string_ = escaped_ || letter != '"';
      escaped_ = !escaped_ && letter == '\\';
      return false;
    }
    in_string_ = letter == '"';
    depth_ += letter == '{' ? 1 : (letter == '}' ? -1 : 0);
    return depth_ == 0;
  }

  void add(std::string& row) {
    try {
      table_.add_object(json::minify(row), {{}, static_cast<int>(row_line_)});
    } catch (const json::Invalid& invalid) {
      const std::string_view why = invalid.what();
      throw table_.failure(row_line_, fmt::format("this row is not valid JSON:{}", why.substr(why.find(':') + 1)));
    }
    row.clear();
  }

  ScratchTable& table_;
  int64_t line_ = 1;
  int64_t row_line_ = 0;
  char last_ = 0;  ///< Between rows; '{' after one.
  bool is_array_ = false;
  int depth_ = 0;
  bool in_string_ = false;
  bool escaped_ = false;
  std::string row_;
};

}  // namespace

void read_json_rows(const std::filesystem::path& path, const Setting& encoding, ScratchTable& table) {
  TextFile file(path, table.shown(), Fault::unavailable, encoding);
  Cutter cutter(table);
  for (std::string_view block; !(block = file.next()).empty();) cutter.feed(block);
  cutter.finish();
}

}  // namespace settle
