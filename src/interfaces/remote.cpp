#include "interfaces/remote.h"

#include "base/json.h"
#include "model/cell.h"

namespace settle {
namespace {

/// Begins a remote id that is a string only so that it can hold the mark of a secret.
constexpr std::string_view was_unquoted = "[unquoted]";

}  // namespace

ShownRequest Remote::show(const Request& request) {
  ShownRequest shown = codec_->show(request);
  for (std::string& text : shown.headers) transport_.secrets.redact(text);
  for (std::string* text : {&shown.url, &shown.body}) transport_.secrets.redact(*text);
  return shown;
}

void Remote::judge(Request& request) {
  Reply& reply = request.reply;
  transport_.secrets.reveal(reply.headers);
  transport_.secrets.reveal(reply.body);
  codec_->judge(request);
  for (std::string* text : {&reply.headers, &reply.body, &request.warning}) transport_.secrets.redact(*text);
  for (Verdict& verdict : request.verdicts) {
    transport_.secrets.redact(verdict.detail);
    transport_.secrets.redact(verdict.remote_id);
    if (Secrets::has_mark(verdict.remote_id) && !verdict.remote_id.starts_with('"'))
      verdict.remote_id = json::quote(std::string(was_unquoted) + verdict.remote_id);
  }
}

void Remote::reveal(std::string& remote_id) const {
  if (!Secrets::has_mark(remote_id)) return;
  if (std::string_view(remote_id).substr(1).starts_with(was_unquoted))
    remote_id = cell::plain(remote_id).substr(was_unquoted.size());
  transport_.secrets.reveal(remote_id);
}

void Remote::prepare(const Shape* shape) {
  transport_.prepare();
  if (transport_.is_real()) codec_->read_secrets();
  if (shape != nullptr && inspector() != nullptr) inspector()->check_fit(*shape);
}

void Remote::wait(Duration limit, std::vector<Request*>& finished) {
  const size_t before = finished.size();
  transport_.wait(limit, finished);
  for (Request* request : std::span(finished).subspan(before)) judge(*request);
}

}  // namespace settle
