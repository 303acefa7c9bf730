#include "engine/functions/json/path_runner.h"

#include <algorithm>
#include <cmath>

#include "engine/functions/regex/regex.h"
#include "engine/types/number_text.h"

namespace threescore {
namespace {

using enum PathNode::Kind;

constexpr size_t kMaxItems = size_t{1} << 25;
constexpr size_t kMaxMadeBytes = size_t{1} << 30;

// Changes a variable until the end of a scope.
template <typename T>
class Override {
 public:
  Override(T& variable, T value) : variable_(variable), old_(std::exchange(variable, value)) {}
  Override(const Override&) = delete;
  Override& operator=(const Override&) = delete;
  ~Override() { variable_ = old_; }

 private:
  T& variable_;
  T old_;
};

void RequireRoom(bool has_room) {
  if (!has_room) throw SqlError(SqlState::kProgramLimitExceeded, "jsonpath gives too many items");
}

Numeric NumberOf(const PathItem& item) { return Numeric::Parse(item.value.text()); }

bool IsOneNumber(const PathItems& items) {
  return items.size() == 1 && items[0].Is(JsonKind::kNumber);
}

Numeric Calculate(PathNode::Kind kind, const Numeric& a, const Numeric& b) {
  if (kind == kAdd || kind == kSubtract) return kind == kAdd ? a + b : a - b;
  return kind == kMultiply ? a * b : kind == kDivide ? a / b : a % b;
}

Numeric ThroughDouble(const PathItem& item) {
  const bool is_string = item.Is(JsonKind::kString);
  try {
    const double real = ParseFloat(TypeId::kFloat8, item.value.text());
    constexpr int kDigits = 15;
    if (std::isfinite(real)) return is_string ? Numeric::FromDouble(real, kDigits) : NumberOf(item);
  } catch (const SqlError&) {  // NOLINT(bugprone-empty-catch): the error below replaces it.
  }
  throw SqlError(SqlState::kNonNumericJsonItem,
                 "{} argument of jsonpath item method .double() is {}",
                 is_string ? "string" : "numeric",
                 is_string ? "not a valid representation of a double precision number"
                           : "out of range for type double precision");
}

// In lax mode these steps apply to each element of an array.
bool Unwraps(PathNode::Kind step) {
  return step == kKey || step == kAllMembers || step == kFilter || step >= kAbs;
}

}  // namespace

// A list of items whose memory serves again.
class PathRunner::Sequence {
 public:
  explicit Sequence(PathRunner& runner) : spares_(runner.spare_sequences_) {
    if (spares_.empty()) return;
    items = std::move(spares_.back());
    spares_.pop_back();
    items.clear();
  }
  Sequence(const Sequence&) = delete;
  Sequence& operator=(const Sequence&) = delete;
  ~Sequence() {
    if (spares_.size() < spares_.capacity()) spares_.push_back(std::move(items));
  }

  PathItems items;

