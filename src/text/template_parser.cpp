#include <fmt/format.h>

#include <algorithm>

#include "base/strings.h"
#include "text/syntax_tracker.h"
#include "text/template.h"

namespace settle {

/// Reads the source once, and turns it into nodes.
class Template::Parser {
 public:
  Parser(Template& target, const Supplied& supplied) : target_(target), supplied_(supplied), tracker_(target.syntax_) {}

  void parse() {
    const std::string_view text = target_.source_.text;
    if (trim(text).starts_with("<?xml")) at_ = text.find('<');  // Nothing may come before it.
    while (at_ < text.size()) {
      size_t open = std::min(text.find("{{", at_), text.size());
      // In `{{{x}}}` and `{{{#x}}` the first brace is JSON's own.
      while (open + 2 < text.size() && text[open + 2] == '{') ++open;
      const size_t close = text.find("}}", open);
      const std::string_view tag = close == std::string_view::npos ? "" : trim(text.substr(open + 2, close - open - 2));
      const auto [first, past] = extent(tag, open, close + 2);
      add_literal(tracker_.pass(text.substr(at_, first - at_)));
      at_ = open;
      if (open == text.size()) break;
      if (close == std::string_view::npos) fail("'{{' is never closed");
      const bool tripled =
          open > 0 && text[open - 1] == '{' && text.substr(close).starts_with("}}}") && tag.find_first_of("#^/") != 0;
      if (tripled) fail("there is no {{{unescaped}}} tag", "for braces around a value, put a space between");
      add_tag(tag);
      at_ = past;
    }
    if (target_.syntax_ == Syntax::xml && tracker_.position() != SyntaxTracker::Position{}) fail("it ends within <…>");
    if (!open_.empty()) {
      const Node& section = target_.nodes_[open_.back().node];
      at_ = section.offset;
      fail(fmt::format("the section '{}' is never closed", section.text), fmt::format("add {{{{/{}}}}}", section.text));
    }
  }

 private:
  struct OpenSection {
    size_t node;
    SyntaxTracker tracker;
  };

  [[noreturn]] void fail(std::string_view what, std::string_view hint = {}) const {
    throw Error(target_.source_.place_of(at_), fmt::format("{}: {}", target_.what_, excerpt(what)), hint);
  }

  /// As in Mustache, a section's tag that has a line to itself takes that line with it.
  [[nodiscard]] std::pair<size_t, size_t> extent(std::string_view tag, size_t open, size_t past) const {
    const std::string_view text = target_.source_.text;
    if (tag.find_first_of("#^/") != 0) return {open, past};
    const size_t first = open == 0 ? 0 : text.find_last_not_of(" \t", open - 1) + 1;
    const size_t last = text.find_first_not_of(" \t\r", past);
    const bool alone = (first == 0 || text[first - 1] == '\n') && last != std::string_view::npos && text[last] == '\n';
    return alone ? std::pair(std::max(first, at_), last + 1) : std::pair(open, past);
  }

  void add_literal(std::string_view text) {
    if (text.empty()) return;
    // A section that brings its own comma needs no other.
    if (!open_.empty() && open_.back().node + 1 == target_.nodes_.size() && trim(text).starts_with(','))
      target_.nodes_.back().joint = Joint::none;
    target_.nodes_.push_back({.text = std::string(text)});
  }

  void open_section(Node node) {
    constexpr size_t deepest = 32;
    if (open_.size() == deepest) fail(fmt::format("sections are nested more than {} deep", deepest));
    resolve(node);
    // Only one of a section and its inverse is taken, so both begin at the same place.
    if (closed_ && closed_at_ == at_ && node.kind != target_.nodes_[closed_->node].kind &&
        same_name(node.text, target_.nodes_[closed_->node].text))
      tracker_ = closed_->tracker;
    open_.push_back({target_.nodes_.size(), tracker_});
    target_.levels_.resize(std::max(target_.levels_.size(), open_.size()));
    target_.nodes_.push_back(std::move(node));
  }

  void close_section(std::string_view name) {
    if (open_.empty() || !same_name(target_.nodes_[open_.back().node].text, name))
      fail(fmt::format("'{{{{/{}}}}}' closes no open section", name));
    if (open_.back().tracker.position() != tracker_.position()) {
      fail(fmt::format("the section '{}' ends in another part of the text than it began in", name),
           "keep its quotes balanced, and any '?' or '<' on one side of it");
    }
    const bool has_pairs = open_.back().tracker.joint() == Joint::ampersand && tracker_.joint() == Joint::none;
    if (has_pairs) add_literal(tracker_.pass("&"));
    target_.nodes_[open_.back().node].end = target_.nodes_.size();
    closed_ = std::move(open_.back());
    closed_at_ = target_.source_.text.find("}}", at_) + 2;
    open_.pop_back();
  }

