#include <fmt/format.h>

#include "answers/answering.h"
#include "base/decimal.h"
#include "base/json.h"
#include "base/strings.h"
#include "base/text_file.h"
#include "cli/commands.h"
#include "cli/json_output.h"
#include "cli/session.h"
#include "connectors/common/table_files/table_files_source.h"
#include "connectors/connector.h"
#include "model/cell.h"

namespace settle {
namespace {

constexpr size_t most_notes = 20;

/// A row has the columns of the key, or `delivery_id`, beside what an answer to the server has.
class AnswerTable {
 public:
  AnswerTable(const Reconciler& reconciler, const std::string& file)
      : reconciler_(reconciler), key_(reconciler.key_columns()) {
    QuerySpec spec{.sql = {"SELECT * FROM acks"}, .names = key_.names()};
    spec.names.insert(spec.names.end(), own_.names().begin(), own_.names().end());
    FileTable table{{"acks"}, {file}};
    const std::vector<std::string> columns = table_files_source(file, {}, {table})->open(spec)->facts.columns;
    for (const std::string& column : columns) {
      // Among them could be the one that says "rejected".
      if (!key_.find(column) && !own_.find(column))
        throw Error({file}, fmt::format("an answer has no column '{}'", column), suggest(column, spec.names));
      // Or the key 1.10 would pass for 1.1.
      table.types.emplace_back(Setting{column}, ColumnType::text);
    }
    const Shape given(columns);
    for (const std::string& column : key_.names()) {
      if (!given.find(column) && !given.find("delivery_id") && (key_.find("id") || !given.find("id")))
        throw Error({file}, fmt::format("it has no column '{}', which is in the key, and no delivery_id", column));
    }
    const auto source = table_files_source(file, {}, {table});
    const auto query = source->open(spec);
    const RowStream rows = query->all();
    RowBatch batch;
    for (bool more = true; more;) {
      more = rows(batch);
      for (size_t row = 0; row < batch.size(); ++row) add(columns, batch[row]);
    }
  }

  std::vector<Answer> answers;

 private:
  void add(const std::vector<std::string>& columns, std::span<const Value> row) {
    JsonObject answer;
    JsonObject key;
    for (size_t column = 0; column < columns.size(); ++column) {
      const std::string name = lower(columns[column]);
      std::string cell;
      const char* fault = cell::append(cell, row[column]);
      if (fault != nullptr) return answers.push_back({.problem = fmt::format("{} {}", name, fault)});
      if (name == "remote_id" && parse_number<int64_t>(row[column].text) && is_decimal(row[column].text))
        cell = row[column].text;
      if (key_.find(name)) {
        key.raw(name, cell::json(cell));
      } else {
        answer.raw(name == "delivery_id" ? "id" : name, cell::json(cell));
      }
    }
    if (key.str() != "{}") answer.object("key", key);
    answers.push_back(read_answer(json::minify(answer.str()), reconciler_));
  }

  const Reconciler& reconciler_;
  Shape key_;
  Shape own_{{"delivery_id", "id", "version", "ok", "error", "progress", "remote_id"}};
};

std::vector<Answer> answers_in(const std::string& file, const Reconciler& reconciler) {
  try {
    return lower(file).ends_with(".json") ? read_answers(read_text(file, file), reconciler)
                                          : AnswerTable(reconciler, file).answers;
  } catch (const json::Invalid& invalid) {
    throw Error({file}, trim(invalid.what()));
  } catch (const Error& error) {  // No later try will do better.
    throw Error(Fault::usage, error.what());
  }
}

}  // namespace

int ack_from_file(const Session& session, const Arguments& arguments, const std::string& who, Console& console) {
  const Reconciler& reconciler = session.project.reconciler(arguments.name());
  const std::string file = arguments.text("file");
  std::vector<Answer> answers = answers_in(file, reconciler);
  connector_of(*reconciler.remote).hide_secrets(*reconciler.remote, words_in(answers));
  Digest digest = 0;
  for (const Answer& answer : answers)
    digest = digest_of(answer.id + answer.key + answer.verdict.detail + answer.verdict.remote_id, digest);
  std::vector<AnswerResult> results;
  session.ledger->write([&](Write& write) {
    results = take_answers(write, reconciler,
                           {.name = fmt::format("{}, from {}", who, excerpt(file)),
                            .is_person = true,
                            .mark = fmt::format("{:.12}", secret_digest(std::to_string(digest)))},
                           answers, session.env.clock.now());
  });
  std::vector<JsonObject> listed;
  size_t others = 0;
  for (size_t index = 0; index < results.size(); ++index) {
    const Answer& answer = answers[index];
    listed.emplace_back().text("result", name_of(results[index])).text_or_null("error", answer.problem);
    if (results[index] <= AnswerResult::repeat || ++others > most_notes) continue;
    console.write(Level::warning, reconciler.name,
                  fmt::format("answer {} is {}: {}{}", index + 1, name_of(results[index]),
                              answer.key.empty() ? excerpt(answer.id) : show_key(answer.key),
                              answer.problem.empty() ? "" : " " + answer.problem));
  }
  if (others > most_notes)
    console.write(Level::warning, reconciler.name, fmt::format("and {} more, which --json shows", others - most_notes));
  const auto affected = std::ranges::count(results, AnswerResult::applied);
  JsonObject object;
  object.text("name", reconciler.name).number("rows_requested", std::ssize(results)).number("rows_affected", affected);
  console.print(arguments.has("json") ? object.objects("results", listed).line()
                                      : fmt::format("{}: ack: rows_requested={} rows_affected={}\n",
                                                    excerpt(reconciler.name), results.size(), affected));
  return exit_code(others > 0 || results.empty() ? Health::needs_person : Health::in_step);
}

}  // namespace settle
