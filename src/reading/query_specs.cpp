#include "reading/query_specs.h"

namespace settle {

QuerySpec spec_of(const Reconciler& reconciler) {
  QuerySpec spec{reconciler.desired,       "`desired`",      reconciler.name + ".desired",
                 reconciler.key_columns(), reconciler.types, reconciler.key_columns()};
  spec.watermark = reconciler.watermark.text;
  spec.overlap = reconciler.overlap;
  for (const Setting* column : {&reconciler.watermark, &reconciler.deleted}) {
    if (!column->empty()) spec.names.push_back(column->text);
  }
  for (const auto& [column, type] : reconciler.types) spec.names.push_back(column.text);
  for (const Need& need : reconciler.needs) {
    for (const Setting& column : need.key) spec.keys.push_back(spec.names.emplace_back(column.text));
  }
  return spec;
}

QuerySpec actual_spec_of(const Reconciler& reconciler) {
  QuerySpec spec{reconciler.actual.value().query, "`query`",        reconciler.name + ".actual",
                 reconciler.key_columns(),        reconciler.types, reconciler.key_columns()};
  spec.names.emplace_back("remote_id");
  return spec;
}

QuerySpec spec_of(const Lookup& lookup) {
  QuerySpec spec{lookup.query, "`query`", lookup.name + ".lookup"};
  for (const auto* columns : {&lookup.match, &lookup.unique}) {
    for (const Setting& column : *columns) spec.names.push_back(column.text);
  }
  return spec;
}

}  // namespace settle
