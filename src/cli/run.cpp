#include <atomic>
#include <csignal>
#include <cstdio>

#include "cli/commands.h"
#include "cli/json_output.h"
#include "cli/monitoring.h"
#include "cli/session.h"
#include "connectors/registry.h"

namespace settle {
namespace {

std::atomic<bool> signalled = false;

/// The first signal asks the run to stop, and a second of its kind ends the process, which is safe too.
void catch_signals() {
  struct sigaction action {};
  action.sa_handler = [](int /*signal*/) { signalled = true; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  sigaction(SIGTERM, &action, nullptr);
  sigaction(SIGINT, &action, nullptr);
}

void print_table(const RunReport& report, Console& console) {
  std::vector<std::vector<Styled>> table{scan_heading()};
  table.front().insert(table.front().end(), {{"requested"}, {"acknowledged"}, {"affected"}, {"result"}});
  for (const Report& one : report.reconcilers) {
    const auto& [requested, acknowledged, affected, flagged] = one.counts;
    const Colour colour = acknowledged < requested || affected != acknowledged ? Colour::red : Colour::green;
    auto& row = table.emplace_back(scan_cells(one));
    row.insert(row.end(), {count_cell(requested),
                           {std::to_string(acknowledged), requested == 0 ? Colour::dim : colour},
                           {std::to_string(affected), requested == 0 ? Colour::dim : colour},
                           health_cell(one.status.health)});
  }
  console.print_table(table);
}

/// The project is read afresh each time, so that `--every` follows edits.
Health run_once(const Arguments& arguments, Console& console, const std::function<bool()>& stop) {
  const bool quiet = arguments.has("quiet");
  const bool as_table = console.is_terminal() && !arguments.has("json");
  if (quiet) console.hold();
  if (as_table) console.expect_table();
  std::optional<Session> session;
  RunReport report;
  try {
    session.emplace(arguments, console).env.stop = stop;
    report = run(session->env, {arguments.operands, arguments.has("full"), arguments.count("limit")});
  } catch (const Error& error) {
    // A ledger that is away for good must be noticed, and silence does that.
    if (error.fault() != Fault::unavailable) send_ping(Project(arguments.folder(), connection_kinds()), true, console);
    throw;
  }
  Health health = Health::in_step;
  std::vector<JsonObject> objects;
  for (const Report& one : report.reconcilers) {
    health = worse(health, one.status.health);
    objects.push_back(to_json(one));
  }
  console.release(health != Health::in_step);
  write_metrics(session->env);
  send_ping(session->project, calls_for_person(health) || std::ranges::any_of(report.reconcilers, &Report::long_unread),
            console);
  if (arguments.has("json"))
    console.print(JsonObject().number("run", report.run).objects("reconcilers", objects).line());
  if (as_table && (!quiet || health != Health::in_step)) print_table(report, console);
  std::fflush(stdout);
  return health;
}

int run_all(const Arguments& arguments, Console& console) {
  if (arguments.has("dry-run")) return plan(arguments, console);
  if (arguments.has("requests") || arguments.has("fixtures"))
    arguments.fail("--requests and --fixtures go with --dry-run");
  Clock& clock = system_clock();
  const auto every = arguments.duration("every");
  const auto deadline = arguments.duration("deadline");
  const auto stop = [&, began = clock.steady()] {
    return signalled || (deadline && clock.steady() - began >= *deadline);
  };
  catch_signals();
  Duration started = clock.steady();
  Health health = run_once(arguments, console, stop);
  while (every && !stop()) {
    if (const Duration left = started + *every - clock.steady(); left > 0ms) {
      clock.sleep(std::min(left, 50ms));
      continue;
    }
    started = clock.steady();
    try {
      health = run_once(arguments, console, stop);
    } catch (const Error& error) {  // A file that is being edited, say: the next round may do better.
      console.release(true);
      console.write(Level::error, {}, error.what());
      health = health_after(error);
    }
  }
  return exit_code(signalled ? worse(health, Health::work_remains) : health);
}

}  // namespace

Command run_command() {
  return {"run",
          "[NAME...]",
          "Send the difference between desired state and the ledger",
          {{"full", "", "scan every row, whatever the watermark says"},
           {"limit", "N", "send at most N records for each reconciler"},
           {"deadline", "D", "begin nothing new after this long, such as 4m"},
           {"every", "D", "run again at this interval, until a signal or the deadline"},
           {"quiet", "", "print nothing if the exit code is 0"},
           {"dry-run", "", "do what `settle plan` does"},
           {"requests", "", "with --dry-run: also show each request"},
           {"fixtures", "DIR", "with --dry-run: read DIR in place of the sources"}},
          "  settle run\n  settle run orders --limit 10\n  settle -C /srv/sync run --quiet --deadline 4m\n",
          run_all};
}

}  // namespace settle
