#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/files.h"

namespace settle {

/// A program, with pipes that never block for its three streams. It has a process group of its own, so
/// that Ctrl-C lets it finish, and so that ending it also ends what it started. It does not outlive us.
class Child {
 public:
  /// `variables` are "NAME=value", and add to ours. Throws std::system_error if it cannot be started.
  Child(std::vector<std::string> command, std::vector<std::string> variables, const std::filesystem::path& folder);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  /// Kills what is left of its group.
  ~Child();

  /// Once it has ended, its exit code, or the negative of the signal that killed it.
  [[nodiscard]] std::optional<int> ending() const;

  Descriptor input;
  Descriptor output;
  Descriptor errors;

 private:
  Descriptor lifeline_;
  pid_t id_ = 0;
};

}  // namespace settle
