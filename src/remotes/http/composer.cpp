#include "remotes/http/composer.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/strings.h"

namespace settle {
namespace {

using Syntax = Template::Syntax;

/// Where a batch is cut when `max_bytes` does not say. A larger record still goes, alone.
constexpr size_t default_batch_bytes = size_t{4} << 20U;

void check_json(const Template& compiled, std::string_view items, const Setting& source, std::string_view what) {
  try {
    json::minify(compiled.specimen(items));
  } catch (const json::Invalid& invalid) {
    throw Error(source.place, fmt::format("`{}` would not be valid JSON: {}", what, invalid.what()),
                "a tag gives a whole value outside quotes, and text inside them");
  }
}

}  // namespace

Composer::Composer(const Reconciler& reconciler, const Send& send, std::string_view default_method)
    : send_(send), lists_(reconciler.json_columns()) {
  const Supplied supplied(reconciler.need_names());
  compile_request(supplied, default_method);
  compile_body(supplied);
  envelope_ = {&path_};
  for (Template& header : headers_) envelope_.push_back(&header);
  std::ranges::copy_if(envelope_, std::back_inserter(screened_), [&](const Template* part) {
    for (size_t slot = Supplied::remote_id; slot < supplied.names().size(); ++slot) {
      if (part->uses(slot)) return false;  // Not known until the change is about to go.
    }
    return part->reads_fields();
  });
  envelope_.push_back(&body_);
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

void Composer::compile_body(const Supplied& supplied) {
  const std::string type = send_.content_type.empty() ? "application/json" : std::string(trim(send_.content_type.text));
  const std::string essence = lower(trim(std::string_view(type).substr(0, type.find(';'))));
  if ((!essence.ends_with("/json") && !essence.ends_with("+json")) || excerpt(type) != type) {
    throw Error(send_.content_type.place,
                fmt::format("settle cannot escape values for the content type '{}'", excerpt(type)),
                "use application/json, or another type that ends in +json");
  }
  // Many servers refuse a body on these, so they get one only if it is asked for or nothing else names the record.
  const bool bodiless = method_ == "GET" || method_ == "HEAD" || (method_ == "DELETE" && path_.varies());
  const std::string usual = send_.batch > 1 ? "[{{@items}}]" : (bodiless ? "" : "{{@record}}");
  const Setting body = send_.body.value_or(Setting{usual, send_.place});
  body_ = Template(body, "`body`", Syntax::json, supplied);
  const Setting item = send_.item.empty() ? Setting{"{{@record}}", send_.place} : send_.item;
  item_ = Template(item, "`item`", Syntax::json, supplied);
  if (item_.has_items()) throw Error(item.place, "`item` cannot hold {{@items}}", "that belongs in `body`");
  if (!is_batch() && (send_.batch > 1 || !send_.item.empty())) {
    throw Error(body.place, "a batch's `body` must say where its items go",
                "set `batch`, and put {{@items}} inside a JSON array in `body`");
  }
  check_json(item_, "", item, "item");
  if (body_.empty()) return;
  check_json(body_, send_.batch > 1 ? "1,1" : "1", body, "body");
  const auto is_type = [](const auto& header) { return same_name(header.first, "Content-Type"); };
  if (std::ranges::none_of(send_.headers, is_type)) content_type_ = "Content-Type: " + type;
}

void Composer::check_fields(const Shape& shape) const {
  for (const Template* part : envelope_) part->check_fields(shape, lists_);
  item_.check_fields(shape, lists_);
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

size_t Composer::append_items(std::span<const Change> changes, size_t room, std::string& out) {
  const size_t start = out.size();
  size_t taken = 0;
  for (const Change& change : changes.first(std::min(changes.size(), send_.batch))) {
    const size_t before = out.size();
    bool fits = false;
    try {
      item_.render(taken == 0 ? out : out += ',', change);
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

size_t Composer::compose(std::span<const Change> changes, Request& request) {
  const Change& first = changes.front();
  request.target = method_;
  if (!path_.empty()) path_.render(request.target += ' ', first);
  request.headers.clear();
  if (!content_type_.empty()) request.headers.push_back(content_type_);
  for (Template& header : headers_) header.render(request.headers.emplace_back(), first);

  size_t taken = 1;
  request.body.clear();
  request.body.reserve(std::min(last_size_ + last_size_ / 8, default_batch_bytes));
  body_.render(request.body, first);
  if (is_batch()) {
    const size_t limit = send_.max_bytes.value_or(default_batch_bytes);
    const size_t room = limit - std::min(limit, request.body.size());
    request.body.clear();
    body_.render(request.body, first, [&](std::string& out) { taken = append_items(changes, room, out); });
  }
  if (send_.max_bytes && request.body.size() > *send_.max_bytes) {
    throw Unfit(fmt::format("alone, it makes a request of more than max_bytes ({})", *send_.max_bytes));
  }
  last_size_ = request.body.size();
  request.digest = digest_of(request.body, digest_of(request.target));
  for (const std::string& header : request.headers) request.digest = digest_of(header, request.digest);
  return taken;
}

}  // namespace settle
