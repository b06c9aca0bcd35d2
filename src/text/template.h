#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/json.h"
#include "model/request.h"
#include "text/supplied.h"

namespace settle {

/// Mustache's `{{x}}`, `{{#x}}…{{/x}}` and `{{^x}}…{{/x}}`, compiled once. Each value is escaped for
/// the place where it stands, so that data can never add structure.
class Template {
 public:
  enum class Syntax { text, header, url, json };
  /// Appends a batch's items where `{{@items}}` stands.
  using Items = std::function<void(std::string& out)>;

  Template() = default;
  /// `what` names the setting in errors.
  Template(Setting source, std::string what, Syntax syntax, const Supplied& supplied);

  /// Throws if the template names a field that `shape` lacks. In a section over one of `lists`, a name
  /// may also be a member of the element, which only the data can tell.
  void check_fields(const Shape& shape, std::span<const std::string> lists) const;

  /// Throws Unfit.
  void render(std::string& out, const Change& change, const Items& items = {});
  /// With a stand-in for every value, and each section once: shows whether the fixed text is sound.
  [[nodiscard]] std::string specimen(std::string_view items) const;

  [[nodiscard]] bool has_items() const { return has_items_; }
  [[nodiscard]] bool uses(size_t supplied_slot) const;
  [[nodiscard]] bool reads_fields() const { return !fields_.names().empty(); }
  /// Whether it can differ between two changes, apart from `{{@items}}`.
  [[nodiscard]] bool varies() const { return reads_fields() || !supplied_used_.empty(); }
  [[nodiscard]] bool empty() const { return nodes_.empty(); }

 private:
  enum class Escape { none, header, path, query, json_value, json_text };
  struct Node {
    enum class Kind { literal, value, section, inverted, items };
    enum class From { field, supplied, element };

    Kind kind = Kind::literal;
    std::string text;  ///< The literal, or the name.
    From from = From::field;
    size_t slot = 0;
    Escape escape = Escape::none;
    size_t end = 0;     ///< For a section, the index after its last node.
    size_t offset = 0;  ///< In the source.
  };
  struct Element {
    std::string_view text;
    std::vector<json::Child> members;
  };
  struct Rendering;
  class Parser;

  void check_structure(std::string_view text) const;
  void render_nodes(size_t first, size_t last, Rendering& rendering);
  void render_section(size_t index, std::string_view cell, Rendering& rendering);
  std::string_view look_up(const Node& node, const Rendering& rendering, std::string& scratch) const;
  void append_value(const Node& node, std::string_view cell, std::string& out) const;

  Setting source_;
  std::string what_;
  Syntax syntax_ = Syntax::text;
  std::vector<Node> nodes_;
  FieldReader fields_;
  std::vector<size_t> supplied_used_;
  bool has_items_ = false;
  bool has_sections_ = false;
};

}  // namespace settle
