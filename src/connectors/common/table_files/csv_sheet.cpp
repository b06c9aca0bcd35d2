#include <csv.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/text_file.h"
#include "connectors/common/table_files/sheet.h"
#include "model/record.h"

namespace settle {
namespace {

struct Dialect {
  char separator = ',';
  bool padded = false;  ///< Typed with a space after each separator.
};

/// libcsv, fed a line at a time so that each row has its line's number.
class Parser {
 public:
  Parser(Dialect dialect, const Sheet::Visit& visit) : visit_(visit) {
    csv_init(&parser_, CSV_STRICT | CSV_STRICT_FINI);
    csv_set_delim(&parser_, static_cast<unsigned char>(dialect.separator));
    csv_set_space_func(
        &parser_,
        dialect.padded ? +[](unsigned char byte) { return byte == ' ' ? 1 : 0; } : +[](unsigned char) { return 0; });
    csv_set_blk_size(&parser_, size_t{64} << 10U);
  }
  Parser(const Parser&) = delete;
  Parser& operator=(const Parser&) = delete;
  ~Parser() { csv_free(&parser_); }

  /// Returns whether to go on: not if the visitor has had enough, or the row is malformed.
  bool feed(std::string_view text) {
    const char line_end = text.find('\n') == std::string_view::npos && !has_line_feeds_ ? '\r' : '\n';
    has_line_feeds_ |= line_end == '\n';
    while (!text.empty() && wanted_) {
      const std::string_view line = text.substr(0, std::min(text.find(line_end), text.size() - 1) + 1);
      if (row_bytes_ == 0) row_line_ = line_;
      row_bytes_ += row_bytes_ > 0 || line.find_first_not_of("\r\n") != std::string_view::npos ? line.size() : 0;
      malformed = row_bytes_ > 2 * max_record_bytes ||
                  csv_parse(&parser_, line.data(), line.size(), end_field, end_row, this) != line.size();
      if (malformed || !deliver()) return false;
      line_ += line.back() == line_end ? 1 : 0;
      text.remove_prefix(line.size());
    }
    return wanted_;
  }

  void finish() {
    malformed = csv_fini(&parser_, end_field, end_row, this) != 0;
    deliver();
  }

  [[nodiscard]] int64_t row_line() const { return row_line_; }
  bool malformed = false;

 private:
  static void end_field(void* bytes, size_t size, void* self) {
    Parser& parser = *static_cast<Parser*>(self);
    if (size > 0) parser.text_.append(static_cast<const char*>(bytes), size);
    parser.field_ends_.push_back(parser.text_.size());
  }
  static void end_row(int /*terminator*/, void* self) {
    Parser& parser = *static_cast<Parser*>(self);
    parser.row_ends_.push_back(parser.field_ends_.size());
  }

  /// Not from within libcsv, through which no exception may pass.
  bool deliver() {
    if (row_ends_.empty()) return true;
    size_t field = 0;
    size_t start = 0;
    for (const size_t past : row_ends_) {
      for (cells_.clear(); field < past; start = field_ends_[field++])
        cells_.push_back(
            field_ends_[field] == start ? Value{} : Value::of_text({text_.data() + start, field_ends_[field] - start}));
      last_line_ = std::max(row_line_, last_line_ + 1);  // A stray CR ends a row too.
      wanted_ = wanted_ && visit_(last_line_, cells_);
    }
    text_.erase(0, start);
    field_ends_.erase(field_ends_.begin(), field_ends_.begin() + static_cast<ptrdiff_t>(field));
    for (size_t& end : field_ends_) end -= start;
    row_ends_.clear();
    row_bytes_ = 0;
    return wanted_;
  }

  const Sheet::Visit& visit_;
  csv_parser parser_{};
  bool wanted_ = true;
  bool has_line_feeds_ = false;
  int64_t line_ = 1;
  int64_t row_line_ = 1;
  int64_t last_line_ = 0;
  size_t row_bytes_ = 0;
  std::string text_;
  std::vector<size_t> field_ends_;
  std::vector<size_t> row_ends_;
  std::vector<Value> cells_;
};

Sample sample_of(std::string_view start, Dialect dialect) {
  Sample sample;
  const Sheet::Visit add = [&](int64_t line, std::span<const Value> cells) { return sample.add(line, cells); };
  Parser parser(dialect, add);
  if (parser.feed(start)) parser.finish();
  return sample;
}

/// The dialect under which most rows are as wide as the header. A comma is the likeliest to be data.
Dialect find_dialect(std::string_view start) {
  Dialect best;
  int64_t best_score = 0;
  for (const char separator : {'\t', ';', ',', '|'}) {
    const Sample sample = sample_of(start, {separator, true});
    const size_t width = sample.rows.empty() ? 0 : sample.header().fields.size();
    const int64_t score =
        std::ranges::count(sample.rows, width, [](const Sample::Row& row) { return row.fields.size(); });
    if (width > 1 && score > best_score) {
      best.separator = separator;
      best_score = score;
    }
  }
  const Sample exact = sample_of(start, best);
  if (exact.rows.empty()) return {best.separator, true};
  const auto& names = exact.header().fields;
  const auto spaced = [](const std::string& name) { return name.starts_with(' '); };
  best.padded = names.size() > 1 && !spaced(names.front()) && std::all_of(names.begin() + 1, names.end(), spaced);
  return best;
}

class CsvSheet final : public Sheet {
 public:
  CsvSheet(std::filesystem::path path, Setting encoding, const ScratchTable& table)
      : path_(std::move(path)), encoding_(std::move(encoding)), table_(table), dialect_(find_dialect(open().next())) {}

  [[nodiscard]] char separator() const override { return dialect_.separator; }

  void each_row(const Visit& visit) override {
    TextFile file = open();
    Parser parser(dialect_, visit);
    std::string_view block = file.next();
    while (!block.empty() && parser.feed(block)) block = file.next();
    if (block.empty()) parser.finish();
    if (parser.malformed) {
      throw table_.failure(parser.row_line(), "a quote in this row is never closed, or stands inside a field",
                           "put the whole field in quotes, and double each quote within it");
    }
  }

 private:
  [[nodiscard]] TextFile open() const { return {path_, table_.shown(), Fault::unavailable, encoding_}; }

  std::filesystem::path path_;
  Setting encoding_;
  const ScratchTable& table_;
  Dialect dialect_;
};

}  // namespace

std::unique_ptr<Sheet> csv_sheet(const std::filesystem::path& path, const Setting& encoding,
                                 const ScratchTable& table) {
  return std::make_unique<CsvSheet>(path, encoding, table);
}

}  // namespace settle
