// Kills the process at its KILL_AT-th chance. Each sync is two chances: just before it, and just after.

#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>

namespace {

std::atomic<long> chances = 0;

void chance() {
  const char* chosen = std::getenv("KILL_AT");  // NOLINT(concurrency-mt-unsafe)
  if (chosen != nullptr && ++chances == std::strtol(chosen, nullptr, 10)) kill(getpid(), SIGKILL);
}

int sync_between_chances(long call, int descriptor) {
  chance();
  const auto result = static_cast<int>(syscall(call, descriptor));
  chance();
  return result;
}

}  // namespace

extern "C" int fsync(int descriptor) { return sync_between_chances(SYS_fsync, descriptor); }
extern "C" int fdatasync(int descriptor) { return sync_between_chances(SYS_fdatasync, descriptor); }
