#include "support/disk.h"

#include <sqlite3.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace settle::test {
namespace {

/// How to take back one write or truncation.
struct Undo {
  int64_t offset = 0;
  std::string old_bytes;
  int64_t written = 0;
  int64_t old_size = 0;
};

struct State {
  sqlite3_vfs* real = nullptr;
  sqlite3_vfs vfs{};
  std::map<const sqlite3_io_methods*, sqlite3_io_methods> methods;
  std::map<sqlite3_file*, std::pair<std::string, const sqlite3_io_methods*>> open;
  std::map<std::string, std::vector<Undo>> unsynced;
  Disk::Trouble trouble = Disk::Trouble::one_error;
  int64_t steps_left = 0;
  bool struck = false;

  [[nodiscard]] bool is(Disk::Trouble kind) const { return struck && trouble == kind; }
};

State state;

const sqlite3_io_methods& real(sqlite3_file* file) { return *state.open.at(file).second; }

bool step_fails() {
  const bool now = --state.steps_left == 0;
  state.struck |= now;
  return state.is(Disk::Trouble::power_loss) || (now && state.trouble == Disk::Trouble::one_error);
}

int64_t size_of(sqlite3_file* file) {
  sqlite3_int64 size = 0;
  real(file).xFileSize(file, &size);
  return size;
}

void remember(sqlite3_file* file, int64_t offset, int64_t length) {
  Undo undo{.offset = offset, .written = length, .old_size = size_of(file)};
  undo.old_bytes.resize(static_cast<size_t>(std::clamp<int64_t>(undo.old_size - offset, 0, length)));
  if (!undo.old_bytes.empty())
    real(file).xRead(file, undo.old_bytes.data(), static_cast<int>(undo.old_bytes.size()), offset);
  state.unsynced[state.open.at(file).first].push_back(std::move(undo));
}

int write(sqlite3_file* file, const void* bytes, int length, sqlite3_int64 offset) {
  if (step_fails()) return SQLITE_IOERR_WRITE;
  if (state.is(Disk::Trouble::full) && offset + length > size_of(file)) return SQLITE_FULL;
  remember(file, offset, length);
  return real(file).xWrite(file, bytes, length, offset);
}

int truncate(sqlite3_file* file, sqlite3_int64 size) {
  if (step_fails()) return SQLITE_IOERR_TRUNCATE;
  remember(file, size, std::max<int64_t>(size_of(file) - size, 0));
  return real(file).xTruncate(file, size);
}

int sync(sqlite3_file* file, int /*flags*/) {
  if (step_fails()) return SQLITE_IOERR_FSYNC;
  state.unsynced.erase(state.open.at(file).first);
  return SQLITE_OK;
}

int open(sqlite3_vfs* /*vfs*/, const char* name, sqlite3_file* file, int flags, int* granted) {
  const int result = state.real->xOpen(state.real, name, file, flags, granted);
  if (result != SQLITE_OK || name == nullptr || std::string_view(name).find("ledger.db") == std::string_view::npos)
    return result;
  state.open[file] = {name, file->pMethods};
  sqlite3_io_methods& ours = state.methods.try_emplace(file->pMethods, *file->pMethods).first->second;
  ours.xWrite = write;
  ours.xTruncate = truncate;
  ours.xSync = sync;
  file->pMethods = &ours;
  return result;
}

int remove(sqlite3_vfs* /*vfs*/, const char* name, int /*sync_folder*/) {
  if (state.is(Disk::Trouble::power_loss) && std::string_view(name).find("ledger.db") != std::string_view::npos)
    return SQLITE_IOERR_DELETE;
  state.unsynced.erase(name);
  return state.real->xDelete(state.real, name, 0);
}

}  // namespace

Disk::Disk() {
  state = {.real = sqlite3_vfs_find(nullptr)};
  state.vfs = *state.real;
  state.vfs.zName = "test-disk";
  state.vfs.xOpen = open;
  state.vfs.xDelete = remove;
  sqlite3_vfs_register(&state.vfs, 1);
}

Disk::~Disk() {
  sqlite3_vfs_unregister(&state.vfs);
  sqlite3_vfs_register(state.real, 1);
}

void Disk::arrange(Trouble trouble, int64_t step) {
  state.trouble = trouble;
  state.steps_left = step;
  state.struck = false;
}

bool Disk::struck() const { return state.struck; }

bool Disk::log_is_synced() const {
  return std::ranges::none_of(state.unsynced, [](const auto& file) { return file.first.ends_with("-wal"); });
}

void Disk::restart(std::mt19937_64* luck) {
  const bool lost = state.is(Trouble::power_loss);
  arrange(Trouble::one_error, 0);
  if (!lost) return;
  for (const auto& [path, undos] : std::exchange(state.unsynced, {})) {
    std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
    for (size_t left = undos.size(); left > 0; --left) {
      Undo undo = undos[left - 1];
      if (luck != nullptr && (*luck)() % 8 != 0) continue;
      undo.old_bytes.resize(static_cast<size_t>(undo.written));
      file.seekp(undo.offset).write(undo.old_bytes.data(), undo.written);
    }
    file.close();
    if (luck == nullptr) std::filesystem::resize_file(path, static_cast<uintmax_t>(undos.front().old_size));
    std::filesystem::remove(path.substr(0, path.rfind("ledger.db")) + "ledger.db-shm");
  }
}

}  // namespace settle::test
