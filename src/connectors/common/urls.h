#pragma once

#include <string>

#include "base/error.h"

namespace settle {

/// The URL's host. Throws, pointing at `written`, unless it is a URL.
std::string check_url(const std::string& url, const Setting& written);
/// The path and query that `reference` leads to from `base`. Empty if that has another scheme, host or port.
std::string same_origin_target(const std::string& base, const std::string& reference);

}  // namespace settle
