#pragma once

#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

namespace settle {

/// Where in the user's files something was written. Line 0 means the file as a whole.
struct Place {
  std::string file;
  int line = 0;
};

/// Text from a definition, with its place, so that whoever compiles it can point at a mistake.
struct Setting {
  std::string text;
  Place place;

  [[nodiscard]] bool empty() const { return text.empty(); }
  /// The place of the character at `offset`, which may be lines below the start.
  [[nodiscard]] Place place_of(size_t offset) const;
};

enum class Fault {
  usage,        ///< Wrong until somebody edits something.
  no_secret,    ///< Likewise, but no obstacle to a command that sends nothing.
  unavailable,  ///< May pass by itself: a later run tries again.
};

/// A local failure: what failed, where, and what to do next. A remote's failure is a value instead.
class Error : public std::runtime_error {
 public:
  Error(Fault fault, std::string_view what, std::string_view hint = {});
  /// A mistake in a user's file.
  Error(const Place& place, std::string_view what, std::string_view hint = {}, Fault fault = Fault::usage);

  [[nodiscard]] Fault fault() const { return fault_; }

 private:
  Fault fault_;
};

/// A hint for an unknown name: the nearest valid one, or the choices when none is near.
std::string suggest(std::string_view unknown, std::span<const std::string> valid);

/// The operating system's words for the current `errno`.
std::string system_message();

/// Stops the program when an invariant is broken: going on could record something untrue.
void require(bool holds, const char* invariant);

}  // namespace settle
