#pragma once

#include "config/definitions.h"

namespace settle {

struct PullSettings {
  Duration lease = 5min;
};

/// The templates of a page of records. An operation can override only `item`.
struct PullSend final : Send {
  PullSend() {
    batch = 100;
    sends_remote_id = true;
  }
  void read(const TomlTable& table) override;

  Setting content_type;
  Setting item;
  std::optional<Setting> body;
};

}  // namespace settle
