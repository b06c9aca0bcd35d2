#include "text/syntax_tracker.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "base/strings.h"

namespace settle {
namespace {

constexpr std::string_view space = " \t\r\n\f";

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, name) > 0;
}

/// As in "&" or "&#x2", where a value would choose the character.
bool ends_in_reference(std::string_view text) {
  const size_t last = text.find_last_not_of("abcdefghijklmnopqrstuvwxyz0123456789#");
  return last != std::string_view::npos && text[last] == '&';
}

}  // namespace

std::string SyntaxTracker::pass(std::string_view text) {
  std::string out;
  if (syntax_ == Syntax::url) {
    at_.in_query |= text.find('?') != std::string_view::npos;
    append_percent_encoded(out, text, "!$&'()*+,;=:@/?%[]");
  } else if (syntax_ == Syntax::mailboxes) {
    append_percent_encoded(out, text, " \t\r\n,;<>\"");
  } else if (syntax_ == Syntax::form) {
    pass_form(text, out);
  } else if (syntax_ == Syntax::json || syntax_ == Syntax::ndjson) {
    for (const char letter : text) pass_json(letter, out);
  } else {
    for (const char letter : syntax_ == Syntax::xml || syntax_ == Syntax::html ? lower(text) : "") pass_markup(letter);
    out = text;
  }
  return out;
}

/// In NDJSON, a line ends where a document does, however the template is laid out.
void SyntaxTracker::pass_json(char letter, std::string& out) {
  const bool outside = at_.quote == 0;
  if (letter == '"' && !at_.after_backslash) at_.quote = outside ? '"' : '\0';
  at_.after_backslash = letter == '\\' && !at_.after_backslash;
  if (syntax_ == Syntax::ndjson && outside) {
    if (letter == '\n' || letter == '\r' || (at_.depth == 0 && space.find(letter) != std::string_view::npos)) return;
    if (letter == '{' || letter == '[') ++at_.depth;
    if ((letter == '}' || letter == ']') && --at_.depth == 0) {
      (out += letter) += '\n';
      return;
    }
  }
  out += letter;
}

/// A form may be laid out with a pair on each line.
void SyntaxTracker::pass_form(std::string_view text, std::string& out) {
  const auto lines = split(text, '\n');
  for (size_t index = 0; index < lines.size(); ++index) {
    std::string_view line = lines[index];
    if (index > 0) line.remove_prefix(std::min(line.find_first_not_of(space), line.size()));
    if (index + 1 < lines.size()) line = line.substr(0, line.find_last_not_of(space) + 1);
    append_percent_encoded(index == 0 ? out : out += '&', line, "&=%+[]");
  }
  if (const size_t last = out.find_last_of("&="); last != std::string::npos) in_form_value_ = out[last] == '=';
}

void SyntaxTracker::pass_markup(char letter) {
  passed_ += letter;
  const auto move_if = [&](bool condition, Part part) { at_.part = condition ? part : at_.part; };
  switch (at_.part) {
    case Part::opening:
      tag_start_ = passed_.size() - 1;
      at_.part = std::isalpha(static_cast<unsigned char>(letter)) != 0 || letter == '/' || syntax_ == Syntax::xml
                     ? Part::tag
                     : Part::text;
      move_if(letter == '!' || letter == '?', Part::declaration);
      [[fallthrough]];
    case Part::text:
      return move_if(letter == '<', Part::opening);
    case Part::declaration:
      move_if(passed_.ends_with("<!--"), Part::comment);
      move_if(syntax_ == Syntax::xml && passed_.ends_with("<![cdata["), Part::cdata);
      return move_if(letter == '>', Part::text);
    case Part::comment:
      return move_if(passed_.ends_with("-->"), Part::text);
    case Part::cdata:
      return move_if(passed_.ends_with("]]>"), Part::text);
    case Part::script:
      return move_if(passed_.ends_with(script_end_), Part::declaration);
    case Part::attribute:
      if (letter == at_.quote) at_ = {.part = Part::tag};
      return;
    case Part::tag:
      return pass_tag(letter);
  }
}

