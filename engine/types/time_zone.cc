#include "engine/types/time_zone.h"

#include <chrono>
#include <unordered_map>
#include <utility>

#include "engine/base/error.h"
#include "engine/types/scan.h"
#include "engine/types/zone_rules.h"

namespace threescore {
namespace {

// The abbreviations that PostgreSQL knows by default, by their minutes east of Greenwich.
constexpr std::pair<int, std::string_view> kFixedAbbreviations[] = {
    {-600, "hst taht"},
    {-570, "mart"},
    {-540, "akst gamt"},
    {-480, "akdt pst"},
    {-420, "mst pdt"},
    {-360, "cst galt mdt"},
    {-300, "act cdt cot est pet"},
    {-240, "amt ast bot edt"},
    {-210, "nft nst"},
    {-180, "adt bra brt clst gft pmst pyst uyt wgt"},
    {-150, "ndt"},
    {-120, "brst fnt pmdt uyst wgst"},
    {-60, "azot egt fnst"},
    {0, "azost egst gmt uct ut utc wet z zulu"},
    {60, "bst cet met mez wat wetdst"},
    {120, "bdst cest cetdst eet ist mest mesz metdst sast"},
    {180, "eat eest eetdst fet idt"},
    {210, "irt"},
    {240, "msd mut ret sct"},
    {270, "aft"},
    {300, "must mvt pkt tft tjt uzt"},
    {345, "npt"},
    {360, "almt bdt btt kgst pkst uzst xjt yekst"},
    {390, "mmt"},
    {420, "almst cxt ict wast"},
    {480, "awst bnt bort cct hkt myt pht wadt"},
    {525, "acwst"},
    {540, "awsst jayt jst kst pwt ulast wdt"},
    {570, "acst cast"},
    {600, "aest chut ddut kdt ligt mpt pgt trut yapt"},
    {630, "acdt acsst cadt lhst sadt"},
    {660, "aedt aesst pont vut"},
    {720, "fjt gilt mht nzst nzt tvt wakt wft"},
    {765, "chast"},
    {780, "fjst nzdt tot"},
    {825, "chadt"},
};

// And those that follow a zone's history.
constexpr std::pair<std::string_view, std::string_view> kChangingAbbreviations[] = {
    {"America/Argentina/Buenos_Aires", "arst art"},
    {"America/Asuncion", "pyt"},
    {"America/Caracas", "vet"},
    {"America/Guyana", "gyt"},
    {"America/Santiago", "clt"},
    {"Antarctica/Davis", "davt"},
    {"Antarctica/Mawson", "mawt"},
    {"Asia/Anadyr", "anast anat"},
    {"Asia/Ashgabat", "tmt"},
    {"Asia/Baku", "azst azt"},
    {"Asia/Bishkek", "kgt"},
    {"Asia/Colombo", "lkt"},
    {"Asia/Irkutsk", "irkst irkt"},
    {"Asia/Kamchatka", "petst pett"},
    {"Asia/Krasnoyarsk", "krast krat"},
    {"Asia/Magadan", "magst magt"},
    {"Asia/Novosibirsk", "novst novt"},
    {"Asia/Omsk", "omsst omst"},
    {"Asia/Singapore", "sgt"},
    {"Asia/Tbilisi", "gest get"},
    {"Asia/Ulaanbaatar", "ulat"},
    {"Asia/Vladivostok", "vlast vlat"},
    {"Asia/Yakutsk", "yakst yakt"},
    {"Asia/Yekaterinburg", "yekt"},
    {"Asia/Yerevan", "amst"},
    {"Atlantic/Stanley", "fkst fkt"},
    {"Australia/Lord_Howe", "lhdt"},
    {"Europe/Moscow", "msk"},
    {"Europe/Volgograd", "volt"},
    {"Indian/Chagos", "iot"},
    {"Pacific/Easter", "easst east"},
    {"Pacific/Fakaofo", "tkt"},
    {"Pacific/Kiritimati", "lint"},
    {"Pacific/Kosrae", "kost"},
    {"Pacific/Niue", "nut"},
    {"Pacific/Rarotonga", "ckt"},
};

template <typename Meaning, size_t Size>
auto ByWord(const std::pair<Meaning, std::string_view> (&table)[Size]) {
  std::unordered_map<std::string_view, Meaning> meanings;
  for (auto [meaning, words] : table) {
    for (; !words.empty(); TakeChar(words, ' '))
      meanings.emplace(TakeWhile(words, IsLetter), meaning);
  }
  return meanings;
}

// Slow paths ask for the same few zones at every row.
template <typename Make>
std::optional<TimeZone> Remembered(std::string_view name, const Make& make) {
  constexpr size_t kMaxKept = 64, kMaxNameBytes = 255;
  if (name.size() > kMaxNameBytes) return std::nullopt;
  thread_local std::unordered_map<std::string, std::optional<TimeZone>> kept;
  std::string key(name);
  if (const auto found = kept.find(key); found != kept.end()) return found->second;
  if (kept.size() == kMaxKept) kept.clear();
  return kept.emplace(std::move(key), make()).first->second;
}

int64_t OffsetIn(const ZoneRules& rules, int64_t seconds) { return rules.At(seconds).seconds_east; }

}  // namespace

TimeZone::TimeZone(std::shared_ptr<const ZoneRules> rules)
    : is_fixed_(rules->periods().size() == 1),
      fixed_offset_(rules->periods()[0].seconds_east * kMicrosPerSecond),
      rules_(std::move(rules)) {}

std::optional<TimeZone> TimeZone::Find(std::string_view name) {
  if (name == "UTC") return TimeZone();
  return Remembered(name, [&]() -> std::optional<TimeZone> {
    auto rules = ZoneRules::FromDatabase(name);
    if (rules == nullptr) rules = ZoneRules::FromPosix(UpperAscii(name));
    return rules != nullptr ? std::optional(TimeZone(std::move(rules))) : std::nullopt;
  });
}

std::optional<TimeZone> TimeZone::FindAbbreviation(std::string_view word) {
  static const auto kMinutes = ByWord(kFixedAbbreviations);
  static const auto kHomes = ByWord(kChangingAbbreviations);
  if (const auto fixed = kMinutes.find(word); fixed != kMinutes.end()) {
    return TimeZone(fixed->second * kMicrosPerMinute);
  }
  const auto home = kHomes.find(word);
  if (home == kHomes.end()) return std::nullopt;
  return Remembered(word, [&] {
    std::optional<TimeZone> zone = Find(home->second);
    if (!zone) return zone;
    // It means what it did when it was last in use, and the zone itself if it never was.
    std::vector<ZoneRules::Period> uses = zone->rules_->periods();
    std::erase_if(uses, [&](const auto& use) { return LowerAscii(use.abbreviation) != word; });
    if (uses.empty()) return zone;
    zone->home_ = std::exchange(zone->rules_, std::make_shared<ZoneRules>(std::move(uses), false));
    return zone;
  });
}

TimeZone TimeZone::Get(std::string_view name) {
  if (std::optional<TimeZone> zone = Find(name)) return *std::move(zone);
  throw SqlError(SqlState::kInvalidParameterValue, "time zone \"{}\" not recognized", name);
}

TimeZone TimeZone::GetInValue(std::string_view name) {
  std::optional<TimeZone> zone = FindAbbreviation(LowerAscii(name));
  return zone ? *std::move(zone) : Get(name);
}

std::string TimeZone::Spelling(std::string_view name) {
  const std::string* known = name == "UTC" ? nullptr : ZoneRules::DatabaseName(name);
  return known != nullptr ? *known : UpperAscii(name);
}

std::string_view TimeZone::AbbreviationAt(int64_t instant) const {
  if (rules_ == nullptr) return "UTC";
  return rules_->At(FloorDivide(instant, kMicrosPerSecond)).abbreviation;
}

int64_t TimeZone::RuledOffsetAt(int64_t instant) const {
  return OffsetIn(*rules_, FloorDivide(instant, kMicrosPerSecond)) * kMicrosPerSecond;
}

// Clocks change at most once in two days, so only two offsets come into question.
int64_t TimeZone::RuledOffsetOfLocal(int64_t local) const {
  constexpr int64_t kDay = 86'400;
  const ZoneRules& clocks = home_ != nullptr ? *home_ : *rules_;
  const int64_t seconds = FloorDivide(local, kMicrosPerSecond);
  const int64_t before = OffsetIn(clocks, seconds - kDay), after = OffsetIn(clocks, seconds + kDay);
  const int64_t offset =
      before == after || OffsetIn(clocks, seconds - after) == after ? after : before;
  return (home_ != nullptr ? OffsetIn(*rules_, seconds - offset) : offset) * kMicrosPerSecond;
}

int64_t CurrentInstant() {
  const auto since_epoch = std::chrono::system_clock::now().time_since_epoch();
  return since_epoch / std::chrono::microseconds(1) - kUnixEpochMicros;
}

}  // namespace threescore
