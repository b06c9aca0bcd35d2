#include "cli/monitoring.h"

#include "base/files.h"
#include "base/secrets.h"
#include "connectors/common/ping.h"
#include "report/metrics.h"

namespace settle {

void write_metrics(const Environment& env) {
  const Setting& file = env.project.upkeep().metrics_file;
  Secrets secrets(env.project.folder());
  try {
    if (!file.empty()) replace_file(env.project.folder() / secrets.resolve(file), metrics_of(overview_of(env)));
  } catch (const Error& error) {
    env.log.write(Level::error, {}, "`metrics_file`: " + secrets.quote(error.what()));
  }
}

void send_ping(const Project& project, bool needs_person, Log& log) {
  try {
    if (!project.upkeep().ping.empty()) ping(project.upkeep().ping, needs_person, project.folder());
  } catch (const Error& error) {
    log.write(Level::warning, {}, error.what());
  }
}

}  // namespace settle
