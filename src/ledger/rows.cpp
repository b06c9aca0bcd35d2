#include "ledger/rows.h"

#include <fmt/format.h>

#include "base/json.h"
#include "base/strings.h"
#include "model/cell.h"

namespace settle {
namespace {

constexpr int64_t count_mask = (int64_t{1} << IdRange::block_bits) - 1;

}  // namespace

void add_line(std::vector<HistoryLine>& lines, ChangeId change, const HistoryNote& note) {
  if (!lines.empty() && change % HistoryLine::block != 0) {
    HistoryLine& last = lines.back();
    if (last.changes.last + 1 == change && last.request == note.request && last.what == note.what &&
        last.detail == note.detail && last.who == note.who) {
      last.changes.last = change;
      return;
    }
  }
  lines.push_back({{change, change},
                   note.request,
                   note.at,
                   std::string(note.what),
                   std::string(note.detail),
                   std::string(note.who),
                   std::string(note.mark)});
}

std::string format_members(const std::vector<IdRange>& members) {
  std::string text;
  for (const auto& [first, last] : members) {
    text.append(text.empty() ? "" : ",").append(fmt::format_int(first & count_mask).c_str());
    if (last != first) text.append("-").append(fmt::format_int(last & count_mask).c_str());
  }
  return text;
}

std::vector<IdRange> parse_members(std::string_view text, RequestId request) {
  const auto id = [&](std::string_view count) {
    return (request & ~count_mask) + parse_number<int64_t>(count).value_or(0);
  };
  std::vector<IdRange> members;
  for (const std::string_view range : split(text, ',')) {
    const auto ends = split(range, '-');
    members.push_back({id(ends.front()), id(ends.back())});
  }
  return members;
}

std::string format_saved(const std::vector<SavedRows::Row>& rows) {
  std::string text;
  for (const auto& [change, before, after, spent] : rows) {
    text.append(text.empty() ? "" : "\n").append(fmt::format_int(change).c_str()) += '\x1f';
    text.append(after ? fmt::format_int(*after).c_str() : "").append(1, '\x1f').append(before);
  }
  return text;
}

std::vector<SavedRows::Row> parse_saved(std::string_view text) {
  std::vector<SavedRows::Row> rows;
  for (const std::string_view line : split(text, '\n')) {
    const auto parts = split(line, '\x1f');
    rows.push_back(
        {parse_number<ChangeId>(parts.at(0)).value_or(0), std::string(parts.at(2)), parse_number<Digest>(parts.at(1))});
  }
  return rows;
}

std::string format_columns(const Shape& shape) {
  std::vector<std::string> names;
  for (const std::string& name : shape.names()) names.push_back(json::quote(name));
  return fmt::format("[{}]", fmt::join(names, ","));
}

Shape parse_columns(std::string_view text) {
  std::vector<std::string> names;
  for (const json::Child& name : json::children(text)) names.push_back(cell::plain(name.text));
  return Shape(std::move(names));
}

}  // namespace settle
