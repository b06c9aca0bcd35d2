#pragma once

namespace settle::test {

/// settle draws the random part of its ids, and the jitter of its pauses, from `random_nonce`. This suite is linked
/// with a stand-in for that function, so that a seed always gives the same history. This starts its sequence again.
void restart_nonces();

}  // namespace settle::test
