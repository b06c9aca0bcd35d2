#pragma once

#include "run/run.h"

// What a run logs about each reconciler.
namespace settle {

/// Logs the first few rows that a plan has found invalid.
void log_invalid(Log& log, const std::string& reconciler, const Plan& plan);
/// Logs the counts, and the commonest causes of what is still open.
void log_summary(Log& out, const Report& report);

}  // namespace settle
