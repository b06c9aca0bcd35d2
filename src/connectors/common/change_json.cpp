#include "connectors/common/change_json.h"

#include <fmt/format.h>

#include "base/json.h"
#include "model/cell.h"
#include "text/supplied.h"

namespace settle {

ChangeJson::ChangeJson(const Reconciler& reconciler) {
  for (const Setting& column : reconciler.key) {
    key_.add(column.text);
    key_prefixes_.push_back((key_prefixes_.empty() ? "{" : ",") + json::quote(column.text) + ':');
  }
  for (const Need& need : reconciler.needs) need_names_.push_back(json::quote(need.name));
}

void ChangeJson::append(const Change& change, std::string& out) {
  out.append(R"({"id":")").append(change.delivery_id()).append(R"(","op":")").append(name_of(change.op()));
  out += R"(","key":)";
  key_.load(change.payload.record);
  for (size_t part = 0; part < key_prefixes_.size(); ++part)
    out.append(key_prefixes_[part]).append(cell::json(key_.cell(part)));
  out.append(R"(},"version":)").append(fmt::format_int(change.open.sending().number).c_str()) += R"(,"record":)";
  change.payload.record.append_json(out);
  out.append(R"(,"remote_id":)").append(cell::json(Supplied::cell(Supplied::remote_id, change, scratch_)));
  for (size_t need = 0; need < need_names_.size(); ++need) {
    out.append(need == 0 ? R"(,"needs":{)" : ",").append(need_names_[need]) += ':';
    out += cell::json(Supplied::cell(Supplied::first_need + need, change, scratch_));
  }
  out += need_names_.empty() ? "}" : "}}";
}

}  // namespace settle
