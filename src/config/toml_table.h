#pragma once

#include <toml++/toml.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/names.h"
#include "base/strings.h"
#include "config/definitions.h"

namespace settle {

/// Reads a TOML table strictly: a wrong name, type or value is an Error with its line.
class TomlTable {
 public:
  using Names = std::vector<std::string>;

  static toml::table parse_file(const std::filesystem::path& path, const std::string& shown);
  /// `title` is how the user would write its heading, without brackets; empty for the top level.
  TomlTable(const toml::table& table, std::string file, std::string title = {});

  /// Throws at any key that is not one of `names`.
  void allow(const Names& names) const;
  [[nodiscard]] bool has(std::string_view key) const { return table_->contains(key); }
  [[nodiscard]] bool is_table(std::string_view key) const { return (*table_)[key].is_table(); }
  [[nodiscard]] Names keys() const;
  [[nodiscard]] Place place() const;
  [[nodiscard]] Place place(std::string_view key) const;
  [[noreturn]] void fail(std::string_view key, std::string_view what, std::string_view hint = {}) const;

  [[nodiscard]] std::optional<Setting> text(std::string_view key) const;
  /// Sets `setting` to the text under `key`, and leaves it as it is if there is none.
  void override_text(std::string_view key, Setting& setting) const {
    if (auto given = text(key)) setting = std::move(*given);
  }
  /// Throws if it is absent or blank, showing `example` as its value.
  [[nodiscard]] Setting required(std::string_view key, std::string_view example) const;
  /// A list of strings, or one string.
  [[nodiscard]] std::vector<Setting> texts(std::string_view key) const;
  /// A string, a whole number or a boolean, or a list of them, each as JSON.
  [[nodiscard]] std::vector<std::string> cells(std::string_view key) const;
  [[nodiscard]] std::optional<bool> boolean(std::string_view key) const;
  [[nodiscard]] std::optional<int64_t> integer(std::string_view key, int64_t least, int64_t most) const;
  [[nodiscard]] std::optional<double> share(std::string_view key) const;
  [[nodiscard]] std::optional<Duration> duration(std::string_view key) const;
  /// With or without quotes, and in UTC unless it has an offset.
  [[nodiscard]] std::optional<Time> time(std::string_view key) const;
  /// A number of bytes, or text such as "1MB".
  [[nodiscard]] std::optional<size_t> size(std::string_view key) const;
  /// A table of HTTP headers.
  [[nodiscard]] NamedSettings headers(std::string_view key) const;
  /// An empty table if it is absent.
  [[nodiscard]] TomlTable table(std::string_view key) const;
  [[nodiscard]] std::vector<TomlTable> tables(std::string_view key) const;

  template <class Enum>
  [[nodiscard]] std::optional<Enum> choice(std::string_view key) const {
    const auto given = text(key);
    if (!given) return std::nullopt;
    const auto found = from_name<Enum>(lower(trim(given->text)));
    if (!found) fail(key, "cannot be '" + given->text + "'", suggest(given->text, names_of<Enum>()));
    return found;
  }

 private:
  [[nodiscard]] Setting setting_of(const toml::value<std::string>& value) const;
  [[nodiscard]] std::string title_of(std::string_view key) const;

  const toml::table* table_;
  std::string file_;
  std::string title_;
};

bool is_header_name(std::string_view name);

}  // namespace settle
