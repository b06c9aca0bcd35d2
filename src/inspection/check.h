#pragma once

#include "interfaces/environment.h"

namespace settle {

/// Compiles everything in a definition, and checks it against its source and its remote where those are at hand. With
/// `connect`, they must be. Throws at the first mistake, and returns what could not be checked.
std::vector<std::string> check(const Environment& env, const Definition& definition, bool connect);

/// Runs `work`, and takes no notice if it fails for want of a secret. Returns whether it ran to its end.
bool unless_secret_is_missing(const std::function<void()>& work);

}  // namespace settle
