#pragma once

#include <filesystem>

#include "connectors/common/scratch/scratch_table.h"

namespace settle {

/// A CSV, JSON or xlsx file that is read as a table.
struct FileTable : TableSettings {
  Setting path;
  Setting sheet;
  Setting encoding;
};

/// Reads a file into `table`, and does not finish the table. The extension tells JSON and workbooks from delimited
/// text.
void read_table_file(const std::filesystem::path& path, const FileTable& settings, ScratchTable& table);
/// Returns whether the file's extension is one that only a table has.
bool is_table_file(const std::filesystem::path& path);

/// Reads an array of JSON objects, or objects one after another.
void read_json_rows(const std::filesystem::path& path, const Setting& encoding, ScratchTable& table);

}  // namespace settle
