#include "connectors/common/table_files/package.h"

#include <expat.h>
#include <fmt/format.h>
#include <zip.h>

namespace settle {
namespace {

/// Real sheets pack about ten or twenty to one.
constexpr uint64_t most_packing = 300;
constexpr uint64_t small_bytes = uint64_t{32} << 20U;
/// No one piece of markup comes near this, and expat holds each whole.
constexpr int64_t longest_markup = int64_t{4} << 20U;

std::string_view bare(std::string_view name) { return name.substr(name.find(':') + 1); }

/// No exception may pass through expat.
struct Parsing {
  const Package::Reader& reader;
  std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser{XML_ParserCreate(nullptr), XML_ParserFree};
  std::exception_ptr failure;
  bool stopped = false;
  int depth = 0;

  template <class Step>
  static void take(void* self, const Step& step) {
    Parsing& parsing = *static_cast<Parsing*>(self);
    if (parsing.stopped) return;
    try {
      parsing.stopped = !step(parsing);
    } catch (...) {
      parsing.failure = std::current_exception();
      parsing.stopped = true;
    }
    if (parsing.stopped) XML_StopParser(parsing.parser.get(), XML_FALSE);
  }

  static void begin(void* self, const char* name, const char** attributes) {
    take(self, [&](Parsing& parsing) {
      if (++parsing.depth > static_cast<int>(json::max_depth)) throw std::length_error("its XML is nested too deep");
      parsing.reader.begin(bare(name), [attributes](std::string_view wanted) {
        const char** pair = attributes;
        while (*pair != nullptr && bare(*pair) != wanted) pair += 2;
        return *pair != nullptr ? std::string_view(pair[1]) : "";
      });
      return true;
    });
  }
  static void end(void* self, const char* name) {
    take(self,
         [&](Parsing& parsing) { return --parsing.depth, !parsing.reader.end || parsing.reader.end(bare(name)); });
  }
  static void text(void* self, const char* letters, int size) {
    take(self, [&](Parsing& parsing) { return parsing.reader.text({letters, static_cast<size_t>(size)}), true; });
  }
};

}  // namespace

Package::Package(const std::filesystem::path& path, const ScratchTable& table)
    : table_(table), archive_(zip_open(path.c_str(), ZIP_RDONLY, nullptr), zip_discard) {
  if (!archive_) damaged("it is cut short, has a password, or is another kind of file");
  uint64_t unpacked = 0;
  const auto count = static_cast<uint64_t>(zip_get_num_entries(archive_.get(), 0));
  for (uint64_t index = 0; index < count; ++index) {
    zip_stat_t part{};
    zip_stat_index(archive_.get(), index, 0, &part);
    unpacked += std::min(part.size, 2 * max_unpacked_bytes);
    if (unpacked > max_unpacked_bytes || (part.size > small_bytes && part.size / most_packing > part.comp_size)) {
      throw table.failure(0,
                          fmt::format("unpacks past the limit of {} MiB, or of {} times its size",
                                      max_unpacked_bytes >> 20U, most_packing),
                          "save the sheet as CSV, which has no limit");
    }
  }
}

void Package::damaged(std::string_view why) const {
  throw table_.failure(0, fmt::format("is not a whole .xlsx workbook: {}", why));
}

void Package::read(const std::string& part, const Reader& reader) {
  zip_stat_t status{};
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(zip_fopen(archive_.get(), part.c_str(), ZIP_FL_NOCASE),
                                                                zip_fclose);
  if (!file || zip_stat(archive_.get(), part.c_str(), ZIP_FL_NOCASE, &status) != 0) damaged("it lacks " + part);
  Parsing parsing{reader};
  XML_Parser parser = parsing.parser.get();
  XML_SetUserData(parser, &parsing);
  XML_SetElementHandler(parser, Parsing::begin, Parsing::end);
  if (reader.text) XML_SetCharacterDataHandler(parser, Parsing::text);
  std::string block(size_t{64} << 10U, '\0');
  for (int64_t size = 1, total = 0; size > 0 && !parsing.stopped;) {
    size = zip_fread(file.get(), block.data(), block.size());
    if (size < 0) damaged(fmt::format("{}: {}", part, zip_file_strerror(file.get())));
    if (static_cast<uint64_t>(total += size) > status.size) damaged(part + " is larger than it says");
    if (XML_Parse(parser, block.data(), static_cast<int>(size), size == 0 ? 1 : 0) == XML_STATUS_ERROR &&
        !parsing.stopped)
      damaged(fmt::format("{}: {}", part, XML_ErrorString(XML_GetErrorCode(parser))));
    if (total - XML_GetCurrentByteIndex(parser) > longest_markup && XML_GetCurrentByteIndex(parser) >= 0)
      damaged(part + " has a tag that never ends");
  }
  try {
    if (parsing.failure) std::rethrow_exception(parsing.failure);
  } catch (const std::logic_error& odd) {
    damaged(odd.what());
  }
}

}  // namespace settle
