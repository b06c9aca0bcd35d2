#pragma once

#include "cli/arguments.h"
#include "cli/console.h"
#include "run/run.h"

namespace settle {

Command init_command();
Command check_command();
Command plan_command();
Command run_command();
Command rehearse_command();
Command status_command();
Command list_command();
Command explain_command();
Command audit_command();
Command undo_command();
Command backup_command();
Command move_command();
Command serve_command();
Command report_command();
/// retry, resend, skip, ack, baseline and approve, then pause and resume.
std::vector<Command> repair_commands();

/// What `plan` and `run --dry-run` both do.
int plan(const Arguments& arguments, Console& console);

struct Session;
/// The inbox that NAME stands for, unless a reconciler has that name too and there is no --inbox.
const Connection* inbox_named(const Session& session, const Arguments& arguments);
int list_inbox(const Session& session, const Connection& inbox, const Arguments& arguments, Console& console);
int explain_inbox(const Session& session, const Connection& inbox, const Arguments& arguments, Console& console);
/// `settle ack --file`.
int ack_from_file(const Session& session, const Arguments& arguments, const std::string& who, Console& console);

/// The account, and whoever became it through sudo.
std::string who();

/// The options and operands after NAME that choose records.
struct Selection;
Selection selection_in(const Arguments& arguments);

// Cells of tables.
Styled count_cell(int64_t count, Colour unless_zero = Colour::plain);
Styled health_cell(Health health);
Colour colour_of(Health health);
Colour colour_of(State state);
/// "3 waiting, 1 failed", or "none".
Styled open_cell(const OpenCounts& open);
/// The heading, and the cells, that say what a scan found.
std::vector<Styled> scan_heading();
std::vector<Styled> scan_cells(const Report& report);

}  // namespace settle
