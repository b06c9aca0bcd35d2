#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include "base/error.h"
#include "base/files.h"
#include "base/text_file.h"
#include "connectors/common/auth/token_store.h"

namespace settle {
namespace {

namespace fs = std::filesystem;

class TokenFile final : public TokenStore::Entry {
 public:
  // The lock is on a file apart, because saving replaces this one.
  TokenFile(fs::path path, Duration patience)
      : path_(std::move(path)),
        lock_(::open((fs::path(path_) += ".lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600)) {
    if (!lock_) fail("cannot lock", system_message());
    Clock& clock = system_clock();
    for (const Duration end = clock.steady() + patience; ::flock(lock_.get(), LOCK_EX | LOCK_NB) != 0;
         clock.sleep(5ms)) {
      if (clock.steady() > end) fail("cannot lock", "another run is still renewing the token");
    }
  }

  std::string read() override {
    std::error_code failure;
    return fs::exists(path_, failure) || failure ? read_text(path_, path_.filename()) : "";
  }

  void write(std::string_view content) override {
    try {
      write_durably(fs::path(path_) += ".new", path_, content);
    } catch (const std::system_error& failure) {
      fail("cannot save", failure.what());
    }
  }

 private:
  [[noreturn]] void fail(std::string_view what, std::string_view why) const {
    throw Error(Fault::unavailable, fmt::format("{} {}: {}", what, path_.filename().string(), why));
  }

  fs::path path_;
  Descriptor lock_;
};

class TokenFiles final : public TokenStore {
 public:
  explicit TokenFiles(std::function<fs::path()> ledger) : ledger_(std::move(ledger)) {}

  std::unique_ptr<Entry> lock(const std::string& name, Duration patience) override {
    return std::make_unique<TokenFile>(fs::weakly_canonical(fs::absolute(ledger_())).replace_extension(name + ".token"),
                                       patience);
  }

  std::vector<std::string> names() override {
    const fs::path ledger = fs::weakly_canonical(fs::absolute(ledger_()));
    std::vector<std::string> found;
    for (const auto& entry : fs::directory_iterator(ledger.parent_path())) {
      const fs::path& file = entry.path();
      if (file.extension() == ".token" && file.stem().stem() == ledger.stem() && file.stem().has_extension())
        found.push_back(file.stem().extension().string().substr(1));
    }
    return found;
  }

 private:
  std::function<fs::path()> ledger_;
};

}  // namespace

std::unique_ptr<TokenStore> token_files(std::function<fs::path()> ledger) {
  return std::make_unique<TokenFiles>(std::move(ledger));
}

}  // namespace settle
