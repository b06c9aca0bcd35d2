#pragma once

#include <doctest/doctest.h>

#include <filesystem>
#include <functional>
#include <ostream>
#include <string>
#include <vector>

namespace settle::test {

using Strings = std::vector<std::string>;

/// A folder that goes when the test does.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::filesystem::path operator/(const std::string& name) const { return path_ / name; }
  void write(const std::string& name, std::string_view content) const;
  [[nodiscard]] std::string read(const std::string& name) const;
  void sql(const std::string& script, const std::string& database = "shop.db") const;
  /// Each row as its values' JSON, separated by "|".
  [[nodiscard]] Strings rows(const std::string& query, const std::string& database = "shop.db") const;

 private:
  std::filesystem::path path_;
};

std::string read_file(const std::filesystem::path& path);
/// The message of what `work` throws, or "nothing was thrown".
std::string thrown_by(const std::function<void()>& work);
/// Fails the test unless `condition` comes true within half a minute.
void until(const std::function<bool()>& condition);

/// For `CHECK(text == Has{"part"})`, which shows the whole text if it fails.
struct Has {
  std::string part;
  friend bool operator==(const std::string& text, const Has& has) { return text.find(has.part) != std::string::npos; }
  friend std::ostream& operator<<(std::ostream& out, const Has& has) { return out << "…" << has.part << "…"; }
};

}  // namespace settle::test

template <class Element>
struct doctest::StringMaker<std::vector<Element>> {
  static String convert(const std::vector<Element>& elements) {
    String text = "[";
    for (const Element& element : elements) text += toString(element) + " ";
    return text + "]";
  }
};
