#pragma once

#include "config/scenario.h"
#include "rehearsal/canned_transport.h"
#include "rehearsal/fixtures.h"
#include "run/run.h"

namespace settle {

/// What one step's run did.
struct StepResult {
  RunReport report;
  Script script;
  std::vector<std::string> log;
};

/// The real engine, on a scratch ledger and a clock of its own, with fixtures for sources and SQL
/// remotes, and canned replies for the others.
class Rehearsal {
 public:
  /// `folder` holds the scenario, and the fixtures that it starts from.
  Rehearsal(std::filesystem::path project_folder, const Scenario& scenario, const std::filesystem::path& folder);

  /// Plays the scenario's next step. Throws at a mistake in the step.
  StepResult play(const Scenario::Step& step);
  [[nodiscard]] Fixtures& fixtures() { return fixtures_; }

 private:
  std::filesystem::path project_folder_;
  const Scenario& scenario_;
  Project::StandIns definitions_;
  VirtualClock clock_;
  sqlite::ClockInSql clock_in_sql_;
  TemporaryFolder scratch_;
  std::unique_ptr<Ledger> ledger_;
  Fixtures fixtures_;
};

}  // namespace settle