 private:
  std::vector<PathItems>& spares_;
};

PathRunner::PathRunner(std::string_view path, const Environment& environment)
    : text_(path), path_(ParseJsonPath(path)), environment_(environment) {
  constexpr size_t kSpareSequences = 16;
  spare_sequences_.reserve(kSpareSequences);
}

template <typename... Args>
PathRunner::Outcome PathRunner::Fail(SqlState state, fmt::format_string<Args...> message,
                                     Args&&... args) const {
  if (options_.silent) return Outcome::kError;
  throw SqlError(state, message, std::forward<Args>(args)...);
}

template <typename... Args>
PathRunner::Outcome PathRunner::Mismatch(SqlState state, fmt::format_string<Args...> message,
                                         Args&&... args) const {
  return ignores_mismatches_ ? Outcome::kNone : Fail(state, message, std::forward<Args>(args)...);
}

template <typename Compute>
std::optional<PathItem> PathRunner::Attempt(const Compute& compute) {
  try {
    return compute();
  } catch (const SqlError& error) {
    const bool is_about_data = SqlStateCode(error.state()).starts_with("22");
    if (!options_.silent || !is_about_data) throw;
    return std::nullopt;
  }
}

template <typename Write>
Jsonb PathRunner::Make(const Write& write) {
  builder_.Clear();
  write();
  made_bytes_ += sizeof(std::string) + builder_.bytes().size();
  RequireRoom(made_bytes_ <= kMaxMadeBytes);
  return Jsonb(made_.emplace_back(builder_.bytes()));
}

PathItem PathRunner::MakeNumber(const Numeric& number) {
  return {Make([&] { builder_.Number(number.ToString()); })};
}

PathRunner::Outcome PathRunner::Start(Jsonb document, const Options& options, PathItems* found) {
  if (options.variables && options.variables->kind() != JsonKind::kObject) {
    throw SqlError(SqlState::kInvalidParameterValue, "\"vars\" argument is not an object")
        .Detail("Jsonpath parameters should be encoded as key-value pairs of \"vars\" object.");
  }
  options_ = options;
  root_ = document;
  ignores_mismatches_ = !path_.strict;
  if (std::exchange(made_bytes_, 0) > 0) made_.clear();
  return Evaluate(path_.root, found);
}

bool PathRunner::Query(Jsonb document, const Options& options, PathItems& found) {
  found.clear();
  return Start(document, options, &found) != Outcome::kError;
}

// Strict mode looks at all items, since a later one may be an error.
std::optional<bool> PathRunner::Exists(Jsonb document, const Options& options) {
  Sequence all(*this);
  const Outcome outcome = Start(document, options, path_.strict ? &all.items : nullptr);
  if (outcome == Outcome::kError) return std::nullopt;
  return path_.strict ? !all.items.empty() : outcome == Outcome::kFound;
}

Jsonb PathRunner::Variable(const std::string& name) const {
  if (const std::optional<Jsonb> value = options_.variables.value_or(Jsonb()).Find(name))
    return *value;
  throw SqlError(SqlState::kUndefinedObject, "could not find jsonpath variable \"{}\"", name);
}

PathRunner::Outcome PathRunner::Evaluate(const PathNode& node, PathItems* found) {
  if (node.kind == kPlus || node.kind == kMinus) return EvaluateSign(node, found);
  if (node.kind >= kAdd && node.kind <= kModulo) return EvaluateArithmetic(node, found);
  PathItem item = current_;
  if (node.kind == kRoot) item = {root_};
  if (node.kind == kLiteral) item = {Jsonb(node.text)};
  if (node.kind == kLast) item = MakeNumber(Numeric(last_index_, 0));
  if (node.kind == kVariable) item = {Variable(node.text)};
  if (node.is_predicate()) {
    const Truth truth = Test(node);
    item = {Make([&] {
      truth == Truth::kUnknown ? builder_.Null() : builder_.Bool(truth == Truth::kTrue);
    })};
  }
  return Follow(node.steps, item, found);
}

bool PathRunner::EvaluateUnwrapped(const PathNode& node, PathItems& items) {
  if (Evaluate(node, &items) == Outcome::kError) return false;
  const auto is_array = [](const PathItem& item) { return item.Is(JsonKind::kArray); };
  if (path_.strict || std::ranges::none_of(items, is_array)) return true;
  Sequence wrapped(*this);
  wrapped.items.swap(items);
  for (const PathItem& item : wrapped.items) {
    is_array(item) ? FollowEach({}, item.value, &items) : Follow({}, item, &items);
  }
  return true;
}

PathRunner::Outcome PathRunner::EvaluateArithmetic(const PathNode& node, PathItems* found) {
  Sequence left(*this), right(*this);
  if (!EvaluateUnwrapped(node.arguments[0], left.items) ||
      !EvaluateUnwrapped(node.arguments[1], right.items)) {
    return Outcome::kError;
  }
  if (!IsOneNumber(left.items) || !IsOneNumber(right.items)) {
    return Fail(SqlState::kSingletonJsonItemRequired,
                "{} operand of jsonpath operator {} is not a single numeric value",
                IsOneNumber(left.items) ? "right" : "left", SpellingOf(node.kind));
  }
  const std::optional<PathItem> result = Attempt([&] {
    return MakeNumber(Calculate(node.kind, NumberOf(left.items[0]), NumberOf(right.items[0])));
  });
  return result ? Follow(node.steps, *result, found) : Outcome::kError;
}

// Adds the outcome for one more item to `total`, and says whether to go on.
static bool GoesOn(auto outcome, auto& total, const PathItems* found) {
  using Outcome = decltype(outcome);
  if (outcome != Outcome::kNone) total = outcome;
  return total == Outcome::kNone || (total == Outcome::kFound && found != nullptr);
}

PathRunner::Outcome PathRunner::EvaluateSign(const PathNode& node, PathItems* found) {
  Sequence operands(*this);
  if (!EvaluateUnwrapped(node.arguments[0], operands.items)) return Outcome::kError;
  Outcome total = Outcome::kNone;
  for (const PathItem& item : operands.items) {
    if (!item.Is(JsonKind::kNumber)) {
      if (found == nullptr && node.steps.empty()) continue;
      return Fail(SqlState::kJsonNumberNotFound,
                  "operand of unary jsonpath operator {} is not a numeric value",
                  SpellingOf(node.kind));
    }
    const PathItem result = node.kind == kMinus ? MakeNumber(-NumberOf(item)) : item;
    if (!GoesOn(Follow(node.steps, result, found), total, found)) break;
  }
  return total;
}

PathRunner::Outcome PathRunner::Follow(Steps steps, const PathItem& item, PathItems* found,
                                       bool may_unwrap) {
  if (steps.empty()) {
    if (found == nullptr) return Outcome::kFound;
    RequireRoom(found->size() < kMaxItems);
    found->push_back(item);
    return Outcome::kFound;
  }
  const Override deeper(depth_, depth_ + 1);
  CheckJsonDepth(depth_);
  const PathNode& step = steps[0];
  if (may_unwrap && !path_.strict && item.Is(JsonKind::kArray) && Unwraps(step.kind)) {
    return FollowEach(steps, item.value, found, /*may_unwrap=*/false);
  }
  if (step.kind == kSubscripts) return FollowSubscripts(steps, item, found);
  if (step.kind == kDescendants) return FollowDescendants(steps, item, 0, found);
  if (step.kind >= kType) return FollowMethod(steps, item, found);
  if (step.kind != kFilter) return FollowAccessor(steps, item, found);
  const bool passes = [&] {
    const Override current(current_, item);
    return Test(step.arguments[0]) == Truth::kTrue;
  }();
  return passes ? Follow(steps.subspan(1), item, found) : Outcome::kNone;
}

PathRunner::Outcome PathRunner::FollowEach(Steps steps, Jsonb container, PathItems* found,
                                           bool may_unwrap) {
  environment_.CheckCancelled();
  Outcome total = Outcome::kNone;
  for (size_t i = 0; i < container.size(); ++i) {
    if (!GoesOn(Follow(steps, {container.Value(i)}, found, may_unwrap), total, found)) break;
  }
  return total;
}

PathRunner::Outcome PathRunner::FollowAccessor(Steps steps, const PathItem& item,
                                               PathItems* found) {
  const PathNode& step = steps[0];
  const Steps rest = steps.subspan(1);
  if (step.kind == kAllElements) {
    if (item.Is(JsonKind::kArray)) return FollowEach(rest, item.value, found);
    if (!path_.strict) return Follow(rest, item, found);
    return Mismatch(SqlState::kJsonArrayNotFound,
                    "jsonpath wildcard array accessor can only be applied to an array");
  }
  if (!item.Is(JsonKind::kObject)) {
    return Mismatch(
        step.kind == kKey ? SqlState::kJsonMemberNotFound : SqlState::kJsonObjectNotFound,
        "jsonpath {}member accessor can only be applied to an object",
        step.kind == kKey ? "" : "wildcard ");
  }
  if (step.kind == kAllMembers) return FollowEach(rest, item.value, found);
  if (const std::optional<Jsonb> member = item.value.Find(step.text))
    return Follow(rest, {*member}, found);
  return Mismatch(SqlState::kJsonMemberNotFound, "JSON object does not contain key \"{}\"",
                  step.text);
}

std::optional<int64_t> PathRunner::EvaluateIndex(const PathNode& node) {
  Sequence index(*this);
  if (Evaluate(node, &index.items) == Outcome::kError) return std::nullopt;
  if (!IsOneNumber(index.items)) {
    Fail(SqlState::kInvalidJsonSubscript, "jsonpath array subscript is not a single numeric value");
    return std::nullopt;
  }
  const auto whole = NumberOf(index.items[0]).Round(0, Numeric::Rounding::kTowardZero).Unscaled(0);
  if (whole && *whole >= INT32_MIN && *whole <= INT32_MAX) return static_cast<int64_t>(*whole);
  Fail(SqlState::kInvalidJsonSubscript, "jsonpath array subscript is out of integer range");
  return std::nullopt;
}

// In lax mode, what is no array is an array of itself.
PathRunner::Outcome PathRunner::FollowSubscripts(Steps steps, const PathItem& item,
                                                 PathItems* found) {
  const bool is_array = item.Is(JsonKind::kArray);
  if (!is_array && path_.strict) {
    return Mismatch(SqlState::kJsonArrayNotFound,
                    "jsonpath array accessor can only be applied to an array");
  }
  const int64_t last = is_array ? static_cast<int64_t>(item.value.size()) - 1 : 0;
  const Override innermost(last_index_, last);
  Outcome total = Outcome::kNone;
  for (const PathNode& subscript : steps[0].arguments) {
    environment_.CheckCancelled();
    const bool is_range = subscript.kind == kRange;
    const std::optional<int64_t> from =
        EvaluateIndex(is_range ? subscript.arguments[0] : subscript);
    const std::optional<int64_t> to =
        from && is_range ? EvaluateIndex(subscript.arguments[1]) : from;
    if (!to) return Outcome::kError;
    if (!ignores_mismatches_ && (*from < 0 || *from > *to || *to > last)) {
      return Fail(SqlState::kInvalidJsonSubscript, "jsonpath array subscript is out of bounds");
    }
    for (int64_t i = std::max<int64_t>(*from, 0); i <= std::min(*to, last); ++i) {
      const PathItem element = is_array ? PathItem{item.value.Value(i)} : item;
      if (!GoesOn(Follow(steps.subspan(1), element, found), total, found)) return total;
    }
  }
  return total;
}

// {last} stands for the scalars at any level below the first.
PathRunner::Outcome PathRunner::FollowDescendants(Steps steps, const PathItem& item, uint32_t level,
                                                  PathItems* found) {
  const Override deeper(depth_, depth_ + 1);
  CheckJsonDepth(depth_);
  environment_.CheckCancelled();
  const PathNode& step = steps[0];
  const bool is_container = IsContainer(item.value.kind());
  const bool wants_leaves =
      step.first_level == PathNode::kLastLevel && step.last_level == PathNode::kLastLevel;
  Outcome total = Outcome::kNone;
  if (level >= step.first_level || (wants_leaves && level > 0 && !is_container)) {
    const Override lenient(ignores_mismatches_, true);
    if (!GoesOn(Follow(steps.subspan(1), item, found), total, found)) return total;
  }
  for (size_t i = 0; is_container && level < step.last_level && i < item.value.size(); ++i) {
    if (!GoesOn(FollowDescendants(steps, {item.value.Value(i)}, level + 1, found), total, found))
      break;
  }
  return total;
}

// An object's id is its place in the document, or for one from elsewhere a hash of it.
PathRunner::Outcome PathRunner::FollowMembers(Steps steps, Jsonb object, PathItems* found) {
  const size_t place = reinterpret_cast<uintptr_t>(object.bytes().data()) -
                       reinterpret_cast<uintptr_t>(root_.bytes().data());
  const size_t id =
      place < root_.bytes().size() ? place : std::hash<std::string_view>()(object.bytes());
  Outcome total = Outcome::kNone;
  for (size_t i = 0; i < object.size(); ++i) {
    const Jsonb member = Make([&] {
      builder_.Begin(JsonKind::kObject);
      builder_.Key("id");
      builder_.Number(std::to_string(id));
      builder_.Key("key");
      builder_.String(object.Key(i));
      builder_.Key("value");
      builder_.AddJsonb(object.Value(i));
      builder_.End();
    });
    if (!GoesOn(Follow(steps, {member}, found), total, found)) break;
  }
  return total;
}

PathRunner::Outcome PathRunner::FollowMethod(Steps steps, const PathItem& item, PathItems* found) {
  const PathNode& step = steps[0];
  const Steps rest = steps.subspan(1);
  const PathNode::Kind method = step.kind;
  const auto misapplied = [&](SqlState state, std::string_view wanted) {
    return Fail(state, "jsonpath item method .{}() can only be applied to {}", SpellingOf(method),
                wanted);
  };
  const auto make_string = [&](std::string_view string) {
    return Make([&] { builder_.String(string); });
  };
  std::optional<PathItem> result;
  if (method == kType) {
    result = {make_string(item.is_moment() ? InfoOf(item.moment_type).sql_name
                                           : JsonKindName(item.value.kind()))};
  } else if (method == kSize) {
    if (!item.Is(JsonKind::kArray) && path_.strict) {
      return ignores_mismatches_ ? Outcome::kNone
                                 : misapplied(SqlState::kJsonArrayNotFound, "an array");
    }
    result = MakeNumber(Numeric(item.Is(JsonKind::kArray) ? item.value.size() : 1, 0));
  } else if (method == kKeyValue) {
    if (!item.Is(JsonKind::kObject)) return misapplied(SqlState::kJsonObjectNotFound, "an object");
    return FollowMembers(rest, item.value, found);
  } else if (method == kDatetime) {
    if (!item.Is(JsonKind::kString))
      return misapplied(SqlState::kInvalidArgumentForJsonDatetime, "a string");
    result = Attempt([&] {
      const PathMoment moment =
          step.arguments.empty()
              ? moments_.Read(item.value.text())
              : moments_.Read(item.value.text(), Jsonb(step.arguments[0].text).text());
      return PathItem{make_string(moment.text), moment.type, moment.value};
    });
  } else if (method == kDouble) {
    if (!item.Is(JsonKind::kNumber) && !item.Is(JsonKind::kString)) {
      return misapplied(SqlState::kNonNumericJsonItem, "a string or numeric value");
    }
    result = Attempt([&] { return MakeNumber(ThroughDouble(item)); });
  } else {
    if (!item.Is(JsonKind::kNumber))
      return misapplied(SqlState::kNonNumericJsonItem, "a numeric value");
    const Numeric number = NumberOf(item);
    result = MakeNumber(method == kAbs ? number.Abs()
                                       : number.Round(0, method == PathNode::Kind::kFloor
                                                             ? Numeric::Rounding::kFloor
                                                             : Numeric::Rounding::kCeiling));
  }
  return result ? Follow(rest, *result, found) : Outcome::kError;
}

PathRunner::Truth PathRunner::Test(const PathNode& predicate) {
  using enum Truth;
  const PathNode::Kind kind = predicate.kind;
  const PathNode& first = predicate.arguments[0];
  if (kind == kAnd || kind == kOr) {
    const Truth decisive = kind == kOr ? kTrue : kFalse, left = Test(first);
    if (left == decisive) return left;
    const Truth right = Test(predicate.arguments[1]);
    return right == decisive || right == kUnknown ? right : left;
  }
  if (kind == kIsUnknown) return Test(first) == kUnknown ? kTrue : kFalse;
  if (kind == kNot) {
    const Truth truth = Test(first);
    return truth == kUnknown ? truth : truth == kTrue ? kFalse : kTrue;
  }
  const Override silent(options_.silent, true);
  if (kind != kExists) return TestPairs(predicate);
  Sequence all(*this);
  const Outcome outcome = Evaluate(first, path_.strict ? &all.items : nullptr);
  if (outcome == Outcome::kError) return kUnknown;
  return (path_.strict ? !all.items.empty() : outcome == Outcome::kFound) ? kTrue : kFalse;
}

// True if some pair is. An unknown pair outweighs that in strict mode, and only there.
PathRunner::Truth PathRunner::TestPairs(const PathNode& predicate) {
  using enum Truth;
  Sequence left(*this), right(*this);
  if (!EvaluateUnwrapped(predicate.arguments[0], left.items)) return kUnknown;
  if (predicate.kind == kLikeRegex) {
    right.items.emplace_back();
  } else if (predicate.kind == kStartsWith) {
    Evaluate(predicate.arguments[1], &right.items);
  } else if (!EvaluateUnwrapped(predicate.arguments[1], right.items)) {
    return kUnknown;
  }
  const Truth decisive = path_.strict ? kUnknown : kTrue;
  Truth result = kFalse;
  for (const PathItem& a : left.items) {
    environment_.CheckCancelled();
    for (const PathItem& b : right.items) {
      const Truth truth = TestPair(predicate, a, b);
      if (truth == decisive) return truth;
      if (truth != kFalse) result = truth;
    }
  }
  return result;
}

PathRunner::Truth PathRunner::TestPair(const PathNode& predicate, const PathItem& left,
                                       const PathItem& right) {
  const auto truth = [](bool holds) { return holds ? Truth::kTrue : Truth::kFalse; };
  const PathNode::Kind kind = predicate.kind;
  if (kind == kLikeRegex || kind == kStartsWith) {
    if (!left.Is(JsonKind::kString)) return Truth::kUnknown;
    if (kind == kLikeRegex) return truth(MatchesPattern(predicate, left.value.text()));
    if (!right.Is(JsonKind::kString)) return Truth::kUnknown;
    return truth(left.value.text().starts_with(right.value.text()));
  }
  if (left.value.kind() != right.value.kind() || left.is_moment() != right.is_moment()) {
    return left.Is(JsonKind::kNull) || right.Is(JsonKind::kNull) ? truth(kind == kNotEqual)
                                                                 : Truth::kUnknown;
  }
  if (IsContainer(left.value.kind())) return Truth::kUnknown;
  const std::optional<int> order =
      left.is_moment()
          ? CompareMoments({left.moment_type, left.moment}, {right.moment_type, right.moment},
                           options_.uses_time_zone, environment_)
          : CompareJsonb(left.value, right.value);
  if (!order) return Truth::kUnknown;
  if (*order == 0) return truth(kind == kEqual || kind == kLessOrEqual || kind == kGreaterOrEqual);
  return truth(kind == kNotEqual || (*order < 0 ? kind == kLess || kind == kLessOrEqual
                                                : kind == kGreater || kind == kGreaterOrEqual));
}

bool PathRunner::MatchesPattern(const PathNode& predicate, std::string_view string) {
  std::shared_ptr<regex::Regex>& pattern = patterns_[&predicate];
  if (pattern == nullptr) {
    const auto has = [&](char flag) { return predicate.flags.find(flag) != std::string::npos; };
    using Flavor = regex::RegexOptions::Flavor;
    pattern = std::make_shared<regex::Regex>(
        predicate.text,
        regex::RegexOptions{.flavor = has('q') ? Flavor::kLiteral : Flavor::kAdvanced,
                            .ignore_case = has('i'),
                            .stop_at_newline = !has('s') && !has('q'),
                            .anchor_at_newline = has('m') && !has('q')});
  }
  // A pattern may read past the end of its text, as it can in a vector.
  padded_.assign(string).append(kBufferSlackBytes, ' ');
  return pattern->OccursIn({padded_.data(), string.size()}, environment_);
}

}  // namespace threescore
