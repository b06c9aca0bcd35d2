#include "base/time.h"

#include <fmt/format.h>

#include <array>
#include <thread>

#include "base/strings.h"

namespace settle {
namespace {

namespace chrono = std::chrono;

class SystemClock final : public Clock {
 public:
  Time now() override { return chrono::floor<Duration>(chrono::system_clock::now()); }
  Duration steady() override { return chrono::floor<Duration>(chrono::steady_clock::now().time_since_epoch()); }
  void sleep(Duration span) override { std::this_thread::sleep_for(span); }
};

constexpr std::array<std::pair<std::string_view, Duration>, 5> units{
    {{"d", 24h}, {"h", 1h}, {"m", 1min}, {"s", 1s}, {"ms", 1ms}}};

/// Consumes text from the front. Every scanned row's watermark passes through here.
struct Scanner {
  std::string_view rest;
  bool failed = false;

  bool take(char letter) {
    if (!rest.starts_with(letter)) return false;
    rest.remove_prefix(1);
    return true;
  }
  void expect(char letter) { failed |= !take(letter); }
  [[nodiscard]] bool at_digit() const { return !rest.empty() && is_digit(rest.front()); }
  int digits(int count, int most) {
    int number = 0;
    for (; count > 0 && at_digit(); --count, rest.remove_prefix(1)) number = number * 10 + (rest.front() - '0');
    failed |= count > 0 || number > most;
    return number;
  }
};

void scan_time_of_day(Scanner& in, Timestamp& stamp) {
  stamp.precision = Timestamp::Precision::minute;
  stamp.local += chrono::hours(in.digits(2, 23));
  in.expect(':');
  stamp.local += chrono::minutes(in.digits(2, 59));
  if (!in.take(':')) return;
  stamp.precision = Timestamp::Precision::second;
  stamp.local += chrono::seconds(in.digits(2, 60));
  if (!in.take('.')) return;
  in.failed |= !in.at_digit();
  for (int scale = 100'000; in.at_digit(); scale /= 10) stamp.local += chrono::microseconds(in.digits(1, 9) * scale);
}

void scan_offset(Scanner& in, Timestamp& stamp) {
  in.take(' ');
  const bool behind = in.take('-');
  if (behind || in.take('+')) {
    chrono::minutes offset = chrono::hours(in.digits(2, 23));
    if (in.take(':') || in.at_digit()) offset += chrono::minutes(in.digits(2, 59));
    stamp.offset = behind ? -offset : offset;
  } else if (in.take('Z') || in.take('z')) {
    stamp.offset = 0min;
  }
}

}  // namespace

Clock& system_clock() {
  static SystemClock clock;
  return clock;
}

std::optional<Duration> parse_duration(std::string_view text) {
  const std::string spelled = lower(trim(text));
  const size_t digits = std::min(spelled.find_first_not_of("0123456789."), spelled.size());
  const auto number = parse_number<double>(std::string_view(spelled).substr(0, digits));
  constexpr Duration longest = 24h * 365 * 100;
  for (const auto& [name, unit] : units) {
    if (number && trim(std::string_view(spelled).substr(digits)) == name && *number * unit <= longest) {
      return chrono::round<Duration>(*number * unit);
    }
  }
  return std::nullopt;
}

std::string format_duration(Duration span) {
  for (const auto& [name, unit] : units) {
    if (span >= 2 * unit || span == unit) return fmt::format("{}{}", span / unit, name);
  }
  return "0s";
}

std::string format_time(Time time) {
  return Timestamp{.local = chrono::floor<chrono::seconds>(time), .precision = Timestamp::Precision::second}
             .local_text() +
         "Z";
}

std::optional<Timestamp> Timestamp::parse(std::string_view text) {
  Scanner in{text};
  const chrono::year year{in.digits(4, 9999)};
  in.expect('-');
  const int month = in.digits(2, 12);
  in.expect('-');
  const chrono::year_month_day date = year / month / in.digits(2, 31);
  if (in.failed || !date.ok()) return std::nullopt;
  Timestamp stamp{.local = chrono::sys_days(date)};
  if (!in.rest.empty()) {
    stamp.separator = in.rest.front();
    in.failed = !in.take('T') && !in.take(' ') && !in.take('t');
    scan_time_of_day(in, stamp);
    scan_offset(in, stamp);
  }
  return in.failed || !in.rest.empty() ? std::nullopt : std::optional(stamp);
}

std::string Timestamp::local_text() const {
  const auto midnight = chrono::floor<chrono::days>(local);
  const chrono::year_month_day date{midnight};
  const chrono::hh_mm_ss time{local - midnight};
  std::string text = fmt::format("{:04}-{:02}-{:02}", int{date.year()}, unsigned{date.month()}, unsigned{date.day()});
  if (precision == Precision::day) return text;
  text += fmt::format("{}{:02}:{:02}", separator, time.hours().count(), time.minutes().count());
  if (precision == Precision::minute) return text;
  text += fmt::format(":{:02}", time.seconds().count());
  if (time.subseconds() == 0us) return text;
  text += fmt::format(".{:06}", time.subseconds().count());
  return text.erase(text.find_last_not_of('0') + 1);
}

}  // namespace settle
