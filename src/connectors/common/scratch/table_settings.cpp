#include "connectors/common/scratch/table_settings.h"

#include "config/setting_readers.h"

namespace settle {

TableSettings read_table(const std::string& name, const TomlTable& table) {
  return {name, read_types(table), table.choice<DateOrder>("date_order")};
}

}  // namespace settle
