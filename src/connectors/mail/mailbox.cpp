#include "connectors/mail/mailbox.h"

#include <fmt/format.h>
#include <idn2.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/strings.h"
#include "model/request.h"

namespace settle {
namespace {

constexpr size_t longest_address = 254;
constexpr size_t longest_name = 400;
constexpr size_t most_mailboxes = 1000;

std::string in_ascii(const std::string& domain) {
  char* converted = nullptr;
  if (std::ranges::all_of(domain, [](unsigned char byte) { return byte < 0x80; })) return domain;
  if (idn2_to_ascii_8z(domain.c_str(), &converted, IDN2_NFC_INPUT | IDN2_NONTRANSITIONAL) != IDN2_OK) return {};
  std::string ascii = converted;
  idn2_free(converted);
  return ascii;
}

/// Empty unless it is one address, with no quotes, comment or route.
std::string checked_address(std::string_view text) {
  static const RE2 local(R"([\pL\pM\pN!#$%&'*+/=?^_`{|}~-]+(\.[\pL\pM\pN!#$%&'*+/=?^_`{|}~-]+)*)");
  static const RE2 domain(R"((?i)([a-z0-9]([a-z0-9-]*[a-z0-9])?\.)*[a-z0-9]([a-z0-9-]*[a-z0-9])?|\[[0-9.]+\])");
  const size_t at = text.find('@');
  if (at == std::string_view::npos || text.size() > longest_address) return {};
  const std::string user(text.substr(0, at));
  const std::string host = in_ascii(std::string(text.substr(at + 1)));
  // Readers decode what looks like an encoded word even here.
  const bool sound =
      RE2::FullMatch(user, local) && RE2::FullMatch(host, domain) && user.find("=?") == std::string::npos;
  return sound ? user + '@' + host : "";
}

std::string_view unquoted(std::string_view name) {
  name = trim(name);
  return name.size() > 1 && name.starts_with('"') && name.ends_with('"') ? name.substr(1, name.size() - 2) : name;
}

/// `text` has no comma of the template's own.
Mailbox read_mailbox(std::string_view text) {
  if (const size_t open = text.rfind('<'); open != std::string_view::npos && text.ends_with('>')) {
    return {std::string(trim(percent_decoded(unquoted(text.substr(0, open))))),
            std::string(trim(percent_decoded(text.substr(open + 1, text.size() - open - 2))))};
  }
  // One value may be a whole mailbox, name and all; but not a list, whose other members would be lost in the name.
  const std::string decoded = percent_decoded(text);
  const std::string_view whole = trim(decoded);
  const size_t open = whole.rfind('<');
  const std::string_view name = open == std::string_view::npos ? "" : unquoted(whole.substr(0, open));
  if (open == std::string_view::npos || !whole.ends_with('>') || name.find_first_of("@<") != std::string_view::npos)
    return {"", std::string(whole)};
  return {std::string(name), std::string(trim(whole.substr(open + 1, whole.size() - open - 2)))};
}

}  // namespace

std::vector<Mailbox> read_mailboxes(std::string_view rendered, std::string_view what) {
  std::vector<Mailbox> mailboxes;
  bool quoted = false;
  for (size_t start = 0, at = 0; at <= rendered.size(); ++at) {
    quoted ^= at < rendered.size() && rendered[at] == '"';
    if (at < rendered.size() && (quoted || (rendered[at] != ',' && rendered[at] != ';'))) continue;
    Mailbox given = read_mailbox(trim(rendered.substr(start, at - start)));
    start = at + 1;
    if (given.name.empty() && given.address.empty()) continue;
    std::string address = checked_address(given.address);
    if (address.empty())
      throw Unfit(fmt::format("{} has '{}', which is not one e-mail address", what, excerpt(given.address, 100)));
    if (given.name.size() > longest_name)
      throw Unfit(fmt::format("{} has a name of over {} bytes", what, longest_name));
    if (mailboxes.size() == most_mailboxes) throw Unfit(fmt::format("{} has over {} addresses", what, most_mailboxes));
    std::ranges::replace_if(
        given.name, [](unsigned char byte) { return byte < ' '; }, ' ');
    mailboxes.push_back({std::move(given.name), std::move(address)});
  }
  return mailboxes;
}

}  // namespace settle
