#pragma once

#include "connectors/http/reply_scope.h"

// Each tries a rule on invented replies, and throws if that shows a mistake.
namespace settle {

/// Finds the mistakes that SQLite notices only when an expression runs.
void check_constants(Expression& rule, ReplyScope& scope, bool is_otherwise = false);

/// Finds an `ack` that reads the body, and yet accepts one that says nothing.
void check_reads_something(Expression& rule, ReplyScope& scope);

}  // namespace settle
