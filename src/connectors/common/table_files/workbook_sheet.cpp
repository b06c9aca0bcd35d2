#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <utility>

#include "base/decimal.h"
#include "base/strings.h"
#include "connectors/common/table_files/package.h"
#include "connectors/common/table_files/sheet.h"
#include "model/dates.h"
#include "model/record.h"

namespace settle {
namespace {

using Attribute = Package::Reader::Attribute;

constexpr size_t max_shared_bytes = size_t{256} << 20U;
/// An error such as #N/A, or a formula that was never computed. No record can be sent with this.
constexpr double no_value = std::numeric_limits<double>::infinity();

/// What a number's format says that it is.
struct Format {
  bool date = false;
  bool time = false;
  size_t digits = 0;  ///< Of a code such as 007.

  static Format of(int id, std::string code) {
    if (code.empty())
      return {(id >= 14 && id <= 17) || id == 22 || (id >= 27 && id <= 36) || (id >= 50 && id <= 58),
              (id >= 18 && id <= 22) || id == 45 || id == 47};
    static const RE2 duration(R"((?i)\[(h+|m+|s+)\])");
    static const RE2 decoration(R"re((?i)"[^"]*"|\[[^\]]*\]|[\\_*].|general)re");
    if (RE2::PartialMatch(code, duration)) return {};
    if (code.find_first_not_of('0') == std::string::npos) return {.digits = code.size()};
    RE2::GlobalReplace(&code, decoration, "");
    const auto has = [code = lower(code)](const char* letters) {
      return code.find_first_of(letters) != std::string::npos;
    };
    return {has("yd") || (has("m") && !has("hs")), has("hs")};
  }
};

/// A control character is written like _x000D_.
void unescape(std::string& text) {
  static const RE2 escape("_x(00[0-7][0-9A-Fa-f])_");
  if (text.find("_x00") == std::string::npos) return;
  std::string result;
  re2::StringPiece rest(text);
  for (std::array<re2::StringPiece, 2> found; escape.Match(rest, 0, rest.size(), RE2::UNANCHORED, found.data(), 2);) {
    result.append(rest.data(), found[0].data()) += static_cast<char>(std::stoi(std::string(found[1]), nullptr, 16));
    rest.remove_prefix(static_cast<size_t>(found[0].end() - rest.begin()));
  }
  text = result.append(rest.data(), rest.size());
}

/// Gathers the text of a cell or a shared string, less its pronunciation.
struct Gatherer {
  std::string text;
  bool inside = false;
  bool phonetic = false;

  void begin(std::string_view name) {
    phonetic |= name == "rPh";
    inside = (name == "t" || name == "v") && !phonetic;
  }
  void end(std::string_view name) {
    phonetic &= name != "rPh";
    inside = false;
  }
  void add(std::string_view more) {
    if (inside && text.append(more).size() > max_record_bytes)
      throw std::length_error("a cell is longer than a record may be");
  }
};

class WorkbookSheet final : public Sheet {
 public:
  WorkbookSheet(const std::filesystem::path& path, const Setting& name, const ScratchTable& table)
      : package_(path, table), table_(table) {
    const std::string workbook = parts_of("")["officeDocument"];
    std::map<std::string, std::string> parts = parts_of(workbook);
    part_ = parts[find_sheet(workbook, name)];
    if (parts.contains("styles")) read_formats(parts["styles"]);
    if (parts.contains("sharedStrings")) read_strings(parts["sharedStrings"]);
  }

  void each_row(const Visit& visit) override {
    line_ = 0;
    package_.read(part_, {[&](std::string_view name, const Attribute& attribute) { begin(name, attribute); },
                          [&](std::string_view text) { gatherer_.add(text); },
                          [&](std::string_view name) {
                            gatherer_.end(name);
                            if (name == "c") end_cell();
                            return name != "row" || visit(line_, cells_);
                          }});
  }

 private:
  /// The parts that one refers to, by the reference's id and by the end of its type.
  std::map<std::string, std::string> parts_of(const std::filesystem::path& part) {
    std::map<std::string, std::string> found;
    package_.read(
        part.parent_path() / "_rels" / (part.filename().string() + ".rels"),
        {[&](std::string_view /*name*/, const Attribute& attribute) {
          const std::string target = (part.parent_path() / attribute("Target")).lexically_normal().relative_path();
          found[std::string(attribute("Id"))] = found[std::filesystem::path(attribute("Type")).filename()] = target;
        }});
    return found;
  }

  std::string find_sheet(const std::string& workbook, const Setting& wanted) {
    std::string id;
    std::vector<std::string> names;
    package_.read(workbook, {[&](std::string_view name, const Attribute& attribute) {
                    if (name == "workbookPr")
                      since_1904_ = attribute("date1904") == "1" || attribute("date1904") == "true";
                    if (name != "sheet") return;
                    const std::string& title = names.emplace_back(attribute("name"));
                    const bool shown = attribute("state").empty() || attribute("state") == "visible";
                    if (id.empty() && (wanted.empty() ? shown : fold_case(trim(title)) == fold_case(trim(wanted.text))))
                      id = attribute("id");
                  }});
    if (id.empty())
      throw Error(wanted.empty() ? Place{table_.shown()} : wanted.place,
                  fmt::format("{} has no sheet '{}'", table_.shown(), wanted.text), suggest(wanted.text, names));
    return id;
  }

