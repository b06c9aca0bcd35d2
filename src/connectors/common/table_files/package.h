#pragma once

#include <filesystem>
#include <functional>
#include <memory>

#include "connectors/common/scratch/scratch_table.h"

struct zip;

namespace settle {

/// The XML parts of an Office file, read as they are unpacked. A failure is an Error.
class Package {
 public:
  static constexpr uint64_t max_unpacked_bytes = uint64_t{1} << 30U;

  /// Names come without their prefixes.
  struct Reader {
    /// Gives an attribute of the element that has just begun, or nothing.
    using Attribute = std::function<std::string_view(std::string_view name)>;

    std::function<void(std::string_view name, const Attribute&)> begin;
    std::function<void(std::string_view text)> text;
    /// Returns whether to go on.
    std::function<bool(std::string_view name)> end;
  };

  /// Opens the file. `table` is used only to word errors.
  Package(const std::filesystem::path& path, const ScratchTable& table);
  void read(const std::string& part, const Reader& reader);

 private:
  [[noreturn]] void damaged(std::string_view why) const;

  const ScratchTable& table_;
  std::unique_ptr<zip, void (*)(zip*)> archive_;
};

}  // namespace settle
