#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "base/json.h"
#include "base/strings.h"
#include "connectors/common/change_json.h"
#include "connectors/common/operations.h"
#include "connectors/common/verdicts.h"
#include "connectors/exec/exec.h"
#include "interfaces/remote.h"
#include "model/cell.h"

namespace settle {
namespace {

/// Unless `batch` says, a batch is as large as the program takes about this long for: long enough that
/// starting it costs little, and short enough that a crash repeats little and a run can stop.
constexpr Duration batch_time = 5s;
constexpr size_t first_batch = 100;

/// One line of the program's output.
struct Answer {
  std::string id;
  std::optional<Verdict> verdict;

  /// None unless it is a JSON object with an id.
  static std::optional<Answer> parse(std::string_view line) {
    static constexpr std::array<std::string_view, 5> names{"id", "ok", "remote_id", "error", "otherwise"};
    if (!trim(line).starts_with('{')) return std::nullopt;
    std::string document;
    try {
      document = json::minify(line);
    } catch (const json::Invalid&) {
      return std::nullopt;
    }
    std::vector<json::Part> members;
    json::split(document, members);
    std::array<Value, names.size()> values;
    std::array<std::string, names.size()> scratch;
    for (const auto& [name, text] : members) {
      const auto index = static_cast<size_t>(std::ranges::find(names, name) - names.begin());
      if (index < names.size()) values.at(index) = cell::value(text, scratch.at(index));
    }
    if (values[0].type != Type::text) return std::nullopt;
    return Answer{std::string(values[0].text), read_result(values[1], values[2], values[3], values[4])};
  }
};

/// Most programs say just this, in order, and the next batch waits while their lines are read.
bool is_bare_ok(std::string_view line, const Change& member) {
  using Frame = std::pair<std::string_view, std::string_view>;
  return std::ranges::any_of(
      std::array{Frame{R"({"id":")", R"(","ok":true})"}, Frame{R"({"id": ")", R"(", "ok": true})"}},
      [&](const Frame& frame) {
        return member.set != nullptr && line.starts_with(frame.first) &&
               line.substr(frame.first.size()).ends_with(frame.second) &&
               line.substr(frame.first.size(), line.size() - frame.first.size() - frame.second.size()) ==
                   member.delivery_id();
      });
}

std::string trouble_in(const Reply& reply) {
  const std::string ending = reply.headers.substr(0, reply.headers.find('\n'));
  return ending.empty() && reply.status != 0 ? fmt::format("the program exited with {}", reply.status) : ending;
}

std::string last_words_in(const Reply& reply) {
  const std::string words = reply.headers.substr(reply.headers.find('\n') + 1);
  return words.empty() ? "" : ": " + words;
}

class ExecCodec final : public Codec {
 public:
  ExecCodec(const Reconciler& reconciler, Secrets& secrets, Clock& clock)
      : reconciler_(reconciler), secrets_(secrets), clock_(clock), lines_(reconciler) {}

  void check_fields(const Shape& /*shape*/) const override {}
  void batch_name(const Change& change, std::string& name) override {
    name = sendable_ops.at(index_of(reconciler_, change.op())) == Op::remove ? "delete" : "put";
  }

  size_t compose(std::span<const Change> changes, Request& request) override {
    const Change& first = changes.front();
    const Send& send = reconciler_.send(first.op());
    size_t most = std::min({changes.size(), send.batch, send.batch_given ? send.batch : paced_batch_});
    // Ever smaller, so that a record that kills the program ends up alone.
    if (const auto& progress = first.open.progress; progress && progress->unanswered_since) {
      size_t& part = parts_[progress->attempts];
      part = std::max({part, changes.size() >> std::min(2 * progress->attempts, 20), size_t{1}});
      most = std::min(most, part);
    }
    size_t taken = 0;
    request.body.clear();
    for (; taken < most && request.body.size() < default_batch_bytes; ++taken) {
      const size_t before = request.body.size();
      try {
        lines_.append(changes[taken], request.body);
        request.body += '\n';
      } catch (const Unfit&) {
        if (taken == 0) throw;
        request.body.resize(before);
        break;
      }
    }
    request.label = request.target = "EXEC " + reconciler_.remote->name;
    request.digest = digest_of(request.body);
    return taken;
  }

