#pragma once

#include <span>

#include "config/connection.h"
#include "interfaces/transport.h"

namespace settle {

/// Hides the secrets that `transport` reads, and `more`, in each of `texts`. A secret that is not at hand is left out.
void hide_secrets_of(Transport& transport, const NamedSettings& more, std::span<std::string* const> texts);

}  // namespace settle
