#include "connectors/exec/child.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

namespace settle {
namespace {

/// Gives the child's end.
Descriptor open_pipe(Descriptor& ours, bool we_write) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category());
  ours = Descriptor(ends.at(we_write ? 1 : 0));
  ::fcntl(ours.get(), F_SETFL, O_NONBLOCK);
  return Descriptor(ends.at(we_write ? 0 : 1));
}

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

void add_ours(std::vector<std::string>& variables) {
  const auto name_in = [](std::string_view variable) { return variable.substr(0, variable.find('=')); };
  const std::vector<std::string> given = variables;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    if (std::ranges::count(given, name_in(*variable), name_in) == 0) variables.emplace_back(*variable);
  }
}

}  // namespace

Child::Child(std::vector<std::string> command, std::vector<std::string> variables,
             const std::filesystem::path& folder) {
  const std::array theirs{open_pipe(input, true), open_pipe(output, false), open_pipe(errors, false),
                          open_pipe(lifeline_, true)};
  for (const Descriptor* stream : {&input, &output}) ::fcntl(stream->get(), F_SETPIPE_SZ, 1 << 20);
  add_ours(variables);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  for (int stream = 0; const Descriptor& end : theirs) posix_spawn_file_actions_adddup2(&files, end.get(), stream++);
  posix_spawn_file_actions_addclosefrom_np(&files, theirs.size());
  posix_spawn_file_actions_addchdir_np(&files, folder.c_str());
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t ignored_here;
  sigemptyset(&ignored_here);
  sigaddset(&ignored_here, SIGPIPE);
  sigaddset(&ignored_here, SIGXFSZ);
  posix_spawnattr_setsigdefault(&attributes, &ignored_here);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);
  const int failure = posix_spawnp(&id_, command.front().c_str(), &files, &attributes, pointers_to(command).data(),
                                   pointers_to(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (failure != 0) throw std::system_error(failure, std::generic_category());
  // Were we killed, it could go on to apply an old version over the next run's. So when our end of this pipe
  // closes, however that comes about, the kernel kills its group.
  const int its_end = theirs.back().get();
  ::fcntl(its_end, F_SETOWN, -id_);
  ::fcntl(its_end, F_SETSIG, SIGKILL);
  ::fcntl(its_end, F_SETFL, O_ASYNC);
}

Child::~Child() {
  ::kill(-id_, SIGKILL);
  ::kill(id_, SIGKILL);  // It may have left its group.
  ::waitpid(id_, nullptr, 0);
}

/// It is not reaped yet, so that its id cannot pass to another.
std::optional<int> Child::ending() const {
  siginfo_t ended{};
  if (::waitid(P_PID, static_cast<id_t>(id_), &ended, WEXITED | WNOHANG | WNOWAIT) != 0) return 0;
  if (ended.si_pid == 0) return std::nullopt;
  return ended.si_code == CLD_EXITED ? ended.si_status : -ended.si_status;
}

}  // namespace settle
