#pragma once

#include <initializer_list>
#include <random>

#include "base/time.h"

namespace settle::test {

/// The random choices of one history. The same seed gives the same choices with any standard library.
class Dice {
 public:
  explicit Dice(uint64_t seed) : generator(seed) {}

  /// From 0 to `choices` - 1.
  int pick(int choices) { return static_cast<int>(generator() % static_cast<uint64_t>(choices)); }
  bool chance(int percent) { return pick(100) < percent; }
  Duration up_to(Duration longest) { return Duration(1 + pick(static_cast<int>(longest.count()))); }
  template <class Choice>
  Choice among(std::initializer_list<Choice> choices) {
    return std::data(choices)[pick(static_cast<int>(choices.size()))];
  }

  std::mt19937_64 generator;
};

}  // namespace settle::test
