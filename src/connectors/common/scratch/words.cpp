#include "connectors/common/scratch/words.h"

#include <sqlite3.h>

#include <algorithm>

#include "base/strings.h"
#include "sql/tokens.h"

namespace settle {
namespace {

std::string loosely(std::string_view name) {
  std::string text = fold_case(name);
  replace_all(text, "\u00A0", "");
  std::erase_if(text,
                [](char letter) { return std::string_view(" \t\r\n_-.").find(letter) != std::string_view::npos; });
  return text;
}

/// ORDER in capitals is not how anyone spells a field.
bool is_shouted_keyword(std::string_view word) {
  return std::ranges::none_of(word, [](char letter) { return letter >= 'a' && letter <= 'z'; }) &&
         sqlite3_keyword_check(word.data(), static_cast<int>(word.size())) != 0;
}

}  // namespace

void Words::add(const std::string& word) {
  exact_.try_emplace(fold_case(word), word);
  loose_.try_emplace(loosely(word), word);
}

void Words::add(const QuerySpec& spec) {
  using Kind = sql::Token::Kind;
  std::vector<sql::Token> tokens = sql::tokens_of(spec.sql.text, sql::Dialect::sqlite);
  std::erase_if(tokens, [](const sql::Token& token) { return token.kind == Kind::space; });
  for (size_t index = 0; index < tokens.size(); ++index) {
    const sql::Token& token = tokens[index];
    const std::string before = index > 0 ? lower(tokens[index - 1].text) : "";
    const bool is_function = index + 1 < tokens.size() && tokens[index + 1].text == "(";
    has_star_ |= token.text == "*" && (before == "select" || before == "distinct" || before == "," || before == ".");
    if (token.kind == Kind::quoted_name || token.kind == Kind::word) all_.insert(fold_case(token.content()));
    if (token.kind == Kind::quoted_name ||
        (token.kind == Kind::word && !is_function && !is_shouted_keyword(token.text)))
      add(token.content());
  }
  for (const std::string& name : spec.names) add(name);
  uses_ = ColumnUses(spec.sql.text);
}

bool Words::are_alike(std::string_view a, std::string_view b) { return loosely(a) == loosely(b); }

bool Words::has(std::string_view name) const { return all_.contains(fold_case(name)); }

std::string_view Words::spelling(std::string_view header) const {
  if (const auto found = exact_.find(fold_case(trim(header))); found != exact_.end()) return found->second;
  const auto found = loose_.find(loosely(header));
  return found == loose_.end() || found->first.empty() ? std::string_view() : found->second;
}

std::vector<std::string> Words::respell(std::vector<std::string> headers) const {
  std::map<std::string_view, int> takers;
  for (const std::string& header : headers) ++takers[spelling(header)];
  for (std::string& header : headers) {
    const std::string_view spelled = spelling(header);
    if (!spelled.empty() && (takers[spelled] == 1 || same_name(spelled, header))) header = spelled;
  }
  return headers;
}

}  // namespace settle
