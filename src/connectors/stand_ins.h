#pragma once

#include <filesystem>

#include "config/definitions.h"
#include "connectors/common/scratch/table_settings.h"
#include "interfaces/remote.h"
#include "text/syntax.h"

namespace settle {

/// How the fixtures that stand in for a source are read, so that they give the values that the source would.
struct FixtureStyle {
  /// Whether JSON's booleans, lists and long numbers stay what they are, which they could not in a SQLite table.
  bool keeps_json_types = true;
  std::vector<TableSettings> tables;  ///< The connection's settings for its tables, which apply to their fixtures too.
};

/// How a scenario's canned reply is completed into a reply of one kind of remote.
struct ReplyStyle {
  /// Whether a request for which the scenario has no reply succeeds. If not, that request fails the step.
  bool succeeds_by_default = false;
  int usual_status = 0;
  std::string usual_item;                   ///< What a reply with the usual status says of each record, if anything.
  std::string usual_body = "[{{@items}}]";  ///< The body of a reply that gives only its items.
  std::optional<Syntax> syntax;             ///< The syntax of a body. Without it, the body's first character tells.
  bool has_headers = false;
  bool body_begins_with_status = false;
};

/// What a rehearsal offers to a connector in place of the outside world.
class StandIns {
 public:
  /// Gives the connector's own remote, over a transport that answers from the scenario's canned replies.
  virtual std::unique_ptr<Remote> with_canned_replies(const Reconciler& reconciler, ReplyStyle style) = 0;
  /// Gives the scratch SQLite file that stands for the reconciler's remote. Throws Error if no fixture does.
  virtual std::filesystem::path database(const Reconciler& reconciler) = 0;

 protected:
  virtual ~StandIns() = default;
};

}  // namespace settle
