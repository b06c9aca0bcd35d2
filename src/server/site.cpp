#include "server/site.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include "base/spool.h"
#include "connectors/registry.h"

namespace settle {

Site::Site(const std::filesystem::path& folder, Log& log)
    : project(folder, connection_kinds()), authenticator(project) {
  if (project.clients().empty())
    log.write(Level::warning, {}, "settle.toml has no [clients.NAME], so only /health will answer");
  for (const Error& mistake : project.unknown_grants()) log.write(Level::warning, {}, mistake.what());
  for (const std::string& client : authenticator.weak())
    log.write(Level::warning, {},
              fmt::format("the token of '{}' is short enough to guess; make one with `openssl rand -hex 24`", client));
  for (const Definition& definition : project.definitions()) {
    if (definition.error) log.write(Level::error, definition.name, definition.error->what());
  }
}

SiteKeeper::SiteKeeper(std::filesystem::path folder, Log& log)
    : folder_(std::move(folder)), log_(log), site_(std::make_shared<Site>(folder_, log)), stamp_(stamp()) {
  if (!site_->authenticator.faults.empty()) throw Error(site_->authenticator.faults.front());
}

Digest SiteKeeper::stamp() const {
  Digest digest = 0;
  for (const std::filesystem::path& file : site_->project.files()) {
    struct stat status {};
    ::stat(file.c_str(), &status);
    digest = digest_of(bytes_of(std::array{status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec}), digest);
  }
  return digest;
}

std::shared_ptr<const Site> SiteKeeper::current() {
  if (stamp() != stamp_) reload();
  return site_;
}

void SiteKeeper::reload() {
  stamp_ = stamp();  // First, so that an edit during the reading is noticed too.
  try {
    site_ = std::make_shared<Site>(folder_, log_);
    log_.write(Level::info, {}, "read the project again");
    for (const Error& fault : site_->authenticator.faults)
      log_.write(Level::error, {}, fmt::format("a client is shut out: {}", fault.what()));
  } catch (const std::exception& error) {
    log_.write(Level::error, {}, fmt::format("going on with the project as it was: {}", error.what()));
  }
}

}  // namespace settle
