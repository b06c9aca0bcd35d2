#pragma once

#include <memory>

#include "base/log.h"
#include "server/authenticator.h"

namespace settle {

/// The project as the server last read it. A call keeps the one that admitted it.
struct Site {
  /// Throws Error.
  Site(const std::filesystem::path& folder, Log& log);

  Project project;
  Authenticator authenticator;
};

/// Reads the project again when a file of it has changed, so that the server and the runs never disagree, and a
/// revoked token stops working at once. For one thread.
class SiteKeeper {
 public:
  SiteKeeper(std::filesystem::path folder, Log& log);

  std::shared_ptr<const Site> current();
  /// Keeps the last, and logs why, if the project cannot be read.
  void reload();

 private:
  [[nodiscard]] Digest stamp() const;

  std::filesystem::path folder_;
  Log& log_;
  std::shared_ptr<const Site> site_;
  Digest stamp_;
};

}  // namespace settle
