#include <fmt/format.h>

#include "base/strings.h"
#include "cli/commands.h"
#include "cli/json_output.h"
#include "cli/session.h"

namespace settle {
namespace {

constexpr size_t most_causes_shown = 10;

struct Line {
  Status status;
  std::string problem;  ///< With its definition.
};

JsonObject status_json(const Line& line) {
  const Status& status = line.status;
  JsonObject object = to_json(status, JsonObject().text("name", status.name));
  const auto& oldest = status.oldest;
  object.raw("oldest",
             oldest ? JsonObject().text("key", show_key(oldest->key)).text("since", format_time(oldest->since)).str()
                    : "null");
  object.flag("stuck", status.stuck)
      .flag("needs_person", status.health >= Health::needs_person)
      .flag("running", status.running);
  object.text_or_null("paused_by", status.paused_by).text_or_null("problem", line.problem);
  if (!status.last_run) return object.raw("last_run", "null");
  const RunSummary& last = *status.last_run;
  const JsonObject when = JsonObject().number("run", last.run).text("finished_at", format_time(last.finished_at));
  return object.object("last_run", to_json(last.counts, when).text_or_null("problem", last.problem));
}

std::vector<std::string> details_of(const Line& line, Time now, const Console& console) {
  const Status& status = line.status;
  std::vector<std::string> details;
  if (!line.problem.empty()) details.push_back(excerpt(line.problem, 1000));
  if (!status.paused_by.empty())
    details.push_back(fmt::format("paused by {}; `settle resume {}` restarts it", status.paused_by, status.name));
  if (status.last_run && !status.last_run->problem.empty())
    details.push_back("last run: " + excerpt(status.last_run->problem, 1000));
  for (const Cause& cause : std::span(status.causes).first(std::min(status.causes.size(), most_causes_shown))) {
    details.push_back(fmt::format(
        "{}: {}", console.paint(fmt::format("{} {}", cause.records, name_of(cause.state)), colour_of(cause.state)),
        excerpt(cause.text, 1000)));
  }
  if (status.causes.size() > most_causes_shown) {
    details.push_back(fmt::format(
        "and {}; `settle list {} --state STATE` shows each record's",
        counted(static_cast<int64_t>(status.causes.size() - most_causes_shown), "other cause"), status.name));
  }
  if (status.oldest) {
    details.push_back(fmt::format("oldest: {}, open for {} (since {}){}", show_key(status.oldest->key),
                                  format_duration(now - status.oldest->since), format_time(status.oldest->since),
                                  status.stuck ? console.paint(", longer than stuck_after", Colour::red) : ""));
  }
  return details;
}

void print_text(const std::vector<Line>& lines, Time now, Console& console) {
  std::vector<std::vector<Styled>> table{
      {{"reconciler"}, {"state"}, {"last run"}, {"requested"}, {"acknowledged"}, {"affected"}, {"open"}}};
  for (const auto& [status, problem] : lines) {
    const Counts counts = status.last_run ? status.last_run->counts : Counts{};
    const std::string when =
        status.last_run
            ? format_duration(std::chrono::floor<std::chrono::seconds>(now - status.last_run->finished_at)) + " ago"
            : "never";
    const bool has_problem = status.last_run && !status.last_run->problem.empty();
    Styled state = health_cell(!problem.empty() ? Health::misconfigured : status.health);
    if (problem.empty() && status.health == Health::in_step && (has_problem || !status.last_run))
      state = {has_problem ? "last run failed" : "not run yet", Colour::yellow};
    if (!status.paused_by.empty()) state.text += ", paused";
    table.push_back({{excerpt(status.name)},
                     state,
                     {status.running ? "running now" : when},
                     count_cell(counts.rows_requested),
                     count_cell(counts.acknowledged),
                     count_cell(counts.rows_affected),
                     open_cell(status.open)});
  }
  console.print_table(table);
  for (const Line& line : lines) {
    const std::vector<std::string> details = details_of(line, now, console);
    if (!details.empty())
      console.print(fmt::format("\n{}\n  {}\n", console.paint(excerpt(line.status.name), Colour::bold),
                                fmt::join(details, "\n  ")));
  }
}

int status(const Arguments& arguments, Console& console) {
  const Session session(arguments, console);
  const Time now = session.env.clock.now();
  std::vector<Line> lines;
  const auto& defined = session.project.definitions();
  for (const Definition* definition : defined.empty() && arguments.operands.empty()
                                          ? std::vector<const Definition*>()
                                          : session.project.select(arguments.operands)) {
    const RetryPolicy retry = definition->reconciler ? definition->reconciler->policy.retry : RetryPolicy{};
    lines.push_back(
        {status_of(*session.ledger, definition->name, retry, now), definition->error ? definition->error->what() : ""});
  }
  // Open records must not drop out of sight with their file.
  for (const ReconcilerState& known : session.ledger->reconcilers()) {
    if (!arguments.operands.empty() || std::ranges::count(defined, known.name, &Definition::name) > 0) continue;
    Status left = status_of(*session.ledger, known.name, {}, now);
    if (left.open.total() > 0 && known.hold != Guard::renamed)
      lines.push_back({std::move(left), "its file is gone, so no run will send what is open"});
  }
  if (arguments.has("json")) {
    std::vector<JsonObject> objects;
    std::ranges::transform(lines, std::back_inserter(objects), status_json);
    console.print(JsonObject().objects("reconcilers", objects).line());
  } else {
    print_text(lines, now, console);
  }
  return 0;
}

}  // namespace

Command status_command() {
  return {"status",
          "[NAME...]",
          "Show what is open, since when, and why",
          {},
          "  settle status\n  settle status orders --json\n",
          status};
}

}  // namespace settle
