#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/error.h"

namespace settle {

/// Fills in one connection's `${NAME}` and `${file:PATH}`, and remembers the values so as to hide them.
class Secrets {
 public:
  explicit Secrets(std::filesystem::path project_folder) : folder_(std::move(project_folder)) {}

  static bool has_placeholder(const Setting& setting);
  /// Throws if a placeholder is malformed. Reads nothing.
  static void check(const Setting& setting);

  std::string resolve(const Setting& setting);
  /// Also hides a credential that was written out, or derived from others.
  void remember(std::string_view secret);
  /// Replaces each secret of 8 characters or more, as it is or as JSON or a URL would spell it.
  void redact(std::string& text) const;

 private:
  std::filesystem::path folder_;
  std::vector<std::string> spellings_;  ///< Longest first, since one secret may contain another.
};

}  // namespace settle
