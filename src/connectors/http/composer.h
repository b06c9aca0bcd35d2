#pragma once

#include <span>

#include "connectors/http/settings.h"
#include "text/template.h"

namespace settle {

/// Turns changes into the bytes of a request, by one operation's templates. Throws Unfit.
class Composer {
 public:
  Composer(const Reconciler& reconciler, const HttpSend& send, std::string_view default_method);

  void check_fields(const Shape& shape) const;
  [[nodiscard]] bool uses(size_t supplied_slot) const;
  [[nodiscard]] bool has_secrets() const { return has_secrets_; }
  /// Whether the request is a list of items, even if of one.
  [[nodiscard]] bool is_batch() const { return body_.has_items(); }

  [[nodiscard]] bool screens() const { return !screened_.empty(); }
  /// Renders the parts that the record alone could make unfit.
  void screen(const Change& change);
  /// Appends whatever in a batch's request, outside its items, depends on the change.
  void append_envelope(const Change& change, std::string& out);
  std::string target(const Change& change, Template::SecretCells secrets);
  /// Returns how many of `changes` fit.
  size_t compose(std::span<const Change> changes, Template::SecretCells secrets, Request& request);
  /// Composes a request to show, with placeholders for secrets and no limit on its size.
  void compose_all(std::span<const Change> changes, Request& request) { fill(changes, {}, std::string::npos, request); }

 private:
  void compile_request(const Supplied& supplied, std::string_view default_method);
  void compile_body(const Supplied& supplied, const HttpSettings& connection);
  size_t fill(std::span<const Change> changes, Template::SecretCells secrets, size_t limit, Request& request);
  size_t append_items(std::span<const Change> changes, Template::SecretCells secrets, Joint joint, size_t room,
                      std::string& out);

  const HttpSend& send_;
  std::string method_;
  Template path_;
  std::vector<Template> headers_;
  std::string content_type_;
  Template item_;
  Template body_;
  std::vector<Template*> envelope_;
  std::vector<Template*> screened_;
  bool has_secrets_ = false;
  size_t last_size_ = 0;
};

}  // namespace settle