 private:
  ShownRequest show(const Request& request) override {
    std::string command;
    for (const Setting& word : reconciler_.remote->settings_as<ExecSettings>().command)
      command.append(command.empty() ? "" : " ").append(word.text);
    return {"EXEC", command, {}, request.body};
  }

  void judge(Request& request) override {
    request.verdicts.clear();
    if (auto verdict = unanswered(request.reply)) return request.verdicts.push_back(std::move(*verdict));
    std::string_view nonsense;
    Answers answers = read_lines(request, nonsense);
    const Verdict silence = without_answer(request.reply, nonsense);
    for (std::optional<Verdict>& verdict : answers.verdicts) {
      if (verdict && !verdict->detail.empty()) verdict->detail = secrets_.quote(std::move(verdict->detail));
      request.verdicts.push_back(std::move(verdict).value_or(silence));
    }
    if (const std::string trouble = trouble_in(request.reply);
        !trouble.empty() && std::ranges::count(request.verdicts, silence) == 0)
      request.warning =
          "after it had answered this and the rest of its batch, " + trouble + last_words_in(request.reply);
    const auto fitting = batch_time * std::ssize(request.members) / std::max(clock_.now() - request.sent_at, 1ms);
    paced_batch_ = std::max(static_cast<size_t>(fitting), first_batch);
  }

  /// `nonsense` is set to the first line that answers for no member.
  static Answers read_lines(const Request& request, std::string_view& nonsense) {
    Answers answers(request.members.size());
    const std::vector<std::string_view> lines = split(request.reply.body, '\n');
    size_t plain = 0;
    while (plain < std::min(lines.size(), request.members.size()) && is_bare_ok(lines[plain], request.members[plain]))
      answers.add(plain++, Verdict{Outcome::acknowledged});
    std::unordered_map<std::string, size_t> members;
    for (const std::string_view line : std::span(lines).subspan(plain)) {
      auto answer = Answer::parse(line);
      for (size_t index = answer && members.empty() ? 0 : request.members.size(); index < request.members.size();
           ++index) {
        if (request.members[index].set != nullptr) members.emplace(request.members[index].delivery_id(), index);
      }
      if (const auto member = answer ? members.find(answer->id) : members.end(); member != members.end()) {
        answers.add(member->second, std::move(answer->verdict));
      } else if (nonsense.empty()) {
        nonsense = trim(line);
      }
    }
    return answers;
  }

  [[nodiscard]] Verdict without_answer(const Reply& reply, std::string_view nonsense) const {
    if (const std::string trouble = trouble_in(reply); !trouble.empty())
      return {Outcome::in_doubt, "no answer: " + trouble + last_words_in(reply)};
    return {Outcome::unconfirmed,
            nonsense.empty() ? R"(the program ended without one clear {"id", "ok"} for it)" + last_words_in(reply)
                             : fmt::format(R"(the program gave no {{"id", "ok"}} for it, but printed: {})",
                                           secrets_.quote(std::string(nonsense)))};
  }

  const Reconciler& reconciler_;
  Secrets& secrets_;
  Clock& clock_;
  ChangeJson lines_;
  size_t paced_batch_ = first_batch;
  std::map<int, size_t> parts_;  ///< The size of a batch in doubt, by its attempts.
};

}  // namespace

std::unique_ptr<Remote> exec_remote(const Reconciler& reconciler, Transport& transport, Clock& clock) {
  return std::make_unique<Remote>(std::make_unique<ExecCodec>(reconciler, transport.secrets, clock), transport);
}

}  // namespace settle
