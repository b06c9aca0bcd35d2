#include <fmt/format.h>

#include <algorithm>

#include "base/strings.h"
#include "text/template.h"

namespace settle {

/// Reads the source once, following the fixed text to know where each tag stands.
class Template::Parser {
 public:
  Parser(Template& target, const Supplied& supplied) : target_(target), supplied_(supplied) {}

  void parse() {
    const std::string_view text = target_.source_.text;
    while (at_ < text.size()) {
      size_t open = std::min(text.find("{{", at_), text.size());
      // In `{{{x}}}` and `{{{#x}}` the first brace is JSON's own.
      while (open + 2 < text.size() && text[open + 2] == '{') ++open;
      add_literal(text.substr(at_, open - at_));
      at_ = open;
      if (open == text.size()) break;
      const size_t close = text.find("}}", open);
      if (close == std::string_view::npos) fail("'{{' is never closed");
      add_tag(trim(text.substr(open + 2, close - open - 2)));
      at_ = close + 2;
    }
    if (!open_.empty()) {
      const Node& section = target_.nodes_[open_.back()];
      at_ = section.offset;
      fail(fmt::format("the section '{}' is never closed", section.text), fmt::format("add {{{{/{}}}}}", section.text));
    }
  }

 private:
  [[noreturn]] void fail(std::string_view what, std::string_view hint = {}) const {
    throw Error(target_.source_.place_of(at_), fmt::format("{}: {}", target_.what_, what), hint);
  }

  void add_literal(std::string_view text) {
    if (text.empty()) return;
    for (const char letter : text) {
      in_query_ |= letter == '?';
      in_string_ ^= letter == '"' && !after_backslash_;
      after_backslash_ = letter == '\\' && !after_backslash_;
    }
    Node node;
    if (target_.syntax_ == Syntax::url) {
      append_percent_encoded(node.text, text, "!$&'()*+,;=:@/?%[]");
    } else {
      node.text = text;
    }
    target_.nodes_.push_back(std::move(node));
  }

  [[nodiscard]] Escape escape_here() const {
    switch (target_.syntax_) {
      case Syntax::header:
        return Escape::header;
      case Syntax::url:
        return in_query_ ? Escape::query : Escape::path;
      case Syntax::json:
        if (after_backslash_) fail("a tag follows a backslash, which would undo its escaping");
        return in_string_ ? Escape::json_text : Escape::json_value;
      case Syntax::text:
        break;
    }
    return Escape::none;
  }

  void close_section(std::string_view name) {
    if (open_.empty() || !same_name(target_.nodes_[open_.back()].text, name)) {
      fail(fmt::format("'{{{{/{}}}}}' closes no open section", name));
    }
    Node& section = target_.nodes_[open_.back()];
    if (section.escape != escape_here()) {
      fail(fmt::format("the section '{}' ends in another part of the text than it began in", name),
           "keep its quotes balanced, and any '?' outside it");
    }
    section.end = target_.nodes_.size();
    open_.pop_back();
  }

  void resolve(Node& node) {
    if (node.text == ".") {
      if (open_.empty()) fail("'{{.}}' stands outside any list");
      node.from = Node::From::element;
    } else if (node.text.starts_with('@')) {
      const auto& names = supplied_.names();
      const auto found =
          std::ranges::find_if(names, [&](const std::string& name) { return same_name(name, node.text); });
      if (found == names.end()) {
        std::vector<std::string> valid = names;
        valid.emplace_back("@items");
        fail(fmt::format("unknown name '{}'", node.text), suggest(node.text, valid));
      }
      node.from = Node::From::supplied;
      node.slot = static_cast<size_t>(found - names.begin());
      target_.supplied_used_.push_back(node.slot);
    } else {
      node.slot = target_.fields_.add(node.text);
    }
  }

  void add_tag(std::string_view tag) {
    if (tag.starts_with('/')) return close_section(trim(tag.substr(1)));
    Node node{.kind = Node::Kind::value, .escape = escape_here(), .offset = at_};
    if (tag.starts_with('#') || tag.starts_with('^')) {
      node.kind = tag.front() == '#' ? Node::Kind::section : Node::Kind::inverted;
      tag = trim(tag.substr(1));
    }
    if (tag.empty()) fail("a tag has no name");
    node.text = tag;
    if (same_name(tag, "@items")) {
      if (target_.has_items_ || !open_.empty() || node.kind != Node::Kind::value || node.escape != Escape::json_value) {
        fail("'{{@items}}' can stand only once, in a body, outside quotes and sections");
      }
      node.kind = Node::Kind::items;
      target_.has_items_ = true;
    } else {
      resolve(node);
    }
    if (node.kind == Node::Kind::section || node.kind == Node::Kind::inverted) {
      constexpr size_t deepest = 32;
      if (open_.size() == deepest) fail(fmt::format("sections are nested more than {} deep", deepest));
      target_.has_sections_ = true;
      open_.push_back(target_.nodes_.size());
    }
    target_.nodes_.push_back(std::move(node));
  }

  Template& target_;
  const Supplied& supplied_;
  size_t at_ = 0;
  std::vector<size_t> open_;
  bool in_query_ = false;
  bool in_string_ = false;
  bool after_backslash_ = false;
};

Template::Template(Setting source, std::string what, Syntax syntax, const Supplied& supplied)
    : source_(std::move(source)), what_(std::move(what)), syntax_(syntax) {
  Parser(*this, supplied).parse();
}

void Template::check_fields(const Shape& shape, std::span<const std::string> lists) const {
  for (size_t index = 0; index < nodes_.size(); ++index) {
    const Node& node = nodes_[index];
    if (node.kind == Node::Kind::literal || node.kind == Node::Kind::items || node.from != Node::From::field) continue;
    if (!shape.find(node.text)) {
      const bool in_section = std::any_of(nodes_.begin(), nodes_.end(), [&](const Node& outer) {
        return outer.kind == Node::Kind::section && outer.offset < node.offset && outer.end > index;
      });
      throw Error(
          source_.place_of(node.offset), fmt::format("{}: the record has no field '{}'", what_, node.text),
          (in_section ? "if the section is over a list, give that column the type \"json\" in `types`; else " : "") +
              suggest(node.text, shape.names()));
    }
    const auto is_it = [&](const std::string& list) { return same_name(list, node.text); };
    if (node.kind == Node::Kind::section && std::ranges::any_of(lists, is_it)) index = node.end - 1;
  }
}

}  // namespace settle
