#include <fmt/format.h>

#include <cmath>

#include "base/strings.h"
#include "cli/commands.h"
#include "cli/json_output.h"
#include "cli/session.h"
#include "inspection/preview.h"

namespace settle {
namespace {

namespace fs = std::filesystem;

/// A folder is looked for from where the user stands, and then in the project.
fs::path fixtures_in(const Arguments& arguments) {
  if (!arguments.has("fixtures")) return {};
  const fs::path given = arguments.text("fixtures");
  for (const fs::path& folder : {given, arguments.folder() / given}) {
    if (!given.empty() && fs::is_directory(folder)) return folder;
  }
  arguments.fail(fmt::format("--fixtures names '{}', which is not a folder", given.string()));
}

std::string request_json(const ShownRequest& request) {
  JsonObject headers;
  for (const std::string_view line : request.headers)
    headers.text(line.substr(0, line.find(':')), trim(line.substr(line.find(':') + 1)));
  return JsonObject()
      .text("method", request.method)
      .text("url", request.url)
      .object("headers", headers)
      .text("body", request.body)
      .str();
}

std::string request_text(const ShownRequest& request, const Console& console) {
  std::string text = "\n" + console.paint(fmt::format("{} {}", request.method, request.url), Colour::bold) + "\n";
  for (const std::string& header : request.headers) text += console.paint(header, Colour::dim) + "\n";
  return request.body.empty() ? text : text + request.body + "\n";
}

void print_requests(const Spool& requests, std::string_view separator, Console& console) {
  Spool::Reader reader(requests);
  std::string_view text;
  std::string_view nothing;
  for (bool first = true; reader.next(text, nothing) && console.print(first ? "" : separator); first = false)
    console.print(text);
}

void print_json(const Preview& preview, const Spool* requests, Console& console) {
  JsonObject fields;
  for (const auto& [field, updates] : preview.changed_fields) fields.number(field, updates);
  std::vector<JsonObject> examples;
  for (const auto& [key, action, changed, present] : preview.examples) {
    examples.emplace_back()
        .text("key", show_key(key))
        .text("action", action)
        .texts("changed", changed)
        .raw("present", present.empty() ? "null" : present);
  }
  std::vector<JsonObject> lookups;
  for (const LookupReport& lookup : preview.lookups) {
    lookups.emplace_back().text("name", lookup.name).number("rows", lookup.rows).number("matched", lookup.matched);
    lookups.back()
        .number("unmatched", lookup.unmatched)
        .number("colliding", lookup.colliding)
        .texts("unmatched_examples", lookup.examples);
  }
  const JsonObject object =
      to_json(preview).objects("lookups", lookups).object("changed_fields", fields).objects("examples", examples);
  console.print(requests == nullptr ? object.str() : object.up_to_list("requests"));
  if (requests == nullptr) return;
  print_requests(*requests, ", ", console);
  console.print("]}");
}

std::string lookup_text(const LookupReport& lookup) {
  const int64_t asked = lookup.matched + lookup.unmatched + lookup.colliding;
  std::string text = fmt::format("  lookup {} ({}): {} of {} matched", excerpt(lookup.name),
                                 counted(lookup.rows, "row"), lookup.matched, asked);
  // Rounded down, so that 100% means all.
  if (asked > 0)
    text += fmt::format(" ({:g}%)",
                        std::floor(1000.0 * static_cast<double>(lookup.matched) / static_cast<double>(asked)) / 10);
  if (lookup.colliding > 0) text += fmt::format(", {} colliding", lookup.colliding);
  if (lookup.unmatched > 0)
    text += fmt::format(", {} unmatched, such as {}", lookup.unmatched, fmt::join(lookup.examples, "; "));
  return text + '\n';
}

void print_details(const Preview& preview, Console& console) {
  const Diff& diff = preview.scan.diff;
  if (preview.examples.empty() && preview.status.causes.empty() && preview.lookups.empty()) return;
  console.print(fmt::format("\n{}\n", console.paint(excerpt(preview.status.name), Colour::bold)));
  for (const auto& [key, action, fields, present] : preview.examples) {
    const Colour colour = action == "create" ? Colour::green : (action == "update" ? Colour::yellow : Colour::red);
    console.print(
        fmt::format("  {} {}{}\n", console.paint(action, colour), show_key(key),
                    fields.empty() ? "" : excerpt(fmt::format("({})", fmt::join(fields, ", "))).insert(0, " ")));
    if (!present.empty())
      console.print(console.paint(fmt::format("    there now: {}", excerpt(present, 1000)), Colour::dim) + "\n");
  }
  const int64_t more = diff.create + diff.update + diff.remove + diff.withdrawn - std::ssize(preview.examples);
  if (more > 0) console.print(fmt::format("  and {} more\n", more));
  for (const auto& [field, updates] : preview.changed_fields)
    console.print(fmt::format("  {} changes in {}\n", excerpt(field), counted(updates, "record")));
  if (preview.counts.flagged > 0)
    console.print(fmt::format("  {} would go flagged\n", counted(preview.counts.flagged, "record")));
  for (const LookupReport& lookup : preview.lookups) console.print(lookup_text(lookup));
  for (const Cause& cause : preview.status.causes) {
    console.print(fmt::format("  {}: {}\n", console.paint(fmt::format("{} would be held", cause.records), Colour::red),
                              cause.text));
  }
}

void print_text(const std::vector<Preview>& previews, std::map<std::string, Spool>& requests, Console& console) {
  std::vector<std::vector<Styled>> table{scan_heading()};
  table.front().insert(table.front().end(), {{"withdrawn"}, {"unchanged"}, {"invalid"}, {"then open"}});
  for (const Preview& preview : previews) {
    const Diff& diff = preview.scan.diff;
    auto& row = table.emplace_back(scan_cells(preview));
    row.insert(row.end(), {count_cell(diff.withdrawn), count_cell(diff.unchanged),
                           count_cell(diff.invalid, Colour::red), open_cell(preview.status.open)});
  }
  console.print_table(table);
  for (const Preview& preview : previews) {
    print_details(preview, console);
    print_requests(requests[preview.status.name], "", console);
  }
}

}  // namespace

int plan(const Arguments& arguments, Console& console) {
  const bool json = arguments.has("json");
  const bool offline = arguments.has("fixtures");
  Session session(arguments, console, offline ? Session::LedgerKind::scratch : Session::LedgerKind::real,
                  fixtures_in(arguments));
  session.wiring.may_write = false;
  std::map<std::string, Spool> requests;
  PreviewOptions options{.names = arguments.operands, .full = arguments.has("full"), .offline = offline};
  if (arguments.has("requests")) {
    options.on_request = [&](const std::string& reconciler, const ShownRequest& request) {
      requests[reconciler].append_pair(json ? request_json(request) : request_text(request, console), {});
    };
  }
  const std::vector<Preview> previews = preview(session.env, options);
  Health health = Health::in_step;
  for (const Preview& one : previews) health = worse(health, one.status.health);
  if (!json) {
    print_text(previews, requests, console);
    return exit_code(health);
  }
  console.print(JsonObject().raw("run", "null").up_to_list("reconcilers"));
  for (size_t index = 0; index < previews.size(); ++index) {
    console.print(index == 0 ? "" : ", ");
    print_json(previews[index], arguments.has("requests") ? &requests[previews[index].status.name] : nullptr, console);
  }
  console.print("]}\n");
  return exit_code(health);
}

Command plan_command() {
  return {"plan",
          "[NAME...]",
          "Show what a run would find, without writing or sending anything",
          {{"requests", "", "also show each request, with placeholders for secrets"},
           {"fixtures", "DIR",
            "read DIR/TABLE.csv, .tsv, .json, .jsonl, .xlsx and .sql in place of the sources, on an empty ledger"},
           {"full", "", "scan every row, whatever the watermark says"}},
          "  settle plan\n  settle plan orders --requests\n  settle plan --fixtures fixtures --json\n",
          plan};
}

}  // namespace settle
