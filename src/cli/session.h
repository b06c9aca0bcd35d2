#pragma once

#include <map>
#include <mutex>

#include "cli/arguments.h"
#include "cli/console.h"
#include "engine/job.h"
#include "remotes/http/transport.h"

namespace settle {

/// The one place that knows which kinds of source, remote and ledger there are.
class RealWiring final : public Wiring {
 public:
  /// `fixtures`, if not empty, is a folder that stands in for every source.
  explicit RealWiring(std::filesystem::path fixtures) : fixtures_(std::move(fixtures)) {}

  std::unique_ptr<Source> source(const Reconciler& reconciler) override;
  std::unique_ptr<Remote> remote(const Reconciler& reconciler) override;

 private:
  std::filesystem::path fixtures_;
  std::mutex mutex_;
  std::map<const Connection*, std::unique_ptr<Transport>> transports_;
};

/// A project, opened for one command.
struct Session {
  enum class LedgerKind { real, scratch };
  Session(const Arguments& arguments, Console& console, LedgerKind kind = LedgerKind::real,
          std::filesystem::path fixtures = {});

  Project project;
  std::unique_ptr<Ledger> ledger;
  RealWiring wiring;
  Environment env;
};

/// Returns whether there was none before.
bool create_ledger(const Project& project);

}  // namespace settle
