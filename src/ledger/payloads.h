#pragma once

#include <deque>
#include <map>
#include <memory>

#include "ledger/ledger.h"

// Payloads are stored a few dozen to a row, since a row apiece would cost more than all the rest.
namespace settle {

/// A page's lines, separated by line feeds. Throws Error if it is damaged.
std::string unpack(const PayloadPage& page);
PayloadPage pack(ChangeId first, std::string_view lines);
/// Empty for a line that was pruned.
std::string_view key_in_line(std::string_view line);

/// Gathers payloads, in the order of their changes, into pages of consecutive ones.
class PayloadPacker {
 public:
  /// Adds any page that this fills to `pages`.
  void add(ChangeId change, std::string_view key, std::string_view cells, std::vector<PayloadPage>& pages);
  void finish(std::vector<PayloadPage>& pages);

 private:
  ChangeId first_ = 0;
  ChangeId next_ = 0;
  std::string lines_;
};

/// Finds what changes carry. Shapes and change sets live as long as it does. For one thread at a time.
class PayloadReader {
 public:
  explicit PayloadReader(LedgerReader& ledger) : ledger_(ledger) {}

  const ChangeSet& set_of(ChangeId change);
  Payload payload(ChangeId content);
  /// Gives nothing if the payload was pruned.
  std::optional<Payload> find(ChangeId content);
  /// Adds the payload of the version that goes next. Remote ids are left empty.
  Change change(OpenChange open);

 private:
  struct Unpacked {
    ChangeId first = 0;
    std::shared_ptr<const std::string> text;
    std::vector<std::string_view> lines;

    [[nodiscard]] bool has(ChangeId content) const { return content >= first && content - first < std::ssize(lines); }
  };

  PayloadPage page_with(ChangeId content);
  /// Null if it was pruned.
  const Unpacked* unpacked(ChangeId content);

  LedgerReader& ledger_;
  std::map<ChangeId, ChangeSet> sets_;  ///< By their last change.
  /// The latest first. In the order of keys as text, numbers of each length come from a page of their own.
  std::array<Unpacked, 8> recent_;
  std::deque<PayloadPage> ahead_;
};

}  // namespace settle
