#include <fmt/format.h>
#include <unistd.h>

#include "base/files.h"
#include "base/strings.h"
#include "connectors/common/threaded_transport.h"
#include "connectors/mail/mail.h"

namespace settle {
namespace {

namespace fs = std::filesystem;

class MaildirSender final : public Sender {
 public:
  MaildirSender(fs::path folder, std::string shown) : folder_(std::move(folder)), shown_(std::move(shown)) {}

  /// Only the last folder is made: a missing one above it is likelier a disk that is not mounted.
  void make() const {
    for (const char* part : {"", "tmp", "cur", "new"}) {
      if (!fs::create_directory(folder_ / part)) continue;
      fs::permissions(folder_ / part, fs::perms::owner_all);
      sync_folder(folder_ / part / "..");
    }
  }

  [[nodiscard]] std::string cannot_write(const std::system_error& failure) const {
    return fmt::format("cannot write the Maildir {}: {}", shown_, failure.code().message());
  }

  void send(Request& request, const std::atomic<bool>& /*abandoned*/) override {
    const Change& change = request.members.front();
    // A repeat has the same name, and so replaces a message that nobody has read yet.
    const std::string name =
        fmt::format("{}.{}.settle", change.set->found_at.time_since_epoch() / 1s, change.delivery_id());
    std::string content = fmt::format("Return-Path: <{}>\n{}", request.target, request.body);
    replace_all(content, "\r\n", "\n");
    try {
      if (!made_) make();
      made_ = true;
      write_durably(folder_ / "tmp" / name, folder_ / "new" / name, content);
      request.reply = {.kind = Reply::Kind::answered, .status = 250, .body = "new/" + name};
    } catch (const std::system_error& failure) {
      made_ = false;
      std::error_code ignored;
      fs::remove(folder_ / "tmp" / name, ignored);
      request.reply = {
          .kind = fs::exists(folder_ / "new" / name, ignored) ? Reply::Kind::lost : Reply::Kind::never_left,
          .body = cannot_write(failure)};
    }
  }

 private:
  fs::path folder_;
  std::string shown_;
  bool made_ = false;
};

class MaildirTransport final : public ThreadedTransport {
 public:
  explicit MaildirTransport(const Connection& connection)
      : ThreadedTransport(connection.folder),
        connection_(connection),
        path_(connection.settings_as<MailSettings>().maildir) {}

  std::string address() override {
    return mail_address(connection_, "maildir:" + Secrets(connection_.folder).resolve(path_));
  }
  void prepare() override { folder_ = connection_.folder / secrets.resolve(path_); }

  void reach() override {
    prepare();
    std::error_code ignored;
    const fs::path whole = fs::weakly_canonical(fs::absolute(folder_), ignored);
    const fs::path named = whole.has_filename() ? whole : whole.parent_path();
    if (::access((fs::exists(named, ignored) ? named / "." : named.parent_path()).c_str(), W_OK) != 0)
      throw Error(Fault::unavailable, fmt::format("cannot write the Maildir {}: {}", path_.text, system_message()));
  }

 private:
  std::unique_ptr<Sender> new_sender() override { return std::make_unique<MaildirSender>(folder_, path_.text); }

  const Connection& connection_;
  const Setting& path_;
  fs::path folder_;
};

}  // namespace

std::unique_ptr<Transport> maildir_transport(const Connection& connection) {
  return std::make_unique<MaildirTransport>(connection);
}

}  // namespace settle
