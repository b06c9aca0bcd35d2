#pragma once

#include <functional>
#include <string>

#include "base/error.h"

namespace settle {

/// `sql` with each `{{@changed EXPRESSION}}` outside strings and comments replaced by
/// `replacement(EXPRESSION)`. Every other line stays where it was.
Setting replace_changed_marks(const Setting& sql, const std::function<std::string(std::string_view)>& replacement);

}  // namespace settle
