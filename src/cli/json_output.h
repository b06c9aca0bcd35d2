#pragma once

#include "base/json_object.h"
#include "run/run.h"

namespace settle {

JsonObject to_json(const Counts& counts, JsonObject object = {});
/// Adds `open` and `causes`.
JsonObject to_json(const Status& status, JsonObject object);
JsonObject to_json(const Report& report);
/// The key's columns with their values in `record`.
JsonObject key_json(const Reconciler& reconciler, const Record& record);

}  // namespace settle
