#include "cli/commands.h"

#include <fmt/format.h>
#include <pwd.h>
#include <unistd.h>

#include "base/strings.h"
#include "inspection/selection.h"
#include "report/overview.h"

namespace settle {

std::string who() {
  // NOLINTBEGIN(concurrency-mt-unsafe): no other thread has started
  const passwd* account = getpwuid(geteuid());
  const char* before = std::getenv("SUDO_USER");
  // NOLINTEND(concurrency-mt-unsafe)
  const std::string name = account != nullptr ? account->pw_name : fmt::format("user {}", geteuid());
  return excerpt(before != nullptr && before != name ? fmt::format("{} (as {})", before, name) : name);
}

Selection selection_in(const Arguments& arguments) {
  std::string state = lower(arguments.text("state"));
  std::ranges::replace(state, '-', '_');
  // An unset shell variable must not widen a command to every record.
  for (const char* option : {"state", "where"}) {
    if (arguments.has(option) && trim(arguments.text(option)).empty())
      arguments.fail(fmt::format("--{} is empty", option));
  }
  return {{arguments.operands.begin() + (arguments.operands.empty() ? 0 : 1), arguments.operands.end()},
          state,
          arguments.text("where")};
}

Styled count_cell(int64_t count, Colour unless_zero) {
  return {std::to_string(count), count == 0 ? Colour::dim : unless_zero};
}

Colour colour_of(Health health) {
  return health == Health::in_step ? Colour::green : (health == Health::work_remains ? Colour::yellow : Colour::red);
}

Styled health_cell(Health health) { return {std::string(words_for(health)), colour_of(health)}; }

Colour colour_of(State state) { return state >= State::failed ? Colour::red : Colour::yellow; }

Styled open_cell(const OpenCounts& open) {
  std::vector<std::string> parts;
  Colour colour = Colour::dim;
  for (const State state : all_states) {
    if (open[state] == 0) continue;
    parts.push_back(fmt::format("{} {}", open[state], name_of(state)));
    colour = colour_of(state);
  }
  return {parts.empty() ? "none" : fmt::to_string(fmt::join(parts, ", ")), colour};
}

std::vector<Styled> scan_heading() { return {{"reconciler"}, {"scan"}, {"read"}, {"create"}, {"update"}, {"delete"}}; }

std::vector<Styled> scan_cells(const Report& report) {
  const Diff& diff = report.scan.diff;
  return {{excerpt(report.status.name)},     {std::string(name_of(report.scan.kind))},
          count_cell(report.scan.rows_read), count_cell(diff.create),
          count_cell(diff.update),           count_cell(diff.remove)};
}

}  // namespace settle
