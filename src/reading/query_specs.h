#pragma once

#include "config/definitions.h"
#include "interfaces/source.h"

// What a reconciler asks of its sources.
namespace settle {

/// Describes the `desired` query.
QuerySpec spec_of(const Reconciler& reconciler);
/// Describes the query of `[actual]`, which the reconciler must have.
QuerySpec actual_spec_of(const Reconciler& reconciler);
QuerySpec spec_of(const Lookup& lookup);

}  // namespace settle
