#include "support/world_settings.h"

#include <fmt/format.h>

namespace settle::test {
namespace {

/// A value of 'poison' makes the read fail part way.
constexpr std::string_view desired_state = R"toml(
source = "shop"
key = "id"
mode = "{mode}"
deleted = "gone"
desired = "SELECT id, iif(value = 'poison', json('!'), value) AS value, gone {columns} FROM {name} WHERE {filter}"
{watermark}
{more}
[[fields]]
name = "value"
check = ":value IS NOT NULL"
[retry]
attempts = {attempts}
linger = "{linger}"
stuck_after = "365d"
[guard]
min_records = 4
)toml";

constexpr std::string_view pushing = R"toml(
[send]
to = "remote"
request = "POST {prefix}/{name}"
batch = {batch}
atomic = {atomic}
in_doubt = "{in_doubt}"
ack_within = "1m"
{item_or_body} = '{put}'
{rule}
otherwise = "iif(@status = 202, 'accepted', NULL)"
[delete]
request = "POST {prefix}/{name}/delete"
{item_or_body} = '{remove}'
)toml";

constexpr std::string_view pulling = R"toml(
[send]
to = "remote"
body = '[{{{{@items}}}}]'
item = '{put}'
[delete]
item = '{remove}'
)toml";

constexpr std::string_view probing = R"toml(
[probe]
request = "GET /{name}/{{{{id}}}}"
ack = "@status = 200 AND {same}"
absent = "@status = 404 OR (@status = 200 AND NOT ({same}))"
remote_id = "@json ->> 'remote_id'"
)toml";

/// The template of a `SentRecord`.
std::string record_template(const WorldSettings& settings, const std::string& name, bool with_parent) {
  return R"({"id":{{@id}},"table":")" + name +
         R"(","key":{{id}},"op":{{@op}},"version":{{@version}},"value":{{value}},)" +
         (with_parent ? R"("item":{{item}},"parent":{{@needs.item}},)" : "") + R"("note":")" + settings.template_note +
         R"("})";
}

std::string rule_of(const WorldSettings& settings) {
  if (settings.flat_rule)
    return fmt::format(R"(batch_ack = "@status = 200 AND @json ->> '{}'")", settings.rule_has_typo ? "dome" : "done");
  return fmt::format(
      R"toml(results = "SELECT value ->> 'id' AS delivery_id, value ->> '{}' AS ok, value ->> 'remote_id' AS remote_id FROM json_each(@json, '$.results')")toml",
      settings.rule_has_typo ? "okay" : "ok");
}

std::string definition_of(const WorldSettings& settings, const std::string& name) {
  using fmt::arg;
  const bool is_child = name == "parts";
  const std::string columns = (settings.watermark ? ", updated_at" : "") + (is_child ? ", item" : settings.extra);
  std::string text =
      fmt::format(fmt::runtime(desired_state), arg("name", name), arg("mode", settings.mode), arg("columns", columns),
                  arg("filter", is_child ? "1" : settings.filter),
                  arg("watermark", settings.watermark ? "watermark = 'updated_at'" : ""), arg("more", settings.more),
                  arg("attempts", settings.attempts), arg("linger", settings.lingers ? "10s" : "0s"));
  text += fmt::format(fmt::runtime(settings.pulled ? pulling : pushing), arg("name", name),
                      arg("prefix", settings.path_prefix), arg("batch", settings.batch), arg("atomic", settings.atomic),
                      arg("in_doubt", settings.in_doubt), arg("item_or_body", settings.batch > 1 ? "item" : "body"),
                      arg("put", record_template(settings, name, is_child)),
                      arg("remove", record_template(settings, name, false)), arg("rule", rule_of(settings)));
  if (settings.probe && !settings.pulled) {
    const std::string same = "same(@json ->> 'value', :value)";
    text += fmt::format(
        fmt::runtime(probing), arg("name", name),
        arg("same",
            is_child ? same + " AND same(@json ->> 'item', :item) AND same(@json ->> 'parent', @needs.item)" : same));
  }
  if (is_child) text += "[needs.item]\nreconciler = 'items'\nkey = ['item']\n";
  return text;
}

}  // namespace

std::string WorldSettings::summary() const {
  std::string text = pulled ? fmt::format("{}, pulled", mode)
                            : fmt::format("{}, in_doubt {}, batch {}, concurrency {}, attempts {}, {}", mode, in_doubt,
                                          batch, concurrency, attempts, flat_rule ? "batch_ack" : "results");
  const auto add = [&](bool applies, const std::string& words) { text += applies ? ", " + words : ""; };
  add(rule_has_typo, "with a typo");
  add(!path_prefix.empty(), "under " + path_prefix);
  add(atomic, "atomic");
  add(probe && !pulled, "a probe");
  add(lingers, "lingers");
  add(watermark, "a watermark");
  add(children, "children");
  add(true, "keep_history " + keep_history);
  add(filter != "1", "where " + filter);
  add(!extra.empty(), "an extra column");
  add(!template_note.empty(), "note " + template_note);
  add(!more.empty(), more);
  return text;
}

void WorldSettings::write(const Scratch& home, int address) const {
  const std::string remote = pulled ? "pull = true, lease = '1m'"
                                    : fmt::format("http = 'http://model-{}', concurrency = {}", address, concurrency);
  home.write("settle.toml",
             fmt::format("keep_history = '{}'\nconnections.shop.sqlite = 'shop.db'\nconnections.remote = {{ {} }}",
                         keep_history, remote));
  for (const std::string& name : reconcilers()) home.write("reconcilers/" + name + ".toml", definition_of(*this, name));
}

}  // namespace settle::test
