#include "connectors/http/composer.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/strings.h"
#include "interfaces/remote.h"

namespace settle {
namespace {

const Setting* type_header_in(const NamedSettings& headers) {
  const auto found =
      std::ranges::find_if(headers, [](const auto& one) { return same_name(one.first, "Content-Type"); });
  return found == headers.end() ? nullptr : &found->second;
}

/// A Content-Type header says as much as `content_type`, since values must be escaped for what is declared.
Setting content_type_of(const HttpSend& send, const HttpSettings& connection) {
  if (!send.content_type.empty()) return send.content_type;
  for (const NamedSettings* headers : {&send.headers, &connection.headers}) {
    if (const Setting* header = type_header_in(*headers)) return *header;
  }
  return {"application/json"};
}

std::string usual_item(Syntax syntax) { return syntax == Syntax::xml ? "<record>{{@record}}</record>" : "{{@record}}"; }

std::string usual_batch(Syntax syntax) {
  if (syntax == Syntax::xml) return "<records>{{@items}}</records>";
  return syntax == Syntax::json ? "[{{@items}}]" : "{{@items}}";
}

}  // namespace

Composer::Composer(const Reconciler& reconciler, const HttpSend& send, std::string_view default_method) : send_(send) {
  const auto& connection = reconciler.remote->settings_as<HttpSettings>();
  std::vector<std::string> secrets;
  for (const auto& [name, value] : connection.secrets) secrets.push_back(name);
  const Supplied supplied(reconciler.need_names(), secrets);
  compile_request(supplied, default_method);
  compile_body(supplied, connection);
  envelope_ = {&path_};
  for (Template& header : headers_) envelope_.push_back(&header);
  std::ranges::copy_if(envelope_, std::back_inserter(screened_),
                       [](const Template* part) { return part->is_known_at_scan() && part->reads_fields(); });
  envelope_.push_back(&body_);
  has_secrets_ = item_.has_secrets() || std::ranges::any_of(envelope_, &Template::has_secrets);
}

void Composer::compile_request(const Supplied& supplied, std::string_view default_method) {
  static const std::vector<std::string> methods{"POST", "PUT", "PATCH", "DELETE", "GET", "HEAD"};
  const std::string_view request = trim(send_.request.text);
  const bool only_path = request.empty() || request.starts_with('/');
  const std::string_view method = only_path ? default_method : request.substr(0, request.find_first_of(" \t"));
  const auto known = std::ranges::find_if(methods, [&](const std::string& name) { return same_name(name, method); });
  const std::string_view path = only_path ? request : trim(request.substr(method.size()));
  if (lower(only_path      ? ""
            : path.empty() ? method
                           : path)
          .starts_with("http") &&
      request.find("://") != std::string_view::npos) {
    throw Error(send_.request.place, "`request` takes a path, not a whole URL",
                "the rest belongs in the connection's `http`");
  }
  if (known == methods.end()) {
    throw Error(send_.request.place, fmt::format("`request` begins with '{}', which is not a method", method),
                suggest(method, methods));
  }
  method_ = *known;
  path_ = Template({std::string(path), send_.request.place}, "`request`", Syntax::url, supplied);
  for (const auto& [name, value] : send_.headers) {
    headers_.emplace_back(Setting{fmt::format("{}: {}", name, value.text), value.place},
                          fmt::format("the header {}", name), Syntax::header, supplied);
  }
}

void Composer::compile_body(const Supplied& supplied, const HttpSettings& connection) {
  // Many servers refuse a body on these, so they get one only if it is asked for or nothing else names the record.
  const bool bodiless = method_ == "GET" || method_ == "HEAD" || (method_ == "DELETE" && path_.varies());
  const Setting type = content_type_of(send_, connection);
  const Syntax syntax = syntax_for(type) == Syntax::text && send_.batch > 1 ? Syntax::lines : syntax_for(type);
  const std::string usual = send_.batch > 1 ? usual_batch(syntax) : (bodiless ? "" : usual_item(syntax));
  const Setting body = send_.body.value_or(Setting{usual, send_.place});
  body_ = Template(body, "`body`", syntax, supplied);
  if (!is_batch() && (send_.batch > 1 || !send_.item.empty())) {
    throw Error(body.place, "a batch's `body` must say where its items go",
                "set `batch`, and put {{@items}} in `body`; in JSON, inside an array");
  }
  if (is_batch()) {
    const Setting item = send_.item.empty() ? Setting{usual_item(syntax), send_.place} : send_.item;
    item_ = Template(item, "`item`", syntax, supplied);
    if (item_.has_items()) throw Error(item.place, "`item` cannot hold {{@items}}", "that belongs in `body`");
    item_.check_document();
  }
  if (body_.empty()) return;
  body_.check_document(std::min<size_t>(send_.batch, 2));
  if (type_header_in(send_.headers) == nullptr) content_type_ = fmt::format("Content-Type: {}", trim(type.text));
}

void Composer::check_fields(const Shape& shape) const {
  for (const Template* part : envelope_) part->check_fields(shape);
  item_.check_fields(shape);
}

bool Composer::uses(size_t supplied_slot) const {
  return std::ranges::any_of(envelope_, [&](const Template* part) { return part->uses(supplied_slot); });
}

void Composer::screen(const Change& change) {
  std::string unused;
  for (Template* part : screened_) part->render(unused, change);
}

void Composer::append_envelope(const Change& change, std::string& out) {
  if (send_.batch == 1) return;
  for (Template* part : envelope_) {
    if (part->varies()) part->render(out += '\n', change);
  }
}

size_t Composer::append_items(std::span<const Change> changes, Template::SecretCells secrets, Joint joint, size_t room,
                              std::string& out) {
  const size_t start = out.size();
  size_t taken = 0;
  for (const Change& change : changes.first(std::min(changes.size(), send_.batch))) {
    const size_t before = out.size();
    bool fits = false;
    try {
      if (taken > 0) append_joint(out, joint);
      item_.render(out, change, secrets);
      if (joint == Joint::line_end) append_joint(out, joint);
      fits = taken == 0 || out.size() - start <= room;
    } catch (const Unfit&) {
      if (taken == 0) throw;
    }
    if (!fits) {  // It will be the first of the next.
      out.resize(before);
      break;
    }
    ++taken;
  }
  return taken;
}

std::string Composer::target(const Change& change, Template::SecretCells secrets) {
  std::string target = method_;
  if (!path_.empty()) path_.render(target += ' ', change, secrets);
  return target;
}

size_t Composer::fill(std::span<const Change> changes, Template::SecretCells secrets, size_t limit, Request& request) {
  const Change& first = changes.front();
  request.target = target(first, secrets);
  request.headers.clear();
  if (!content_type_.empty()) request.headers.push_back(content_type_);
  for (Template& header : headers_) header.render(request.headers.emplace_back(), first, secrets);

  size_t taken = 1;
  request.body.clear();
  request.body.reserve(std::min(last_size_ + last_size_ / 8, default_batch_bytes));
  body_.render(request.body, first, secrets);
  if (is_batch()) {
    const size_t room = limit - std::min(limit, request.body.size());
    request.body.clear();
    body_.render(request.body, first, secrets,
                 [&](std::string& out, Joint joint) { taken = append_items(changes, secrets, joint, room, out); });
  }
  return taken;
}

size_t Composer::compose(std::span<const Change> changes, Template::SecretCells secrets, Request& request) {
  const size_t taken = fill(changes, secrets, send_.max_bytes.value_or(default_batch_bytes), request);
  if (send_.max_bytes && request.body.size() > *send_.max_bytes) {
    throw Unfit(fmt::format("alone, it makes a request of more than max_bytes ({})", *send_.max_bytes));
  }
  last_size_ = request.body.size();
  // The digest is kept, and the quick one could give a secret away.
  const auto add = [&](std::string_view part) {
    request.digest = has_secrets_ ? digest_of(secret_digest(part), request.digest) : digest_of(part, request.digest);
  };
  request.digest = 0;
  add(request.target);
  add(request.body);
  std::ranges::for_each(request.headers, add);
  return taken;
}

}  // namespace settle
