#pragma once

#include "queue/status.h"

// What a run tells the outside world. Neither can fail it.
namespace settle {

void write_metrics(const Environment& env);
void send_ping(const Project& project, bool needs_person, Log& log);

}  // namespace settle
