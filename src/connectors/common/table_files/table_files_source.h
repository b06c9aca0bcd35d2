#pragma once

#include "connectors/common/table_files/table_file.h"
#include "interfaces/source.h"

namespace settle {

/// Makes a source with a table for each file. `name` names it in errors, and paths are relative to `folder`.
std::unique_ptr<Source> table_files_source(const std::string& name, std::filesystem::path folder,
                                           std::vector<FileTable> tables);

}  // namespace settle
