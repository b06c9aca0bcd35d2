#pragma once

#include "interfaces/environment.h"

// The status page. It has no script and no outside asset.
namespace settle {

/// Only where it is `served` can any record's story be asked for.
std::string status_page(const Environment& env, bool served);
/// `key` has a value for each of the reconciler's key columns. None if the ledger has no such record.
std::optional<std::string> story_page(const Environment& env, const Reconciler& reconciler,
                                      std::vector<std::string> key);
std::string message_page(std::string_view message);

}  // namespace settle
