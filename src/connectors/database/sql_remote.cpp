#include "connectors/database/sql_remote.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/json.h"
#include "base/json_object.h"
#include "base/strings.h"
#include "connectors/common/threaded_transport.h"
#include "connectors/database/batch_writer.h"
#include "connectors/database/database_server.h"
#include "interfaces/remote.h"
#include "model/cell.h"

namespace settle {
namespace {

/// Its senders give the verdicts too, since those decide what is committed.
class SqlTransport final : public ThreadedTransport, private Inspector, private Undoer {
 public:
  SqlTransport(const Reconciler& reconciler, std::filesystem::path stand_in)
      : ThreadedTransport(reconciler.remote->folder),
        reconciler_(reconciler),
        connection_(*reconciler.remote),
        file_(std::move(stand_in)) {}
  ~SqlTransport() override { close(); }

  std::string address() override {
    prepare();
    return secret_digest(address_);
  }

  void prepare() override {
    if (!file_.empty() || server_) return;
    if (const auto* sqlite = std::any_cast<SqliteSettings>(&connection_.settings)) {
      const std::string path = secrets.resolve(sqlite->path);
      file_ = connection_.folder / path;
      address_ = "sqlite:" + path;
    } else {
      address_ = server_.emplace(connection_, secrets).address();
    }
  }

  void reach() override {
    try {
      prepare();
      connect(connection_.timeout);
    } catch (const sql::Failure& failure) {
      throw Error(Fault::unavailable, secrets.quote(cannot_write(failure.what())));
    }
  }

  [[nodiscard]] bool is_local() const { return !server_; }

  std::unique_ptr<Target> connect(Duration timeout, std::function<bool()> stop = {}) const {
    return connect_for(reconciler_, timeout, std::move(stop));
  }

  std::unique_ptr<Target> connect_for(const Reconciler& writer, Duration timeout,
                                      std::function<bool()> stop = {}) const {
    return server_ ? server_target(writer, server_->connect(timeout, std::move(stop)))
                   : sqlite_target(writer, file_, timeout);
  }

  Inspector* inspector() override { return this; }
  Undoer* undoer() override { return this; }

  void check_fit(const Shape& shape) override {
    try {
      reader_ = connect(std::min<Duration>(reconciler_.remote->timeout, is_local() ? 200ms : 5s));
      reader_->check(shape);
    } catch (const sql::Failure&) {  // A database that is away matters only if there is something to send.
      reader_.reset();
    }
  }

  std::string look_at(const Record& record) override {
    if (!reader_ || reconciler_.send_as<SqlSend>(Op::update).table.empty()) return {};
    try {
      // A transaction settles how a server spells times; on SQLite it would take a lock.
      if (!is_local()) reader_->begin();
      const Target::Rows rows = reader_->read(
          std::array{Change{.open = {.latest = {.op = Op::update}}, .payload = {.record = record}}}, false);
      if (!is_local()) reader_->execute("ROLLBACK");
      if (rows.cells.front().empty()) return {};
      JsonObject present;
      for (const std::string& name : record.shape().names()) {
        if (rows.shape->find(name)) present.raw(name, cell::json(Record(*rows.shape, rows.cells.front()).cell(name)));
      }
      return json::minify(present.str());
    } catch (const std::runtime_error&) {  // A plan does not depend on the remote.
      reader_.reset();
      return {};
    }
  }

  void save_with(const Save& save) override { save_ = save; }

  std::vector<Restoration> restore(const SavedRows& saved, std::span<const Payload> written, bool apply) override {
    const Reconciler restorer = restorer_of(reconciler_, saved.table);
    try {
      prepare();
      return restore_rows(*connect_for(restorer, reconciler_.remote->timeout), saved, written, apply);
    } catch (const Error&) {
      throw;
    } catch (const std::runtime_error& failure) {
      throw Error(Fault::unavailable, fmt::format("cannot undo in {}: {}", saved.table, secrets.quote(failure.what())));
    }
  }

