#pragma once

#include "engine/candidates.h"

namespace settle {

/// Gives the entries that a plan changes, as they will be, in key order. Writes nothing.
void replay(Job& job, Plan& plan, const std::function<void(std::span<Candidate>)>& visit);

/// The new changes of a plan, sorted from key order into the order in which they are sent.
class Openings {
 public:
  explicit Openings(const Plan& plan) : cells_(plan.cells) {}

  void add(const Entry& entry, const ScannedRow& sighting);
  /// The next change, without progress. `cells` is empty for one that brings no payload of its own.
  bool next(OpenChange& change, std::string_view& key, std::string_view& cells);

 private:
  Sorter sorter_;
  Spool::Reader cells_;
  std::string buffer_;
};

/// Writes a plan, and with it the watermark, in one transaction.
void apply(Job& job, Plan& plan);

}  // namespace settle
