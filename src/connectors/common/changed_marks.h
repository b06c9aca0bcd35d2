#pragma once

#include <functional>
#include <string>

#include "base/error.h"
#include "sql/tokens.h"

namespace settle {

/// Replaces each `{{@changed EXPRESSION}}` outside strings and comments by the condition that the expression
/// is at or after `bound`, or NULL. With no `bound`, each is true. Every other line stays where it was.
Setting fill_changed_marks(const Setting& sql, sql::Dialect dialect, std::string_view bound = {});

/// Gives the SQL condition that `expression` is at or after `bound`, or is NULL.
std::string at_or_after(std::string_view expression, std::string_view bound);

}  // namespace settle
