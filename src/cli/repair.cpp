#include "repair/repair.h"

#include <fmt/format.h>

#include "base/strings.h"
#include "cli/commands.h"
#include "cli/json_output.h"
#include "cli/session.h"

namespace settle {
namespace {

int mend(const Arguments& arguments, Console& console) {
  const Repair kind = from_name<Repair>(arguments.command->name).value();
  const RepairOrder order{kind, selection_in(arguments), who(), arguments.text("remote-id"), arguments.has("moved")};
  const bool says_which = !order.selection.is_everything();
  if (arguments.has("file")) {
    if (says_which || arguments.has("all") || arguments.has("remote-id"))
      arguments.fail("--file says which records by itself");
    return ack_from_file(Session(arguments, console), arguments, order.by, console);
  }
  if (says_which && arguments.has("all")) arguments.fail("--all cannot stand beside keys, --state or --where");
  if (!says_which && !arguments.has("all") && kind != Repair::baseline && kind != Repair::approve) {
    arguments.fail("say which records: KEY..., --state S, --where EXPR or --all");
  }
  const Session session(arguments, console);
  const Reconciler& reconciler = session.project.reconciler(arguments.name());
  if (arguments.has("remote-id") && order.selection.key_values.size() != reconciler.key.size())
    arguments.fail("--remote-id goes with one key");

  const RepairReport report = repair(session.env, reconciler, order);
  for (const std::string& note : report.notes) console.write(Level::warning, reconciler.name, note);
  if (report.rows_affected == 0)
    console.write(Level::error, reconciler.name, fmt::format("nothing matched that `{}` applies to", name_of(kind)));
  JsonObject object;
  object.text("name", reconciler.name)
      .number("rows_requested", report.rows_requested)
      .number("rows_affected", report.rows_affected);
  console.print(arguments.has("json")
                    ? object.texts("notes", report.notes).line()
                    : fmt::format("{}: {}: rows_requested={} rows_affected={}\n", excerpt(reconciler.name),
                                  name_of(kind), report.rows_requested, report.rows_affected));
  return exit_code(report.rows_affected == 0 ? Health::needs_person : Health::in_step);
}

int pause_or_resume(const Arguments& arguments, Console& console) {
  const bool pausing = arguments.command->name == "pause";
  const std::string& name = arguments.name();
  if (arguments.operands.size() > 1) arguments.fail("name one reconciler");
  const Session session(arguments, console);
  const Definition& definition = *session.project.senders({&name, 1}).front();
  const bool changed = set_paused(session.env, definition,
                                  pausing ? fmt::format("{} at {}", who(), format_time(session.env.clock.now())) : "");
  const std::string_view result =
      pausing ? (changed ? "paused" : "was already paused") : (changed ? "resumed" : "was not paused");
  console.print(arguments.has("json")
                    ? JsonObject().text("name", definition.name).flag("paused", pausing).flag("changed", changed).line()
                    : fmt::format("{}: {}\n", excerpt(definition.name), result));
  return 0;
}

std::vector<Option> which(std::vector<Option> more = {}) {
  more.insert(more.begin(),
              {{"state", "S", "the records in this state"},
               {"where", "EXPR", "those that meet a SQLite condition on :field, @state, @cause, @op and @version"},
               {"all", "", "all that it applies to"}});
  return more;
}

}  // namespace

std::vector<Command> repair_commands() {
  const std::string operands = "NAME [KEY...]";
  return {
      {"retry", operands, "Make open records due now, with a new budget of attempts",
       which({{"remote-id", "ID", "what the remote calls the record, if the request needs that"}}),
       "  settle retry orders --state failed\n  settle retry orders --where \"@cause LIKE '%closed period%'\"\n", mend},
      {"resend", operands, "Send records again, as new versions", which(), "  settle resend orders SO-1001 SO-1002\n",
       mend},
      {"skip", operands, "Give up on open records until they change", which(), "  settle skip orders SO-1001\n", mend},
      {"ack", operands, "Record by hand that the remote has open records",
       which({{"remote-id", "ID", "what the remote calls the record"},
              {"file", "F", "the remote's own answers, as JSON, CSV or a workbook"}}),
       "  settle ack orders SO-1001 --remote-id INV-77\n  settle ack orders --state in_doubt\n", mend},
      {"baseline", operands, "Record what is desired now as done, without sending it", which(),
       "  settle baseline alerts\n  settle baseline orders --where \":placed_on < '2026-01-01'\"\n", mend},
      {"approve", operands, "Release what a guard holds, or a delete that waits for its children",
       which({{"moved", "", "the remote's new address is the same system, so send nothing again"}}),
       "  settle approve orders\n  settle approve orders --moved\n", mend},
      {"pause", "NAME", "Stop sending, also in a run under way", {}, "  settle pause orders\n", pause_or_resume},
      {"resume",
       "NAME",
       "End a pause: a person's, or else the remote's Retry-After",
       {},
       "  settle resume orders\n",
       pause_or_resume},
  };
}

}  // namespace settle
