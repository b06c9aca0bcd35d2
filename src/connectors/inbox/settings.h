#pragma once

#include <string>
#include <vector>

#include "base/error.h"

namespace settle {

struct InboxSettings {
  std::vector<std::string> key;
  Setting records;
  std::string version;
  bool process = false;
};

}  // namespace settle