 private:
  class Writer final : public Sender {
   public:
    explicit Writer(const SqlTransport& transport) : transport_(transport), batch_writer_(transport.reconciler_) {}

    void send(Request& request, const std::atomic<bool>& abandoned) override {
      const bool reused = target_ != nullptr;
      try {
        if (!reused)
          target_ = transport_.connect(transport_.connection_.timeout, [&abandoned] { return abandoned.load(); });
        // Closing it rolls back, whatever state it is in.
        if (!batch_writer_.run(*target_, request, transport_.save_)) target_.reset();
      } catch (const sql::Failure& failure) {
        request.reply = {.kind = Reply::Kind::never_left, .body = failure.what()};
      }
      if (request.reply.kind != Reply::Kind::never_left) return;
      request.verdicts = {{Outcome::pause, request.reply.body = transport_.cannot_write(request.reply.body)}};
      if (reused && !transport_.is_local() && request.again == Request::Again::no)
        request.again = Request::Again::wanted;
    }

   private:
    const SqlTransport& transport_;
    BatchWriter batch_writer_;
    std::unique_ptr<Target> target_;
  };

  std::unique_ptr<Sender> new_sender() override { return std::make_unique<Writer>(*this); }

  [[nodiscard]] std::string cannot_write(const std::string& why) const {
    const auto* sqlite = std::any_cast<SqliteSettings>(&connection_.settings);
    return sqlite != nullptr ? fmt::format("cannot write {}: {}", sqlite->path.text, why) : why;
  }

  const Reconciler& reconciler_;
  const Connection& connection_;
  std::filesystem::path file_;
  std::optional<DatabaseServer> server_;
  std::string address_;
  Save save_;
  std::unique_ptr<Target> reader_;  ///< The connection through which a plan looks at the table.
};

class SqlCodec final : public Codec {
 public:
  explicit SqlCodec(const Reconciler& reconciler) : reconciler_(reconciler), rules_(reconciler) {}

  void check_fields(const Shape& shape) const override { rules_.check_fields(shape); }
  void batch_name(const Change& change, std::string& name) override {
    name = change.op() == Op::remove ? "delete" : "put";
  }

  size_t compose(std::span<const Change> changes, Request& request) override {
    const Op op = changes.front().op();
    const SqlSend& send = reconciler_.send_as<SqlSend>(op);
    const std::string_view verb = op == Op::remove ? "DELETE" : (send.insert ? "UPSERT" : "UPDATE");
    request.target =
        send.table.empty() ? "SQL " + excerpt(send.statement.text, 2000) : fmt::format("{} {}", verb, send.table.text);
    request.label = request.target;
    request.digest = digest_of(request.target);
    size_t taken = 0;
    for (size_t bytes = 0; taken < std::min(changes.size(), send.batch) && bytes < default_batch_bytes; ++taken)
      bytes += changes[taken].payload.record.cells().size();
    return taken;
  }

 private:
  ShownRequest show(const Request& request) override {
    const size_t space = request.target.find(' ');
    ShownRequest shown{request.target.substr(0, space), request.target.substr(space + 1)};
    for (const Change& member : request.members)
      shown.body.append(shown.body.empty() ? "" : "\n").append(member.payload.record.json());
    return shown;
  }

  /// What a rule refused was rolled back, so no stored reply can turn into an acknowledgement.
  void judge(Request& request) override {
    if (request.verdicts.empty() || request.reply.kind == Reply::Kind::lost)
      request.verdicts = {{Outcome::in_doubt, request.reply.body}};
  }

  const Reconciler& reconciler_;
  BatchWriter rules_;
};

}  // namespace

std::unique_ptr<Remote> sql_remote(const Reconciler& reconciler, const std::filesystem::path& stand_in) {
  auto codec = std::make_unique<SqlCodec>(reconciler);
  return std::make_unique<Remote>(std::move(codec), std::make_unique<SqlTransport>(reconciler, stand_in));
}

}  // namespace settle
