#include "support/history.h"

#include <fmt/format.h>

namespace settle::test {

void History::note(std::string_view event) {
  const Duration now = clock_.steady();
  fmt::format_to(std::back_inserter(text), "{:3}:{:02}:{:02}.{:03} {}\n", now / 1h, now / 1min % 60, now / 1s % 60,
                 now.count() % 1000, event);
}

void History::violate(const std::string& invariant, const std::string& how) {
  if (violations.contains(invariant)) return;
  note(fmt::format("BROKEN \"{}\": {}", invariant, how));
  violations[invariant] = {how, text.size()};
}

}  // namespace settle::test