  void read_formats(const std::string& part) {
    std::map<int, std::string> codes;
    bool of_cells = false;
    package_.read(part, {[&](std::string_view name, const Attribute& attribute) {
                           const int id = parse_number<int>(attribute("numFmtId")).value_or(0);
                           of_cells |= name == "cellXfs";
                           if (name == "numFmt") codes.try_emplace(id, attribute("formatCode"));
                           if (name == "xf" && of_cells) formats_.push_back(Format::of(id, codes[id]));
                         },
                         {},
                         [](std::string_view name) { return name != "cellXfs"; }});
  }

  void read_strings(const std::string& part) {
    package_.read(
        part,
        {[&](std::string_view name, const Attribute& /*attribute*/) { gatherer_.begin(name); },
         [&](std::string_view text) { gatherer_.add(text); },
         [&](std::string_view name) {
           gatherer_.end(name);
           if (name != "si") return true;
           unescape(gatherer_.text);
           string_ends_.push_back(static_cast<uint32_t>(strings_.append(std::exchange(gatherer_.text, {})).size()));
           if (strings_.size() + 4 * string_ends_.size() > max_shared_bytes)
             throw table_.failure(0, fmt::format("has more than the limit of {} MiB of text", max_shared_bytes >> 20U),
                                  "save the sheet as CSV");
           return true;
         }});
  }

  void begin(std::string_view name, const Attribute& attribute) {
    gatherer_.begin(name);
    has_formula_ |= name == "f";
    if (name == "row") {
      line_ = std::max(line_ + 1, parse_number<int64_t>(attribute("r")).value_or(0));
      cells_.clear();
      column_ = 0;
    } else if (name == "c") {
      const std::string_view place = attribute("r").substr(0, 4);
      size_t given = 0;
      for (const char letter : place.substr(0, place.find_first_of("0123456789")))
        given = given * 26 + static_cast<size_t>(letter & 31);
      column_ = given != 0 ? given : column_ + 1;
      type_ = attribute("t");
      style_ = parse_number<size_t>(attribute("s")).value_or(0);
      has_formula_ = false;
      gatherer_.text.clear();
    }
  }

  void end_cell() {
    if (gatherer_.text.empty() && (!has_formula_ || type_ == "str")) return;
    if (column_ > ScratchTable::max_columns)
      throw table_.failure(line_, fmt::format("has more than the limit of {} columns", ScratchTable::max_columns));
    cells_.resize(std::max(cells_.size(), column_));
    std::string& text = (texts_.at(column_ - 1) = gatherer_.text);
    Value& cell = cells_[column_ - 1];
    if (type_ == "e" || text.empty()) {
      cell = Value::of_real(no_value);
    } else if (type_ == "s") {
      const size_t index = parse_number<size_t>(text).value_or(std::string::npos);
      if (index >= string_ends_.size() - 1) throw std::out_of_range("a cell names a text that it lacks");
      cell = Value::of_text(
          std::string_view(strings_).substr(string_ends_[index], string_ends_[index + 1] - string_ends_[index]));
      if (cell.text.empty()) cell = {};
    } else if (type_ == "b") {
      cell = Value::of_integer(text == "1" || text == "true" ? 1 : 0, Type::boolean);
    } else if (type_.empty() || type_ == "n") {
      cell = number(text, style_ < formats_.size() ? formats_[style_] : Format{});
    } else {
      unescape(text);
      cell = Value::of_text(text);
    }
  }

  [[nodiscard]] Value number(std::string& text, const Format& format) const {
    const double real = parse_number<double>(trim(text)).value_or(no_value);
    if (format.time && !format.date && real >= 0 && real < 1) {
      text = Timestamp{.local = from_serial(real, true).value().local, .precision = Timestamp::Precision::second}
                 .local_text()
                 .substr(11);
      return Value::of_text(text);
    }
    if (auto stamp = format.date ? from_serial(real, since_1904_) : std::nullopt) {
      if (format.time) stamp->precision = Timestamp::Precision::second;
      return Value::of_text(text = stamp->local_text());
    }
    if (const auto integer = parse_number<int64_t>(text))
      return *integer >= 0 && text.size() < format.digits
                 ? Value::of_text(text = fmt::format("{:0>{}}", text, format.digits))
                 : Value::of_integer(*integer);
    // A spreadsheet shows 15 digits, and what lies beyond is the noise of its arithmetic.
    return Value::of_real(std::isfinite(real) ? parse_number<double>(fmt::format("{:.15g}", real)).value_or(real)
                                              : no_value);
  }

  Package package_;
  const ScratchTable& table_;
  std::string part_;
  bool since_1904_ = false;
  std::vector<Format> formats_;
  std::string strings_;
  std::vector<uint32_t> string_ends_{0};

  Gatherer gatherer_;
  int64_t line_ = 0;
  size_t column_ = 0;  ///< From 1.
  std::string type_;
  size_t style_ = 0;
  bool has_formula_ = false;
  std::vector<Value> cells_;
  std::vector<std::string> texts_{ScratchTable::max_columns};
};

}  // namespace

std::unique_ptr<Sheet> workbook_sheet(const std::filesystem::path& path, const Setting& name,
                                      const ScratchTable& table) {
  return std::make_unique<WorkbookSheet>(path, name, table);
}

}  // namespace settle
