#pragma once

#include "text/syntax.h"

namespace settle {

/// Follows a template's fixed text, to know where in its syntax each tag stands.
class SyntaxTracker {
 public:
  /// No value can safely stand there.
  struct Misplaced : std::runtime_error {
    using std::runtime_error::runtime_error;
  };
  /// All that a section must leave as it found it.
  struct Position {
    enum class Part { text, opening, tag, attribute, declaration, comment, cdata, script };
    Part part = Part::text;
    char quote = 0;
    bool in_query = false;
    bool after_backslash = false;
    int depth = 0;
    std::string attribute;

    bool operator==(const Position&) const = default;
  };

  explicit SyntaxTracker(Syntax syntax) : syntax_(syntax) {}

  /// Moves past fixed text, and gives it as it is sent.
  std::string pass(std::string_view text);
  /// Moves past a tag that gives a value, and gives any fixed text that must follow. Throws Misplaced.
  std::string_view pass_value(Escape& escape);
  /// Between the elements of a list that begins here.
  [[nodiscard]] Joint joint() const;
  /// Whether whole items of a batch can stand here.
  [[nodiscard]] bool takes_items() const;
  [[nodiscard]] const Position& position() const { return at_; }

 private:
  using Part = Position::Part;

  void pass_json(char letter, std::string& out);
  void pass_form(std::string_view text, std::string& out);
  void pass_markup(char letter);
  void pass_tag(char letter);
  [[nodiscard]] Escape escape() const;
  [[nodiscard]] Escape markup_escape() const;
  [[nodiscard]] Escape html_attribute_escape() const;

  Syntax syntax_;
  Position at_;
  bool in_form_value_ = false;
  std::string passed_;  ///< Markup so far, in lower case.
  size_t tag_start_ = 0;
  size_t value_start_ = 0;
  std::string script_end_;
};

}  // namespace settle
