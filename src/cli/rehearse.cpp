#include <fmt/format.h>

#include <algorithm>

#include "base/json.h"
#include "base/strings.h"
#include "cli/commands.h"
#include "cli/json_output.h"
#include "model/cell.h"
#include "rehearsal/rehearsal.h"

namespace settle {
namespace {

namespace fs = std::filesystem;

constexpr size_t most_shown = 10;
constexpr size_t longest_shown = 4000;

struct Difference {
  Place place;
  std::string what;
  std::string expected;
  std::string got;
};

Health health_of(const RunReport& report) {
  Health health = Health::in_step;
  for (const Report& one : report.reconcilers) health = worse(health, one.status.health);
  return health;
}

/// The scalars of `run --json`, by their paths.
void flatten(std::string_view object, const std::string& prefix, std::map<std::string, std::string>& values) {
  for (const auto& [name, text] : json::children(object)) {
    if (text.starts_with('{')) {
      flatten(text, prefix + name + '.', values);
    } else if (!text.starts_with('[') && name != "name") {
      values[prefix + name] = cell::plain(text);
    }
  }
}

std::string count_in(const RunReport& report, const Expectations::Count& count) {
  const auto is_it = [&](const Report& one) { return one.status.name == count.reconciler.text; };
  std::map<std::string, std::string> values;
  flatten(to_json(*std::ranges::find_if(report.reconcilers, is_it)).str(), "", values);
  if (values.contains(count.path.text)) return values[count.path.text];
  std::vector<std::string> paths;
  for (const auto& [path, value] : values) paths.push_back(path);
  const auto nested =
      std::ranges::find_if(paths, [&](const std::string& path) { return path.ends_with('.' + count.path.text); });
  throw Error(count.path.place, fmt::format("a run has no count '{}'", count.path.text),
              nested != paths.end() ? fmt::format("did you mean '{}'?", *nested) : suggest(count.path.text, paths));
}

void compare_traffic(const Expectations& expect, const StepResult& done, std::vector<Difference>& found) {
  const Script& script = done.script;
  if (const auto odd = std::ranges::find(script.exchanges, false, &Exchange::foreseen); odd != script.exchanges.end())
    found.push_back({expect.place, "the request " + odd->request.substr(0, odd->request.find('\n')),
                     "a reply that is for it", "none"});
  for (size_t index = 0; index < script.replies.size(); ++index) {
    const CannedReply& reply = script.replies[index];
    if (script.uses[index] < reply.times.value_or(1)) {
      found.push_back({reply.place, "requests that got this reply",
                       reply.times ? std::to_string(*reply.times) : "at least 1", std::to_string(script.uses[index])});
    }
  }
  if (expect.requests && *expect.requests != std::ssize(script.exchanges))
    found.push_back(
        {expect.place, "requests", std::to_string(*expect.requests), std::to_string(script.exchanges.size())});
  const auto was_sent = [&](const Setting& text) {
    return std::ranges::any_of(script.exchanges,
                               [&](const Exchange& one) { return one.request.find(text.text) != std::string::npos; });
  };
  for (const Setting& text : expect.sent) {
    if (!was_sent(text)) found.push_back({text.place, "sent", text.text, "no request that holds it"});
  }
  for (const Setting& text : expect.not_sent) {
    if (was_sent(text)) found.push_back({text.place, "not_sent", "no request that holds it", text.text});
  }
}

std::vector<Difference> compare(const Expectations& expect, const StepResult& done, Fixtures& fixtures) {
  std::vector<Difference> found;
  if (const int code = exit_code(health_of(done.report)); code != expect.exit)
    found.push_back({expect.place, "exit", std::to_string(expect.exit), std::to_string(code)});
  for (const Expectations::Count& count : expect.counts) {
    if (std::string got = count_in(done.report, count); got != count.value)
      found.push_back({count.path.place, count.reconciler.text + '.' + count.path.text, count.value, std::move(got)});
  }
  compare_traffic(expect, done, found);
  for (const Setting& text : expect.logged) {
    if (std::ranges::none_of(done.log,
                             [&](const std::string& line) { return line.find(text.text) != std::string::npos; }))
      found.push_back({text.place, "logged", text.text, "no line that holds it"});
  }
  for (const auto& [query, are] : expect.rows) {
    std::vector<std::string> expected;
    std::ranges::transform(are, std::back_inserter(expected), &Setting::text);
    if (const std::vector<std::string> got = fixtures.rows(query); got != expected)
      found.push_back({query.place, "rows of " + excerpt(query.text, 60),
                       fmt::format("[{}]", fmt::join(expected, ", ")), fmt::format("[{}]", fmt::join(got, ", "))});
  }
  return found;
}

std::string indented(std::string_view text, std::string_view margin) {
  std::string out;
  for (const std::string_view line : split(trim(text.substr(0, longest_shown)), '\n'))
    out += fmt::format("{}{:{}}{}\n", margin, "", std::min(line.find_first_not_of(' '), line.size()),
                       excerpt(line, longest_shown));
  return text.size() > longest_shown ? fmt::format("{}{}…\n", out, margin) : out;
}

void print_details(const std::vector<Difference>& differences, const StepResult& done, Console& console) {
  for (const auto& [place, what, expected, got] : differences) {
    console.print(fmt::format("\n  {}:{}: {}\n{}{}", place.file, place.line, excerpt(what),
                              console.paint(indented("expected: " + expected, "  - "), Colour::green),
                              console.paint(indented("got:      " + got, "  + "), Colour::red)));
  }
  const std::vector<Exchange>& exchanges = done.script.exchanges;
  for (const Exchange& exchange : std::span(exchanges).first(std::min(exchanges.size(), most_shown)))
    console.print("\n" + indented(exchange.request, "  > ") + indented(exchange.reply, "  < "));
  if (exchanges.size() > most_shown)
    console.print(fmt::format("\n  and {} more requests\n", exchanges.size() - most_shown));
  console.print("\n");
  for (const std::string& line : done.log) console.print(console.paint(indented(line, "  "), Colour::dim));
  console.print("\n");
}

JsonObject step_json(const std::string& name, const std::vector<Difference>& differences, const StepResult& done) {
  std::vector<JsonObject> found;
  for (const auto& [place, what, expected, got] : differences)
    found.emplace_back()
        .text("file", place.file)
        .number("line", place.line)
        .text("what", what)
        .text("expected", expected)
        .text("got", got);
  std::vector<JsonObject> reports;
  for (const Report& report : done.report.reconcilers) reports.push_back(to_json(report));
  return JsonObject()
      .text("name", name)
      .flag("ok", differences.empty())
      .objects("differences", found)
      .objects("reconcilers", reports);
}

/// From where the user stands, and then in the project.
fs::path scenario_folder(const Arguments& arguments) {
  if (arguments.operands.size() != 1) arguments.fail("name one folder, which holds a scenario.toml");
  fs::path given = arguments.operands.front();
  if (given.filename() == Scenario::file_name) given = given.has_parent_path() ? given.parent_path() : ".";
  for (const fs::path& folder : {given, arguments.folder() / given}) {
    if (std::error_code ignored; fs::exists(folder / Scenario::file_name, ignored)) return folder;
  }
  arguments.fail(fmt::format("there is no {}", (given / Scenario::file_name).string()));
}

/// Without -C, it is the nearest at or above the scenario, or else here.
fs::path project_folder(const Arguments& arguments, const fs::path& scenario) {
  for (fs::path folder = fs::canonical(scenario); !arguments.has("C") && folder.has_relative_path();
       folder = folder.parent_path()) {
    if (std::error_code ignored; fs::exists(folder / Project::file_name, ignored)) return folder;
  }
  return arguments.folder();
}

int rehearse(const Arguments& arguments, Console& console) {
  const fs::path folder = scenario_folder(arguments);
  const Scenario scenario = Scenario::read(folder);
  Rehearsal rehearsal(project_folder(arguments, folder), scenario, folder);
  std::vector<JsonObject> steps;
  Health health = Health::in_step;
  for (const Scenario::Step& step : scenario.steps) {
    const StepResult done = rehearsal.play(step);
    const std::vector<Difference> differences = compare(step.expect, done, rehearsal.fixtures());
    steps.push_back(step_json(step.name, differences, done));
    if (!arguments.has("json")) {
      console.print(fmt::format(
          "{} step {}{}{}\n",
          differences.empty() ? console.paint("ok    ", Colour::green) : console.paint("FAILED", Colour::red),
          steps.size(), step.name.empty() ? "" : ": ", excerpt(step.name)));
      if (!differences.empty() || arguments.has("verbose")) print_details(differences, done, console);
    }
    if (differences.empty()) continue;
    // Later steps build on this one, so they would only repeat its failure.
    health = worse(Health::needs_person, health_of(done.report));
    break;
  }
  const bool passed = health == Health::in_step;
  console.print(arguments.has("json") ? JsonObject().flag("ok", passed).objects("steps", steps).line()
                                      : fmt::format("{} of {} passed\n", steps.size() - (passed ? 0 : 1),
                                                    counted(std::ssize(scenario.steps), "step")));
  return exit_code(health);
}

}  // namespace

Command rehearse_command() {
  return {"rehearse",
          "DIR",
          "Test reconcilers: play DIR/scenario.toml on fixtures and canned replies",
          {{"verbose", "", "show the requests, replies and log of steps that pass, too"}},
          "  settle rehearse rehearsal\n  settle rehearse rehearsal --verbose\n",
          rehearse};
}

}  // namespace settle
