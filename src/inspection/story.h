#pragma once

#include "config/project.h"
#include "inspection/selection.h"

namespace settle {

/// One record's history, and what happens next.
struct Story {
  struct Event {
    Time at;
    std::string what;  ///< An outcome, a client's word or a person's command.
    std::string detail;
    std::optional<StoredRequest> request;
    std::string who;          ///< The client or the person. Empty for a request.
    bool is_command = false;  ///< `what` names a command that a person gave.
  };
  struct Chapter {
    Version version;
    std::string delivery_id;
    Time found_at;
    RunId run = 0;
    std::string record;                ///< JSON.
    std::vector<std::string> changed;  ///< Fields, against the chapter before.
    std::vector<Event> events;
    std::optional<Ending> ending;  ///< None while it is open.

    /// "version 2, update".
    [[nodiscard]] std::string title() const;
    [[nodiscard]] std::string outcome() const;
  };

  std::string key;
  std::string state;
  std::string cause;
  std::string desired;    ///< Whether it is, and how that is known.
  std::string remote_id;  ///< A cell, or empty.
  int attempts = 0;
  std::vector<Chapter> chapters;
  std::string next;
};

Story story_of(RecordFinder& finder, const Entry& entry, const Project& project, Time now);

}  // namespace settle
