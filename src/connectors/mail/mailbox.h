#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace settle {

struct Mailbox {
  std::string name;
  std::string address;  ///< With its domain in ASCII.
};

/// Reads what a template of Syntax::mailboxes gave. Only its fixed text can separate mailboxes, so a value
/// is at most one. Empty ones are left out. Throws Unfit, calling the template `what`.
std::vector<Mailbox> read_mailboxes(std::string_view rendered, std::string_view what);

}  // namespace settle
