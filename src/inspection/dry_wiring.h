#pragma once

#include "interfaces/environment.h"

namespace settle {

/// Gives the real sources, and remotes that compose real requests but send none. Each request is shown instead, and
/// counts as acknowledged.
class DryWiring final : public Wiring {
 public:
  using Show = std::function<void(const std::string& reconciler, const ShownRequest&)>;

  /// When `offline`, no secret is read and no remote is looked at. `show` may be empty.
  DryWiring(const Environment& real, bool offline, Show show)
      : real_(real), offline_(offline), show_(std::move(show)) {}

  std::unique_ptr<Source> source(const Environment& env, const Connection& connection) override;
  std::unique_ptr<Remote> remote(const Reconciler& reconciler) override;

 private:
  const Environment& real_;
  bool offline_;
  Show show_;
};

}  // namespace settle
