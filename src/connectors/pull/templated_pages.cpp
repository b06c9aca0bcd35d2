#include "connectors/pull/templated_pages.h"

#include <utility>

#include "base/json.h"
#include "base/strings.h"
#include "connectors/common/operations.h"
#include "connectors/pull/pull_remote.h"
#include "connectors/pull/settings.h"
#include "interfaces/remote.h"

namespace settle {
namespace {

std::string usual_body(Syntax syntax) {
  if (syntax == Syntax::json)
    return R"({"records":[{{@items}}],"more":{{@more}},"leased":{{@leased}},"scanned_at":{{@scanned_at}}})";
  if (syntax != Syntax::xml) return "{{@items}}";
  return R"(<records more="{{@more}}" leased="{{@leased}}" scanned_at="{{@scanned_at}}">{{@items}}</records>)";
}

Setting item_of(const PullSend& send, Syntax syntax) {
  if (!send.item.empty() || syntax == Syntax::json || syntax == Syntax::ndjson) return send.item;
  if (syntax != Syntax::xml)
    throw Error(send.place, "this content type needs an `item`, to say how a record is written");
  return {R"(<record id="{{@id}}" op="{{@op}}" version="{{@version}}">{{@record}}</record>)", send.place};
}

}  // namespace

TemplatedPages::TemplatedPages(const Reconciler& reconciler) : reconciler_(reconciler), usual_item_(reconciler) {
  const PullSend& common = reconciler.send_as<PullSend>(Op::create);
  const Setting type = common.content_type.empty() ? Setting{"application/json"} : common.content_type;
  const Syntax syntax = syntax_for(type) == Syntax::text ? Syntax::lines : syntax_for(type);
  content_type_ = trim(type.text);
  if (syntax != Syntax::json && lower(content_type_).find("charset") == std::string::npos)
    content_type_ += "; charset=utf-8";
  const Setting body = common.body.value_or(Setting{usual_body(syntax), common.place});
  body_ = Template(body, "`body`", syntax, Supplied::only({"@more", "@leased", "@scanned_at"}));
  if (!body_.has_items() || body_.reads_fields()) {
    throw Error(body.place, "the `body` of a pull is a page of any number of records",
                "put {{@items}} in it, in JSON inside an array, and a record's fields in `item`");
  }
  for (const size_t count : {0U, 2U}) body_.check_document(count);
  for (const Op op : reconciler.ops()) {
    const Setting text = item_of(reconciler.send_as<PullSend>(op), syntax);
    const Template& item = items_.emplace_back(text, "`item`", syntax, Supplied(reconciler.need_names()));
    if (item.has_items()) throw Error(text.place, "`item` cannot hold {{@items}}", "that belongs in `body`");
    if (!item.empty()) item.check_document();
  }
}

std::string TemplatedPages::address() const { return pull_address(reconciler_); }

void TemplatedPages::check_fields(const Shape& shape) const {
  for (const Template& item : items_) item.check_fields(shape);
}

bool TemplatedPages::add(const Change& change) {
  if (bytes_ >= default_batch_bytes) return false;
  const auto index = index_of(reconciler_, change.op());
  std::string text;
  text.reserve(2 * change.payload.record.cells().size() + 256);
  items_[index].empty() ? usual_item_.append(change, text) : items_[index].render(text, change);
  bytes_ += added_.emplace_back(std::move(text)).size();
  return true;
}

std::string TemplatedPages::take(bool more, int64_t leased, std::optional<Time> scanned_at) {
  const std::array<std::string, 3> facts{more ? "true" : "false", std::to_string(leased),
                                         scanned_at ? json::quote(format_time(*scanned_at)) : "null"};
  std::string page;
  page.reserve(std::exchange(bytes_, 0) + added_.size() + 256);
  body_.render(page, {}, facts, [&](std::string& out, Joint joint) {
    for (const std::string& item : added_) {
      if (&item != added_.data()) append_joint(out, joint);
      out += item;
      if (joint == Joint::line_end) append_joint(out, joint);
    }
  });
  added_.clear();
  return page;
}

}  // namespace settle
