#include <algorithm>
#include <random>

#include "base/prefetch.h"
#include "base/secrets.h"
#include "base/sorter.h"
#include "base/strings.h"
#include "model/lifecycle/lifecycle.h"
#include "support/scratch.h"

namespace settle::test {
namespace {

TEST_CASE("the sorter agrees with a stable sort, in memory and on disk") {
  std::mt19937_64 random(2);
  for (const size_t count : {0U, 1U, 500U, 60'000U}) {
    std::vector<std::pair<std::string, std::string>> pairs;
    Sorter sorter(64 << 10);
    while (pairs.size() < count) {
      std::string key = random() % 2 == 0 ? "a long common beginning " : "";
      for (size_t more = random() % 12; more > 0; --more) key += std::string_view("\0a\xff", 3)[random() % 3];
      sorter.add(key, pairs.emplace_back(key, std::to_string(pairs.size())).second);
    }
    std::ranges::stable_sort(pairs, {}, &decltype(pairs)::value_type::first);
    decltype(pairs) sorted;
    for (std::string_view key, value; sorter.next(key, value);) sorted.emplace_back(key, value);
    CHECK((sorted == pairs));
  }
}

TEST_CASE("a spool gives back any piece, in any order") {
  std::mt19937_64 random(3);
  Spool spool;
  std::vector<std::pair<size_t, std::string>> pieces;
  while (spool.size() < (5U << 20U)) {
    spool.append(
        pieces.emplace_back(spool.size(), std::string(random() % 300'000, static_cast<char>(random()))).second);
  }
  std::ranges::shuffle(pieces, random);
  Spool::Reader reader(spool);
  for (const auto& [offset, piece] : pieces) REQUIRE((reader.at(offset, piece.size()) == piece));
}

TEST_CASE("a prefetch gives every batch in order, and then what the producer threw") {
  int made = 0;
  Prefetch<int> numbers([&](int& number) { return (number = made++) < 999; });
  int taken = 0;
  while (const int* number = numbers.next()) REQUIRE(*number == taken++);
  CHECK(taken == 1000);

  Prefetch<int> failing(
      [calls = 0](int& /*number*/) mutable { return ++calls < 50 ? true : throw std::runtime_error("broke"); });
  CHECK(thrown_by([&] {
          while (failing.next() != nullptr) continue;
        }) == "broke");
}

TEST_CASE("durations") {
  CHECK(parse_duration("500ms") == 500ms);
  CHECK(parse_duration(" 1.5 H") == 90min);
  CHECK(parse_duration("7d") == 168h);
  for (const char* wrong : {"", "10", "-1s", "1w", "s", "1e99d", "99999999999d"}) CHECK_FALSE(parse_duration(wrong));
}

TEST_CASE("backoff grows fourfold up to an hour, with at most a quarter of jitter") {
  for (int64_t seed = 0; seed < 50; ++seed) {
    for (const auto& [attempts, full] : {std::pair<int, Duration>{1, 1s}, {3, 16s}, {7, 1h}, {1000, 1h}}) {
      REQUIRE(backoff(1s, attempts, seed) <= full);
      REQUIRE(backoff(1s, attempts, seed) >= full * 3 / 4);
    }
  }
  CHECK(backoff(0s, 5, 1) == 0s);
}

TEST_CASE("an excerpt is one short line of valid text") {
  CHECK(excerpt("a\r\n\x1b[31mb\xff") == "a [31mb\uFFFD");
  CHECK(excerpt("ééé", 3) == "éé…");
}

TEST_CASE("a secret is hidden however a reply spells it") {
  const Scratch home;
  home.write("token", "abc/def\"ghi+\r\n");
  Secrets secrets(home.path());
  CHECK(secrets.resolve({"x ${file:token} y"}) == "x abc/def\"ghi+ y");
  std::string reply = R"(abc/def"ghi+ abc\/def\"ghi+ abc%2Fdef%22ghi%2B)";
  const std::string original = reply;
  secrets.redact(reply);
  CHECK(reply.find("ghi") == std::string::npos);
  secrets.reveal(reply);
  CHECK(reply == original);
  CHECK(thrown_by([&] {
          secrets.resolve({"${SETTLE_NOT_SET}", {"settle.toml", 4}});
        }) == Has{"settle.toml:4: the environment variable SETTLE_NOT_SET"});
}

}  // namespace
}  // namespace settle::test
