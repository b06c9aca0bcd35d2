#include "inspection/check.h"

#include <fmt/format.h>

#include "base/strings.h"
#include "cli/commands.h"
#include "cli/json_output.h"
#include "cli/session.h"
#include "inspection/damage.h"

namespace settle {
namespace {

std::vector<std::string> damage_in(const Project& project) {
  try {
    std::vector<std::string> found = find_damage(*LedgerPlace(project).open());
    for (std::string& one : found) one = fmt::format("the ledger is damaged: {}", excerpt(one, 500));
    return found;
  } catch (const Error& error) {
    if (error.fault() != Fault::usage) throw;
    return {error.what()};
  }
}

int check_all(const Arguments& arguments, Console& console) {
  const Session session(arguments, console, Session::LedgerKind::scratch);
  Health health = Health::in_step;
  std::vector<JsonObject> results;
  for (const Definition* definition : session.project.select(arguments.operands)) {
    std::vector<std::string> unchecked;
    std::vector<std::string> problems;
    try {
      unchecked = check(session.env, *definition, arguments.has("connect"));
    } catch (const Error& error) {
      problems.emplace_back(error.what());
      console.write(Level::error, definition->name, error.what());
      health = worse(health, health_after(error));
    }
    for (const std::string& note : unchecked) console.write(Level::warning, definition->name, note);
    results.emplace_back()
        .text("name", definition->name)
        .flag("ok", problems.empty())
        .texts("problems", problems)
        .texts("unchecked", unchecked);
    if (problems.empty() && !arguments.has("json")) {
      console.print(
          fmt::format("{}: {}\n", excerpt(definition->name),
                      unchecked.empty() ? console.paint("ok", Colour::green) : "ok as far as it was checked"));
    }
  }
  std::vector<std::string> problems;
  for (const Error& mistake : session.project.unknown_grants()) problems.emplace_back(mistake.what());
  const bool verifies = arguments.operands.empty() && LedgerPlace(session.project).is_at_hand(arguments.has("connect"));
  const std::vector<std::string> damage = verifies ? damage_in(session.project) : std::vector<std::string>();
  problems.insert(problems.end(), damage.begin(), damage.end());
  for (const std::string& problem : problems) console.write(Level::error, {}, problem);
  if (!problems.empty()) health = Health::misconfigured;
  if (arguments.has("json")) {
    JsonObject object =
        JsonObject().flag("ok", health == Health::in_step).objects("reconcilers", results).texts("problems", problems);
    console.print(object.text("ledger", !verifies ? "unchecked" : (damage.empty() ? "ok" : "damaged")).line());
  } else if (verifies && damage.empty()) {
    console.print(fmt::format("the ledger: {}\n", console.paint("ok", Colour::green)));
  }
  return exit_code(health);
}

}  // namespace

Command check_command() {
  return {"check",
          "[NAME...]",
          "Find mistakes in the definitions, and damage to the ledger",
          {{"connect", "", "also read the secrets and try each connection; nothing is sent"}},
          "  settle check\n  settle check orders --connect\n",
          check_all};
}

}  // namespace settle
