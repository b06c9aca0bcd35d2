#include "connectors/common/table_files/table_file.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <set>

#include "base/strings.h"
#include "connectors/common/table_files/sheet.h"
#include "connectors/common/table_files/written_numbers.h"

namespace settle {
namespace {

bool has_extension(const std::filesystem::path& path, std::initializer_list<std::string_view> extensions) {
  return std::ranges::count(extensions, lower(path.extension().string())) > 0;
}
bool is_json(const std::filesystem::path& path) { return has_extension(path, {".json", ".jsonl", ".ndjson"}); }
bool is_workbook(const std::filesystem::path& path) { return has_extension(path, {".xlsx", ".xlsm"}); }

/// Takes the table out of a sheet. It reads as if all will be as it begins, and reads again if it was not.
class Grid {
 public:
  Grid(Sheet& sheet, const std::string& name, ScratchTable& table) : sheet_(sheet), table_(table) {
    Sample sample;
    sheet.each_row([&](int64_t line, std::span<const Value> cells) { return sample.add(line, cells); });
    if (sample.rows.empty()) throw table.failure(0, "has no header row");
    if (sheet.separator() == 0) {
      const size_t width =
          std::ranges::max(sample.rows, {}, [](const Sample::Row& row) { return row.fields.size(); }).fields.size();
      for (Sample::Row& row : sample.rows) row.fields.resize(width);
    }
    const Sample::Row& header = sample.header(&table.words(), name);
    header_line_ = header.line;
    std::set<std::string> taken;
    for (const std::string& field : header.fields) {
      const std::string_view given = trim(field);
      names_.push_back(given.empty() ? fmt::format("column_{}", names_.size() + 1) : excerpt(given, given.size()));
      if (!taken.insert(lower(names_.back())).second)
        throw table.failure(header.line, fmt::format("the header has '{}' twice", names_.back()));
      counts_.push_back(!given.empty());
      if (!given.empty()) least_width_ = names_.size();
    }
    if (sheet.separator() != 0) numbers_.emplace(names_, sheet.separator(), table);
  }

  void load() {
    const std::vector<bool> before = counts_;
    read();
    if ((numbers_ && !numbers_->settle()) || counts_ != before) read();
  }

 private:
  void read() {
    std::vector<std::string> names;
    std::vector<size_t> kept;
    for (size_t column = 0; column < names_.size(); ++column) {
      if (!counts_[column]) continue;
      names.push_back(names_[column]);
      kept.push_back(column);
    }
    table_.begin(names);
    sheet_.each_row([&](int64_t line, std::span<const Value> cells) {
      if (line <= header_line_ || std::ranges::all_of(cells, is_blank)) return true;
      fit(line, cells);
      if (numbers_) numbers_->read(line, row_);
      for (size_t index = 0; index < kept.size(); ++index) row_[index] = row_[kept[index]];
      table_.add(line, row_);
      return true;
    });
  }

  void fit(int64_t line, std::span<const Value> cells) {
    while (cells.size() > names_.size() && is_blank(cells.back())) cells = cells.first(cells.size() - 1);
    // In a workbook a cell's place is never in doubt, and one beside the table is a note.
    if (numbers_ && (cells.size() > names_.size() || cells.size() < least_width_)) {
      throw table_.failure(line, fmt::format("this row has {}, and the header on line {} has {}",
                                             counted(std::ssize(cells), "field"), header_line_, least_width_));
    }
    row_.assign(cells.begin(), cells.end());
    row_.resize(names_.size());
    for (size_t column = 0; column < row_.size(); ++column) {
      if (!counts_[column] && !is_blank(row_[column])) counts_[column] = true;
    }
  }

  Sheet& sheet_;
  ScratchTable& table_;
  int64_t header_line_ = 0;
  std::vector<std::string> names_;
  std::vector<bool> counts_;  ///< A column with no name counts only if it holds something.
  size_t least_width_ = 0;
  std::optional<WrittenNumbers> numbers_;
  std::vector<Value> row_;
};

auto version_of(const std::filesystem::path& path, const ScratchTable& table) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) throw table.failure(0, "cannot be read: " + system_message());
  if (!S_ISREG(status.st_mode)) throw table.failure(0, "is not an ordinary file");
  return std::tuple(status.st_ino, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

}  // namespace

bool is_table_file(const std::filesystem::path& path) {
  return is_json(path) || is_workbook(path) || has_extension(path, {".csv", ".tsv"});
}

void read_table_file(const std::filesystem::path& path, const FileTable& settings, ScratchTable& table) {
  if (has_extension(path, {".xls", ".ods", ".xlsb", ".numbers"}))
    throw Error({table.shown()}, "is a kind of workbook that settle does not read", "save it as .xlsx or .csv");
  if (!settings.sheet.empty() && !is_workbook(path))
    throw Error(settings.sheet.place, "`sheet` is only for an .xlsx file");
  const auto before = version_of(path, table);
  if (is_json(path)) {
    read_json_rows(path, settings.encoding, table);
  } else {
    const auto sheet =
        is_workbook(path) ? workbook_sheet(path, settings.sheet, table) : csv_sheet(path, settings.encoding, table);
    Grid(*sheet, settings.name, table).load();
  }
  if (version_of(path, table) != before)
    throw table.failure(0, "changed while it was being read",
                        "have its writer use another name, and rename it when it is whole");
}

}  // namespace settle
