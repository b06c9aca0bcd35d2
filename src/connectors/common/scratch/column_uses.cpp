#include "connectors/common/scratch/column_uses.h"

#include <algorithm>
#include <vector>

#include "base/strings.h"
#include "sql/tokens.h"

namespace settle {
namespace {

using Kind = sql::Token::Kind;

bool is_among(std::string_view word, std::string_view choices) {
  return std::ranges::count(split(choices, ' '), word) > 0;
}

struct Word {
  std::string text;
  bool is_name = false;
};

/// Without space or the table in `t.name`, and with each operator whole. The first and the last two are semicolons.
std::vector<Word> words_of(std::string_view sql) {
  std::vector<Word> words{{";"}};
  for (const sql::Token& token : sql::tokens_of(sql, sql::Dialect::sqlite)) {
    if (token.kind == Kind::space) continue;
    if (token.text == "." && words.back().is_name && !is_digit(words.back().text.back())) {
      words.pop_back();
    } else if (is_among(words.back().text + std::string(token.text), "<= >= <> != -> ->>")) {
      words.back().text += token.text;
    } else if (token.text != ".") {
      words.push_back({token.kind == Kind::string ? "''" : fold_case(token.content()),
                       token.kind == Kind::word || token.kind == Kind::quoted_name});
    }
  }
  words.insert(words.end(), 2, {";"});
  return words;
}

}  // namespace

ColumnUses::ColumnUses(std::string_view sql) {
  constexpr std::string_view measures = "< <= > >= between + - * / %";
  const std::vector<Word> words = words_of(sql);
  std::vector<std::string> callers{""};  // For each open bracket, the word before it; or nothing, for a subquery.
  for (size_t index = 1; index + 2 < words.size(); ++index) {
    const std::string& before = words[index - 1].text;
    const std::string& after = words[index + 1].text;
    const Word& word = words[index];
    if (word.text == "(") callers.push_back(is_among(after, "select with") ? "" : before);
    if (word.text == ")" && callers.size() > 1) callers.pop_back();
    if (!word.is_name || after == "(" || before == "as") continue;
    const bool alone = callers.back().empty() && is_among(before, "select distinct all by , from join") &&
                       (words[index + 1].is_name || is_among(after, ", ; )"));
    const bool measured = is_among(before, measures) || is_among(after, measures) ||
                          (before == "(" && is_among(callers.back(), "sum total avg min max round abs"));
    if (alone && after == "as") aliases_[word.text] = words[index + 2].text;
    Use& use = uses_[word.text];
    use = std::max(use, measured                                                  ? Use::measured
                        : alone && !is_among(after, "is in like glob not and or") ? Use::passed_on
                                                                                  : Use::computed);
  }
}

ColumnUses::Use ColumnUses::of(std::string_view name) const {
  Use use = Use::passed_on;
  for (const std::string& spelled : {fold_case(name), alias_of(name)}) {
    if (const auto found = uses_.find(spelled); found != uses_.end()) use = std::max(use, found->second);
  }
  return use;
}

std::string ColumnUses::alias_of(std::string_view name) const {
  const auto found = aliases_.find(fold_case(name));
  return found == aliases_.end() ? "" : found->second;
}

}  // namespace settle
