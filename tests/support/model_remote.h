#pragma once

#include <functional>
#include <map>
#include <random>
#include <set>

#include "interfaces/transport.h"

namespace settle::test {

/// A remote that keeps one value for each key, remembers all that it did and said, and misbehaves at
/// random. It applies whatever it is sent, however often, and notes each broken promise that it can see.
///
/// A record is {"id": @id, "op": @op, "version": @version, "key": …, "value": …}, alone or in an array,
/// and the reply has a row {"id", "ok"} for each. GET /KEY gives {"value"} or 404.
class ModelRemote final : public Transport {
 public:
  ModelRemote(VirtualClock& clock, std::mt19937_64& random) : Transport({}), clock_(clock), random_(random) {}

  std::string address() override { return "model"; }
  void prepare() override {}
  void reach() override {}
  void start(Request& request) override;
  void wait(Duration limit, std::vector<Request*>& finished) override;
  void abandon() noexcept override { in_flight_.clear(); }

  int fault_percent = 0;
  bool atomic = false;  ///< It applies nothing of a batch that it refuses.
  std::function<void(const Request&)> on_start = [](const Request&) {};

  std::map<std::string, std::string> values;
  std::map<std::string, int> applications;  ///< By `@id`.
  std::map<std::string, int> creations;     ///< How often each key was written.
  std::set<std::string> confirmed;          ///< Each `@id` for which it gave grounds to be marked sent.
  int64_t requests = 0;
  std::vector<std::string> broken;

 private:
  struct Item {
    std::string id;
    std::string op;
    int64_t version = 0;
    std::string key;
    std::string value;
  };

  bool chance(int percent) { return static_cast<int>(random_() % 100) < percent; }
  void check(const Request& request, const std::vector<Item>& items);
  void apply(const Item& item);
  Reply answer_probe(const Request& request);
  Reply answer(const std::vector<Item>& items);
  Reply misbehave(const std::vector<Item>& items, bool& leaves_doubt);

  VirtualClock& clock_;
  std::mt19937_64& random_;
  std::multimap<Duration, Request*> in_flight_;
  std::map<std::string, std::string> bodies_;  ///< By idempotency key.
  std::map<std::string, std::pair<std::string, std::string>>
      doubted_;                            ///< By `@id`: the last body and key, if left in doubt.
  std::map<std::string, int64_t> newest_;  ///< Version, by key.
};

}  // namespace settle::test
