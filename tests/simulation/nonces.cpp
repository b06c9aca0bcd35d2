#include "simulation/nonces.h"

#include <random>

namespace settle::test {
namespace {

std::mt19937_64 nonces;

}  // namespace

void restart_nonces() { nonces.seed(); }

/// The linker's --wrap sends each call of `settle::random_nonce()` here.
extern "C" int64_t __wrap__ZN6settle12random_nonceEv() { return static_cast<int64_t>(nonces() >> 4U); }

}  // namespace settle::test
