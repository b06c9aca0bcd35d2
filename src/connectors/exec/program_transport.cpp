#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/strings.h"
#include "connectors/common/threaded_transport.h"
#include "connectors/exec/child.h"
#include "connectors/exec/exec.h"

namespace settle {
namespace {

constexpr size_t kept_of_errors = size_t{64} << 10U;

/// Appends what is there to read, and closes the stream at its end. Returns whether there was any.
bool drain(Descriptor& stream, std::string& kept) {
  std::array<char, 65536> block;
  const ssize_t size = stream ? ::read(stream.get(), block.data(), block.size()) : -1;
  if (size == 0) stream = Descriptor();
  if (size > 0) kept.append(block.data(), static_cast<size_t>(size));
  return size > 0;
}

void feed(Descriptor& stream, std::string_view& rest) {
  const ssize_t size = stream ? ::write(stream.get(), rest.data(), rest.size()) : 0;
  if (size > 0) rest.remove_prefix(static_cast<size_t>(size));
  if (rest.empty() || (size < 0 && errno != EAGAIN)) stream = Descriptor();
}

std::string describe(int ending) {
  if (ending >= 0) return ending == 0 ? "" : fmt::format("the program exited with {}", ending);
  const char* name = sigabbrev_np(-ending);
  return fmt::format("the program was killed by SIG{}", name != nullptr ? name : "RT");
}

/// The last few lines that are not indented, as those of a stack trace are.
std::string last_words(std::string_view errors) {
  std::vector<std::string> lines;
  for (const std::string_view line : split(errors, '\n')) {
    if (trim(line).size() > 1 && line.find_first_of(" \t") != 0) lines.push_back(excerpt(line, 200));
  }
  return fmt::to_string(fmt::join(std::span(lines).last(std::min<size_t>(lines.size(), 3)), " | "));
}

class ProgramTransport final : public ThreadedTransport {
 public:
  explicit ProgramTransport(const Connection& connection)
      : ThreadedTransport(connection.folder),
        connection_(connection),
        settings_(connection.settings_as<ExecSettings>()) {}
  ~ProgramTransport() override { close(); }

  /// A placeholder in a command is likelier a credential than an address, so it counts as written.
  std::string address() override {
    std::string words = "exec";
    for (const Setting& word : settings_.command) words.append(1, '\0').append(word.text);
    return secret_digest(words);
  }

  void prepare() override {
    std::vector<std::string> command;
    std::vector<std::string> variables;
    for (const Setting& word : settings_.command) command.push_back(secrets.resolve(word));
    for (const auto& [name, value] : settings_.env) {
      const std::string text = secrets.resolve(value);
      secrets.remember(text);
      variables.push_back(fmt::format("{}={}", name, text));
    }
    command_ = std::move(command);
    variables_ = std::move(variables);
  }

  void reach() override {
    prepare();
    const std::string& program = command_.front();
    const char* path = std::getenv("PATH");  // NOLINT(concurrency-mt-unsafe): never set here
    const auto folders =
        split(program.find('/') != std::string::npos ? "" : (path != nullptr ? path : "/bin:/usr/bin"), ':');
    const auto has_it = [&](std::string_view folder) {
      return ::access((connection_.folder / folder / program).c_str(), X_OK) == 0;
    };
    if (std::ranges::none_of(folders, has_it)) throw Error(Fault::unavailable, cannot_start(system_message()));
  }

 private:
  struct Runner final : Sender {
    explicit Runner(ProgramTransport& owner) : transport(owner) {}
    void send(Request& request, const std::atomic<bool>& abandoned) override { transport.run(request, abandoned); }
    ProgramTransport& transport;
  };
  std::unique_ptr<Sender> new_sender() override { return std::make_unique<Runner>(*this); }

  [[nodiscard]] std::string cannot_start(std::string_view why) const {
    const std::string& program = settings_.command.front().text;
    return fmt::format(
        "cannot start '{}': {}{}", program, why,
        program.find_first_of(" /") == std::string::npos ? "; one in the project's folder is written ./NAME"
        : program.find(' ') != std::string::npos         ? R"(; there is no shell, so write ["program", "argument"])"
                                                         : "");
  }

  void run(Request& request, const std::atomic<bool>& abandoned) const {
    std::optional<Child> child;
    try {
      child.emplace(command_, variables_, connection_.folder);
    } catch (const std::system_error& failure) {
      request.reply = {.kind = Reply::Kind::never_left, .body = cannot_start(failure.what())};
      return;
    }
    Reply& reply = (request.reply = {.kind = Reply::Kind::answered});
    std::string errors;
    reply.headers = converse(*child, request, errors, abandoned);
    reply.status = std::max(child->ending().value_or(0), 0);
    secrets.redact(errors);
    reply.headers.append("\n").append(last_words(errors));
  }

  /// Returns how the program ended, unless that was well.
  std::string converse(Child& child, Request& request, std::string& errors, const std::atomic<bool>& abandoned) const {
    std::string& output = request.reply.body;
    std::string_view unsent = request.body;
    Clock& clock = system_clock();
    // Each answer earns more time, but only as many as there are records.
    size_t lines = 0;
    for (Duration deadline = clock.steady() + connection_.timeout; clock.steady() < deadline && !abandoned;) {
      const auto status = child.ending();
      feed(child.input, unsent);
      const size_t before = output.size();
      const bool spoke = drain(child.output, output);
      const bool complained = drain(child.errors, errors);
      if (errors.size() > 2 * kept_of_errors) errors.erase(0, errors.size() - kept_of_errors);
      if (output.size() > max_reply_bytes)
        return fmt::format("the program printed over {} MiB, and was killed", max_reply_bytes >> 20U);
      if (status && !spoke && !complained) return describe(*status);
      const auto more =
          static_cast<size_t>(std::count(output.begin() + static_cast<ptrdiff_t>(before), output.end(), '\n'));
      if (more > 0 && lines < 2 * request.members.size()) deadline = clock.steady() + connection_.timeout;
      lines += more;
      // Waking for each line that it flushes would slow the program down.
      if (spoke && output.size() - before < 4096 && lines < request.members.size()) clock.sleep(1ms);
      std::array<pollfd, 3> streams{
          {{child.input.get(), POLLOUT}, {child.output.get(), POLLIN}, {child.errors.get(), POLLIN}}};
      if (!status) ::poll(streams.data(), streams.size(), child.output || child.errors ? 50 : 1);
    }
    return fmt::format("the program neither answered nor ended for {}, and was killed",
                       format_duration(connection_.timeout));
  }

  const Connection& connection_;
  const ExecSettings& settings_;
  std::vector<std::string> command_;
  std::vector<std::string> variables_;
};

}  // namespace

std::unique_ptr<Transport> program_transport(const Connection& connection) {
  return std::make_unique<ProgramTransport>(connection);
}

}  // namespace settle
