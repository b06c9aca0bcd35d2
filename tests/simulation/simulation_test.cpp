// Random histories through the real engine and ledger.
//
//   SETTLE_SEEDS=FIRST-LAST   chooses the histories.
//   SETTLE_INVARIANT=NAME     fails only on that invariant.
//   SETTLE_TALLY=1            prints how many seeds break each invariant, in place of the first three histories.

#include "simulation/simulation.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "base/strings.h"

namespace settle::test {
namespace {

std::string variable(const char* name, const char* otherwise = "") {
  const char* given = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
  return given != nullptr ? given : otherwise;
}

/// While it lives, new scratch folders are in memory, unless TMPDIR says where they go. That saves a fifth of the time.
class ScratchInMemory {
 public:
  // NOLINTBEGIN(concurrency-mt-unsafe)
  ScratchInMemory() : moved_(variable("TMPDIR").empty() && access("/dev/shm", W_OK) == 0) {
    if (moved_) setenv("TMPDIR", "/dev/shm", 1);
  }
  ScratchInMemory(const ScratchInMemory&) = delete;
  ScratchInMemory& operator=(const ScratchInMemory&) = delete;
  ~ScratchInMemory() {
    if (moved_) unsetenv("TMPDIR");
  }
  // NOLINTEND(concurrency-mt-unsafe)

 private:
  bool moved_;
};

void print_tally(const std::map<std::string, std::vector<uint64_t>>& broken) {
  for (const auto& [invariant, seeds] : broken) {
    const auto first = std::span(seeds).first(std::min<size_t>(seeds.size(), 12));
    fmt::print("{:>6}  {:<26} {}\n", seeds.size(), invariant, fmt::join(first, " "));
  }
}

void simulate(bool on_postgres, const char* usual_seeds) {
  const std::string range = variable("SETTLE_SEEDS", usual_seeds);
  const std::string only = variable("SETTLE_INVARIANT");
  const bool tally = !variable("SETTLE_TALLY").empty();
  const uint64_t first = parse_number<uint64_t>(split(range, '-').front()).value();
  const uint64_t last = parse_number<uint64_t>(split(range, '-').back()).value();

  std::map<std::string, std::vector<uint64_t>> broken;
  int failures = 0;
  int plans_compared = 0;
  for (uint64_t seed = first; seed <= last && (tally || failures < 3); ++seed) {
    Simulation simulation(seed, on_postgres);
    const History& history = simulation.play();
    plans_compared += simulation.plans_compared;
    size_t shown = std::string::npos;
    for (const auto& [invariant, violation] : history.violations) {
      if (!only.empty() && invariant != only) continue;
      broken[invariant].push_back(seed);
      shown = std::min(shown, violation.text_size);
    }
    if (shown == std::string::npos) continue;
    ++failures;
    if (!tally) FAIL_CHECK("seed ", seed, "\n", history.text.substr(0, shown));
  }
  if (tally) {
    fmt::print("{} of {} seeds fail; {} plans were compared with runs\n", failures, last - first + 1, plans_compared);
    print_tally(broken);
  }
  CHECK(failures == 0);
  if (failures == 0 && last - first >= 100) CHECK(plans_compared > 0);
}

TEST_CASE("the promises hold under faults, and runs converge after them") {
  const ScratchInMemory quicker;
  simulate(false, "1-300");
}

TEST_CASE("they hold with several workers on a PostgreSQL ledger") { simulate(true, "1-12"); }

TEST_CASE("a seed always gives the same history") {
  for (uint64_t seed = 1; seed <= 10; ++seed) {
    const std::string first = Simulation(seed, false).play().text;
    CHECK(Simulation(seed, false).play().text == first);
  }
}

}  // namespace
}  // namespace settle::test
