#pragma once

#include <map>
#include <memory>

#include "ledger/ledger.h"

// Payloads are stored a few dozen to a row, since a row apiece would cost more than all the rest.
namespace settle {

/// A payload's line, without its end.
void spell_payload(std::string& line, std::string_view key, std::string_view cells);
Payload parse_payload(std::string_view line, const Shape& shape);

/// Adds the line of `change` to the last of `pages`, or to a new one. Changes come with consecutive ids.
void add_payload(std::vector<PayloadPage>& pages, ChangeId change, std::string_view line);

/// Finds what changes carry. Shapes and change sets live as long as it does. For one thread at a time.
class PayloadReader {
 public:
  explicit PayloadReader(Ledger& ledger) : ledger_(ledger) {}

  const ChangeSet& set_of(ChangeId change);
  Payload payload(ChangeId content);
  /// Without remote ids.
  Change change(OpenChange open);

 private:
  Ledger& ledger_;
  std::map<ChangeId, ChangeSet> sets_;  ///< By their last change.
  std::shared_ptr<const std::string> page_;
  ChangeId page_first_ = 0;
  std::vector<std::string_view> lines_;
};

}  // namespace settle
