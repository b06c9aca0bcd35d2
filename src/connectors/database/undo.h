#pragma once

#include "connectors/database/target.h"
#include "model/saved_rows.h"

namespace settle {

/// Adds what these changes overwrote, from their rows before and after.
void add_saved(SavedRows& saved, std::span<const Change> changes, Target::Rows before, const Target::Rows& after);

/// A copy of `reconciler` by which any row of `table` can be put back.
Reconciler restorer_of(const Reconciler& reconciler, const std::string& table);
/// Does what `Undoer::restore` describes, on a target that was made for such a copy. Throws sql::Failure.
std::vector<Restoration> restore_rows(Target& target, const SavedRows& saved, std::span<const Payload> written,
                                      bool apply);

}  // namespace settle