  void resolve(Node& node) {
    if (node.text.empty()) fail("a tag has no name");
    if (node.text.find_first_of("!&>=") == 0 || node.text == "else")
      fail(fmt::format("there is no such tag as {{{{{}}}}}", node.text), "there are {{x}}, {{#x}}, {{^x}} and {{/x}}");
    if (const auto parts = split(node.text, '.'); parts.size() > 1) node.path.assign(parts.begin(), parts.end());
    if (node.text == "." || same_name(node.text, "@index")) {
      const auto is_list = [&](const OpenSection& one) { return target_.nodes_[one.node].kind == Node::Kind::section; };
      if (std::ranges::none_of(open_, is_list)) fail(fmt::format("'{{{{{}}}}}' stands outside any list", node.text));
      node.from = node.text == "." ? Node::From::element : Node::From::index;
    } else if (node.text.starts_with('@')) {
      resolve_supplied(node);
    } else {
      node.slot = target_.fields_.add(node.text);
      if (!node.path.empty()) node.path_slot = target_.fields_.add(node.path.front());
    }
  }

  void resolve_supplied(Node& node) {
    if (const auto secret = Shape(supplied_.secrets()).find(node.text)) {
      node.from = Node::From::secret;
      node.slot = *secret;
      target_.has_secrets_ = true;
    } else if (const auto slot = Shape(supplied_.names()).find(node.text)) {
      node.from = Node::From::supplied;
      node.slot = target_.supplied_used_.emplace_back(*slot);
    } else if (lower(node.text).starts_with("@secret") && supplied_.secrets().empty()) {
      fail(fmt::format("unknown name '{}'", node.text), R"(give the connection secrets = { NAME = "${…}" })");
    } else {
      std::vector<std::string> valid = supplied_.names();
      valid.insert(valid.end(), supplied_.secrets().begin(), supplied_.secrets().end());
      valid.insert(valid.end(), {"@items", "@index"});
      fail(fmt::format("unknown name '{}'", node.text), suggest(node.text, valid));
    }
  }

  void add_items(Node node) {
    if (target_.has_items_ || !open_.empty() || !tracker_.takes_items())
      fail("'{{@items}}' can stand only once, in a body, outside quotes and sections");
    node.kind = Node::Kind::items;
    target_.has_items_ = true;
    target_.nodes_.push_back(std::move(node));
  }

  void add_value(Node node) {
    resolve(node);
    try {
      const std::string_view after = tracker_.pass_value(node.escape);
      const bool has_form =
          node.escape == Escape::json_value || node.escape == Escape::pairs || node.escape == Escape::xml_text;
      if (has_form && node.from == Node::From::supplied && node.slot == Supplied::record)
        node.kind = Node::Kind::record;
      target_.nodes_.push_back(std::move(node));
      add_literal(after);
    } catch (const SyntaxTracker::Misplaced& misplaced) {
      fail(misplaced.what());
    }
  }

  void add_tag(std::string_view tag) {
    Node node{.kind = Node::Kind::value, .text = std::string(tag), .joint = tracker_.joint(), .offset = at_};
    if (tag.starts_with('/')) return close_section(trim(tag.substr(1)));
    if (same_name(tag, "@items")) return add_items(std::move(node));
    if (!tag.starts_with('#') && !tag.starts_with('^')) return add_value(std::move(node));
    node.kind = tag.front() == '#' ? Node::Kind::section : Node::Kind::inverted;
    node.text = trim(tag.substr(1));
    open_section(std::move(node));
  }

  Template& target_;
  const Supplied& supplied_;
  SyntaxTracker tracker_;
  size_t at_ = 0;
  std::vector<OpenSection> open_;
  std::optional<OpenSection> closed_;  ///< The last to close.
  size_t closed_at_ = 0;
};

Template::Template(Setting source, std::string what, Syntax syntax, const Supplied& supplied)
    : source_(std::move(source)), what_(std::move(what)), syntax_(syntax) {
  Parser(*this, supplied).parse();
}

}  // namespace settle
