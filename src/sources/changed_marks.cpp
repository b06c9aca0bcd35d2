#include "sources/changed_marks.h"

#include <algorithm>
#include <array>

#include "base/strings.h"

namespace settle {
namespace {

/// How much of the start of `sql` is a string, a quoted name or a comment; else one character.
size_t token_size(std::string_view sql) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 5> brackets{
      {{"'", "'"}, {"\"", "\""}, {"`", "`"}, {"--", "\n"}, {"/*", "*/"}}};
  for (const auto& [open, close] : brackets) {
    if (!sql.starts_with(open)) continue;
    const size_t end = sql.find(close, open.size());
    return end == std::string_view::npos ? sql.size() : end + close.size();
  }
  return 1;
}

}  // namespace

Setting replace_changed_marks(const Setting& sql, const std::function<std::string(std::string_view)>& replacement) {
  constexpr std::string_view name = "@changed";
  Setting result{.place = sql.place};
  for (std::string_view rest = sql.text; !rest.empty();) {
    size_t size = token_size(rest);
    if (rest.starts_with("{{")) {
      size = rest.find("}}");
      const std::string_view tag = trim(rest.substr(2, size - 2));
      if (size == std::string_view::npos || !same_name(tag.substr(0, name.size()), name) || tag.size() == name.size()) {
        throw Error(sql.place_of(sql.text.size() - rest.size()), "`desired` can hold only one kind of tag",
                    "write {{@changed COLUMN}}");
      }
      size += 2;
      std::string expression(trim(tag.substr(name.size())));
      std::ranges::replace(expression, '\n', ' ');
      result.text.append(replacement(expression))
          .append(static_cast<size_t>(std::ranges::count(rest.substr(0, size), '\n')), '\n');
    } else {
      result.text.append(rest.substr(0, size));
    }
    rest.remove_prefix(size);
  }
  return result;
}

}  // namespace settle
