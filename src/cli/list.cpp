#include <fmt/format.h>

#include <utility>

#include "base/strings.h"
#include "cli/commands.h"
#include "cli/json_output.h"
#include "cli/session.h"
#include "inspection/selection.h"
#include "model/cell.h"

namespace settle {
namespace {

/// A change that was reverted asks nothing of the remote, whatever it was going to ask.
Op shown_op(const Entry& entry) { return entry.was_reverted() ? Op::none : entry.latest.op; }

std::string entry_json(RecordFinder& finder, const Entry& entry, const std::string& remote_id) {
  const Payload payload = finder.records.payloads.payload(entry.content());
  JsonObject object;
  object.object("key", key_json(finder.reconciler, payload.record)).text("state", finder.state_of(entry));
  object.number("version", entry.latest.number).text("op", name_of(shown_op(entry)));
  object.text_or_null("how", !entry.open && is_acknowledged(entry.ending) ? name_of(entry.ending) : "");
  object.raw("remote_id", remote_id.empty() ? cell::null : cell::json(remote_id));
  object.number("attempts", entry.progress ? entry.progress->attempts : 0)
      .text_or_null("cause", finder.cause_of(entry));
  object.text("changed_at", format_time(finder.records.payloads.set_of(entry.latest.id).found_at));
  return object.raw("record", payload.record.json()).str();
}

std::string entry_text(RecordFinder& finder, const Entry& entry, const Console& console) {
  std::string note = finder.cause_of(entry);
  if (!entry.open && is_acknowledged(entry.ending) && entry.ending != Ending::remote) note = name_of(entry.ending);
  if (is_keyless(entry.key)) note += ": " + finder.records.payloads.payload(entry.latest.content).record.json();
  const std::string state = fmt::format("{:<12}", finder.state_of(entry));
  const std::string rest = fmt::format("v{:<3} {:<6}  {}  {}", entry.latest.number, name_of(shown_op(entry)),
                                       show_key(entry.key), excerpt(note, 500));
  return fmt::format("{}  {}\n", console.paint(state, entry.open ? colour_of(entry.state()) : Colour::plain),
                     trim(rest));
}

int list(const Arguments& arguments, Console& console) {
  const Session session(arguments, console);
  if (const Connection* inbox = inbox_named(session, arguments)) return list_inbox(session, *inbox, arguments, console);
  const Reconciler& reconciler = session.project.reconciler(arguments.name());
  const Selection selection = selection_in(arguments);
  const bool json = arguments.has("json");
  const auto limit = arguments.count("limit");
  // Held back until there is a record, so that a mistake in the selection leaves one whole document.
  std::string before = json ? JsonObject().text("name", reconciler.name).up_to_list("records") : "";
  int64_t shown = 0;
  session.ledger->read([&](Read& read) {
    RecordFinder finder(read, reconciler);
    finder.select(selection, false, [&](const std::vector<Entry>& page) {
      RemoteIds remote_ids = json ? finder.records.ledger.remote_ids(page) : RemoteIds();
      return std::ranges::all_of(page, [&](const Entry& entry) {
        if (shown == limit) return false;
        const std::string line = json
                                     ? (shown == 0 ? "\n" : ",\n") + entry_json(finder, entry, remote_ids[entry.origin])
                                     : entry_text(finder, entry, console);
        ++shown;
        return console.print(std::exchange(before, "") + line);
      });
    });
  });
  if (json) console.print(before + "]}\n");
  if (!json && shown == 0) console.write(Level::info, reconciler.name, "no record matches");
  return 0;
}

}  // namespace

Command list_command() {
  return {"list",
          "NAME [KEY...]",
          "List the records of a reconciler or an inbox",
          {{"state", "S",
            "waiting, awaiting, in_doubt, failed, invalid, held, acknowledged, deleted, withdrawn or skipped"},
           {"where", "EXPR", "a SQLite condition on :field, @state, @cause, @op and @version"},
           {"limit", "N", "show at most N"},
           {"inbox", "", "NAME is an inbox, though a reconciler has that name too"}},
          "  settle list orders --state failed\n  settle list orders --where \":total > 100\" --json\n",
          list};
}

}  // namespace settle
