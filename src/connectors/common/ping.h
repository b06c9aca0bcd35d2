#pragma once

#include <filesystem>

#include "base/error.h"

namespace settle {

/// GETs a monitor's URL, with "/fail" after its path if `failed`. Throws Error, which never shows the URL.
void ping(const Setting& url, bool failed, const std::filesystem::path& project_folder);

}  // namespace settle
