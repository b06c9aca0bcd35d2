#include "connectors/common/changed_marks.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/strings.h"

namespace settle {

std::string at_or_after(std::string_view expression, std::string_view bound) {
  // Even on a full scan, a mistake in the expression should show.
  return bound.empty() ? fmt::format("(1 = 1 OR ({}) IS NULL)", expression)
                       : fmt::format("(({0}) >= {1} OR ({0}) IS NULL)", expression, bound);
}

Setting fill_changed_marks(const Setting& sql, sql::Dialect dialect, std::string_view bound) {
  constexpr std::string_view name = "@changed";
  Setting result{.place = sql.place};
  size_t done = 0;
  for (const sql::Token& token : sql::tokens_of(sql.text, dialect)) {
    const auto at = static_cast<size_t>(token.text.data() - sql.text.data());
    const std::string_view rest = std::string_view(sql.text).substr(at);
    if (at < done || !rest.starts_with("{{")) continue;
    const size_t size = rest.find("}}");
    const std::string_view tag = trim(rest.substr(2, size - 2));
    if (size == std::string_view::npos || !same_name(tag.substr(0, name.size()), name) || tag.size() == name.size())
      throw Error(sql.place_of(at), "a query can hold only one kind of tag", "write {{@changed COLUMN}}");
    std::string expression(trim(tag.substr(name.size())));
    std::ranges::replace(expression, '\n', ' ');
    result.text.append(sql.text, done, at - done).append(at_or_after(expression, bound));
    result.text.append(static_cast<size_t>(std::ranges::count(rest.substr(0, size), '\n')), '\n');
    done = at + size + 2;
  }
  result.text.append(sql.text, done);
  return result;
}

}  // namespace settle
