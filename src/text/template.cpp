#include "text/template.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/strings.h"
#include "model/cell.h"

namespace settle {
namespace {

bool is_false(std::string_view cell) {
  const std::string_view text = cell::json(cell);
  return text == cell::null || text == "false" || text == "0" || text == "\"\"" || text == "[]";
}

int64_t count_segments(std::string_view url, std::string_view which) {
  return std::ranges::count(split(url.substr(0, url.find('?')), '/'), which);
}

}  // namespace

struct Template::Rendering {
  std::string& out;
  const Change& change;
  const Items& items;
  std::vector<Element> elements;  ///< Of the sections being rendered, outermost first.
};

bool Template::uses(size_t supplied_slot) const { return std::ranges::count(supplied_used_, supplied_slot) > 0; }

void Template::render(std::string& out, const Change& change, const Items& items) {
  const size_t start = out.size();
  fields_.load(change.payload.record);
  Rendering rendering{out, change, items, {}};
  render_nodes(0, nodes_.size(), rendering);
  if (varies() && (!has_items_ || !items)) check_structure(std::string_view(out).substr(start));
}

/// Escaping cannot stop a segment of dots from climbing out of a path, nor a section from leaving a hole.
void Template::check_structure(std::string_view text) const {
  if (syntax_ == Syntax::json && has_sections_ && !json::is_valid(text)) {
    throw Unfit(what_ + " would not be valid JSON, because a section gives nothing where a value must stand");
  }
  if (syntax_ != Syntax::url) return;
  for (const char* dots : {".", ".."}) {
    if (count_segments(text, dots) > 0)
      throw Unfit(fmt::format("the request's path would have the segment '{}'", dots));
  }
  if (has_sections_ && count_segments(text, "") > count_segments(specimen(""), ""))
    throw Unfit("the request's path would have an empty segment");
}

void Template::render_nodes(size_t first, size_t last, Rendering& rendering) {
  std::string scratch;
  for (size_t index = first; index < last; ++index) {
    const Node& node = nodes_[index];
    switch (node.kind) {
      case Node::Kind::literal:
        rendering.out += node.text;
        break;
      case Node::Kind::items:
        if (rendering.items) rendering.items(rendering.out);
        break;
      case Node::Kind::value:
        if (node.from == Node::From::supplied && node.slot == Supplied::record && node.escape == Escape::json_value) {
          rendering.change.payload.record.append_json(rendering.out);
        } else {
          append_value(node, look_up(node, rendering, scratch), rendering.out);
        }
        break;
      case Node::Kind::inverted:
        if (!is_false(look_up(node, rendering, scratch))) index = node.end - 1;
        break;
      case Node::Kind::section:
        render_section(index, look_up(node, rendering, scratch), rendering);
        index = node.end - 1;
        break;
    }
  }
}

void Template::render_section(size_t index, std::string_view cell, Rendering& rendering) {
  if (is_false(cell)) return;
  const Node& section = nodes_[index];
  const auto elements =
      cell.starts_with('[') ? json::children(cell) : std::vector<json::Child>{{"", std::string(cell)}};
  const size_t start = rendering.out.size();
  for (const json::Child& element : elements) {
    const size_t before = rendering.out.size();
    if (section.escape == Escape::json_value && before > start) rendering.out += ',';
    const size_t own = rendering.out.size();
    rendering.elements.push_back(
        {element.text, element.text.starts_with('{') ? json::children(element.text) : std::vector<json::Child>{}});
    render_nodes(index + 1, section.end, rendering);
    rendering.elements.pop_back();
    const bool nothing = trim(std::string_view(rendering.out).substr(own)).empty();
    if (section.escape == Escape::json_value && nothing) rendering.out.resize(before);
    if (rendering.out.size() - start > 4 * max_record_bytes) throw Unfit(what_ + " would be too large");
  }
}

std::string_view Template::look_up(const Node& node, const Rendering& rendering, std::string& scratch) const {
  if (node.from == Node::From::supplied) return Supplied::cell(node.slot, rendering.change, scratch);
  if (node.from == Node::From::element) return rendering.elements.empty() ? cell::null : rendering.elements.back().text;
  for (size_t depth = rendering.elements.size(); depth > 0; --depth) {
    for (const json::Child& member : rendering.elements[depth - 1].members) {
      if (same_name(member.name, node.text)) return member.text;
    }
  }
  return fields_.cell(node.slot);
}

void Template::append_value(const Node& node, std::string_view cell, std::string& out) const {
  const bool required =
      node.escape == Escape::path || (node.from == Node::From::supplied && node.slot >= Supplied::first_need);
  if (required && (cell == cell::null || cell == "\"\"" || cell == "b\"\"")) {
    throw Unfit(fmt::format("{} needs {}, which is {}", what_, node.text, cell == cell::null ? "NULL" : "empty"));
  }
  const std::string_view text = cell::json(cell);
  if (node.escape == Escape::json_value) {
    out += text;
  } else if (node.escape == Escape::json_text && text.starts_with('"')) {
    out += text.substr(1, text.size() - 2);
  } else if (node.escape == Escape::json_text) {
    json::append_escaped(out, cell::plain(cell));
  } else if (node.escape == Escape::path || node.escape == Escape::query) {
    append_percent_encoded(out, cell::plain(cell));
  } else {
    const std::string plain = cell::plain(cell);
    const auto is_control = [](unsigned char byte) { return (byte < ' ' && byte != '\t') || byte == 0x7f; };
    if (node.escape == Escape::header && std::ranges::any_of(plain, is_control)) {
      throw Unfit(fmt::format("{} cannot hold {}, which has a line break or control character", what_, node.text));
    }
    out += plain;
  }
}

std::string Template::specimen(std::string_view items) const {
  std::string out;
  for (size_t index = 0; index < nodes_.size(); ++index) {
    const Node& node = nodes_[index];
    if (node.kind == Node::Kind::literal) out += node.text;
    if (node.kind == Node::Kind::items) out += items;
    if (node.kind == Node::Kind::value) out += node.escape == Escape::json_value ? "\"x\"" : "x";
    if (node.kind == Node::Kind::inverted) index = node.end - 1;
  }
  return out;
}

}  // namespace settle
