#include "connectors/common/table_files/table_files_source.h"

#include "base/secrets.h"
#include "base/strings.h"
#include "connectors/common/scratch/scratch_query.h"
#include "connectors/common/table_files/table_file.h"

namespace settle {
namespace {

class FilesSource final : public ScratchSource {
 public:
  FilesSource(const std::string& name, std::filesystem::path folder, std::vector<FileTable> tables)
      : ScratchSource(name), folder_(std::move(folder)), files_(std::move(tables)) {
    for (const FileTable& file : files_) {
      add({file, file.path.text, [&](ScratchTable& table, const QuerySpec& /*spec*/) {
             read_table_file(folder_ / Secrets(folder_).resolve(file.path), file, table);
           }});
    }
  }

  /// Paths count as they are written, because a placeholder may well name each day's export.
  std::string address() override {
    std::string text;
    for (const FileTable& file : files_)
      text += file.name + '\n' + file.path.text + '\n' + file.sheet.text + '\n' + describe(file);
    return text;
  }

 private:
  std::filesystem::path folder_;
  std::vector<FileTable> files_;
};

}  // namespace

std::unique_ptr<Source> table_files_source(const std::string& name, std::filesystem::path folder,
                                           std::vector<FileTable> tables) {
  return std::make_unique<FilesSource>(name, std::move(folder), std::move(tables));
}

}  // namespace settle