void SyntaxTracker::pass_tag(char letter) {
  if (letter != '>' && letter != '"' && letter != '\'') return;
  const std::string_view tag = trim(std::string_view(passed_).substr(tag_start_, passed_.size() - 1 - tag_start_));
  if (letter == '>') {
    const std::string_view name = tag.substr(0, tag.find_first_of(" \t\r\n\f/"));
    script_end_ = fmt::format("</{}", name);
    at_.part = syntax_ == Syntax::html && is_one_of(name, {"script", "style"}) ? Part::script : Part::text;
  } else if (tag.ends_with('=')) {
    const std::string_view before = trim(tag.substr(0, tag.size() - 1));
    at_ = {.part = Part::attribute,
           .quote = letter,
           .attribute = std::string(before.substr(before.find_last_of(" \t\r\n\f\"'/") + 1))};
    value_start_ = passed_.size();
  }
}

std::string_view SyntaxTracker::pass_value(Escape& escape) {
  escape = this->escape();
  passed_ += '*';
  return syntax_ == Syntax::ndjson && takes_items() ? "\n" : "";
}

Escape SyntaxTracker::escape() const {
  switch (syntax_) {
    case Syntax::text:
      break;
    case Syntax::lines:
    case Syntax::header:
      return Escape::line;
    case Syntax::mailboxes:
      return Escape::mailbox;
    case Syntax::url:
      return at_.in_query ? Escape::percent : Escape::path;
    case Syntax::form:
      return in_form_value_ ? Escape::percent : Escape::pairs;
    case Syntax::json:
    case Syntax::ndjson:
      if (at_.after_backslash) throw Misplaced("a tag follows a backslash, which would undo its escaping");
      return at_.quote != 0 ? Escape::json_text : Escape::json_value;
    case Syntax::xml:
    case Syntax::html:
      return markup_escape();
  }
  return Escape::none;
}

Escape SyntaxTracker::markup_escape() const {
  const bool xml = syntax_ == Syntax::xml;
  if (at_.part == Part::cdata) return Escape::xml_cdata;
  if (at_.part == Part::opening || at_.part == Part::tag)
    throw Misplaced(
        "a tag stands among the names within <…>; it can be an element's text, or an attribute's in quotes");
  if (at_.part != Part::text && at_.part != Part::attribute)
    throw Misplaced("a tag stands in a comment, declaration, script or style, where no escaping keeps it text");
  if (ends_in_reference(passed_)) throw Misplaced("a tag follows a bare '&'; write that as &amp;");
  if (at_.part == Part::text) return xml ? Escape::xml_text : Escape::html;
  return xml ? Escape::xml_attribute : html_attribute_escape();
}

Escape SyntaxTracker::html_attribute_escape() const {
  const std::string& name = at_.attribute;
  const std::string_view so_far = trim(std::string_view(passed_).substr(value_start_));
  if (name.starts_with("on") || is_one_of(name, {"style", "srcdoc"}) || so_far.starts_with("javascript:"))
    throw Misplaced(fmt::format("a tag stands in the attribute {}, which is code", name));
  if (!is_one_of(name, {"href", "src", "srcset", "action", "formaction", "background", "poster", "cite", "data",
                        "xlink:href"})) {
    return Escape::html;
  }
  return so_far.empty() ? Escape::html_link : Escape::percent;
}

Joint SyntaxTracker::joint() const {
  if (syntax_ == Syntax::form) return in_form_value_ ? Joint::none : Joint::ampersand;
  if (syntax_ == Syntax::lines) return Joint::line_end;
  const bool in_json = syntax_ == Syntax::json || (syntax_ == Syntax::ndjson && at_.depth > 0);
  return syntax_ == Syntax::mailboxes || (in_json && at_.quote == 0) ? Joint::comma : Joint::none;
}

bool SyntaxTracker::takes_items() const {
  const bool is_body = syntax_ == Syntax::lines || syntax_ >= Syntax::form;
  return is_body && at_ == Position{} && !in_form_value_;
}

}  // namespace settle
