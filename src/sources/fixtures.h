#pragma once

#include <filesystem>
#include <memory>

#include "config/definitions.h"
#include "sources/source.h"

namespace settle {

/// A source that stands in for any other: `folder`'s TABLE.csv, .tsv, .json, .jsonl and .sql files as
/// a scratch SQLite database. A table `RECONCILER.desired` stands for that reconciler's whole query.
std::unique_ptr<Source> fixture_source(const std::filesystem::path& folder, const Reconciler& reconciler);

}  // namespace settle
