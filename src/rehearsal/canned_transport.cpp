#include "rehearsal/canned_transport.h"

#include <fmt/format.h>

#include "base/strings.h"
#include "text/template.h"

namespace settle {
namespace {

std::string text_of(const ShownRequest& request) {
  std::string text = fmt::format("{} {}\n", request.method, request.url);
  for (const std::string& header : request.headers) text.append(header) += '\n';
  return text + '\n' + request.body;
}

std::string text_of(const Reply& reply) {
  if (reply.kind != Reply::Kind::answered) return reply.body;
  return reply.body.starts_with(std::to_string(reply.status)) ? reply.body
                                                              : fmt::format("{} {}", reply.status, reply.body);
}

Syntax syntax_of_body(std::string_view body) {
  if (trim(body).starts_with('<')) return Syntax::xml;
  return trim(body).find_first_of("[{") == 0 ? Syntax::json : Syntax::text;
}

}  // namespace

const CannedReply* CannedTransport::choose(const std::string& request) {
  for (size_t index = 0; index < script_.replies.size(); ++index) {
    const CannedReply& reply = script_.replies[index];
    const bool fits =
        (reply.to.empty() || reply.to.text == reconciler_.name) && request.find(reply.when) != std::string::npos;
    if (!fits || script_.uses[index] == reply.times) continue;
    ++script_.uses[index];
    return &reply;
  }
  static const CannedReply success;
  return style_.succeeds_by_default ? &success : nullptr;
}

std::string CannedTransport::render_body(const CannedReply& canned, const Request& request) const {
  std::vector<Setting> items = canned.items;
  if (items.empty() && !style_.usual_item.empty() && canned.status.value_or(style_.usual_status) == style_.usual_status)
    items = {{style_.usual_item}};
  const Setting body = canned.body.value_or(Setting{items.empty() ? "" : style_.usual_body, canned.place});
  if (body.text.find("{{") == std::string::npos) return body.text;
  const Syntax syntax = style_.syntax.value_or(syntax_of_body(body.text));
  const Supplied supplied(reconciler_.need_names());
  const auto compile = [&](const Setting& source, const std::string& what) {
    Template compiled(source, what, syntax, supplied);
    compiled.check_fields(request.members.front().payload.record.shape());
    return compiled;
  };
  std::vector<Template> compiled;
  for (const Setting& item : items) compiled.push_back(compile(item, "`item`"));
  std::string text;
  compile(body, "`body`").render(text, request.members.front(), {}, [&](std::string& out, Joint joint) {
    if (items.empty()) throw Error(body.place, "this reply has {{@items}} and no `item`");
    for (size_t index = 0, start = out.size(); index < request.members.size(); ++index) {
      Template& item = compiled[std::min(index, compiled.size() - 1)];
      if (!item.empty() && out.size() > start) append_joint(out, joint);
      item.render(out, request.members[index]);
    }
  });
  return text;
}

Reply CannedTransport::reply_by(const CannedReply& canned, const Request& request) {
  const Connection& connection = *reconciler_.remote;
  if (canned.fault == CannedReply::Fault::unreachable)
    return {.kind = Reply::Kind::never_left, .body = "no connection"};
  if (canned.fault) {
    clock_.sleep(request.sent_at + connection.timeout - clock_.now());
    return {.kind = Reply::Kind::lost, .body = "no whole reply within " + format_duration(connection.timeout)};
  }
  Reply reply{Reply::Kind::answered, static_cast<int>(canned.status.value_or(style_.usual_status)), "",
              render_body(canned, request)};
  if (style_.body_begins_with_status) reply.body = fmt::format("{} {}", reply.status, reply.body);
  for (const auto& [name, value] : style_.has_headers ? canned.headers : NamedSettings{})
    reply.headers += fmt::format("{}: {}\n", name, value.text);
  return reply;
}

void CannedTransport::wait(Duration /*limit*/, std::vector<Request*>& finished) {
  clock_.sleep(1ms);
  for (; !started_.empty(); started_.pop_front()) {
    Request& request = *started_.front();
    std::string shown = text_of(remote_->show(request));
    const CannedReply* canned = choose(shown);
    request.reply = {.kind = Reply::Kind::never_left, .body = "the scenario has no reply for this"};
    try {
      if (canned != nullptr) request.reply = reply_by(*canned, request);
    } catch (const Error& mistake) {
      script_.mistake = mistake;
    } catch (const Unfit& unfit) {
      script_.mistake = Error(canned->place, unfit.what());
    }
    script_.exchanges.push_back({std::move(shown), text_of(request.reply), canned != nullptr});
    finished.push_back(&request);
  }
}

}  // namespace settle
