// Variances, correlations and regressions of floats. Their states take Youngs and Cramer's updates,
// which unlike sums of squares do not cancel, and move between steps as bytea.
#include <cmath>
#include <cstring>

#include "engine/functions/aggregates/fold_accumulator.h"
#include "engine/functions/rowwise.h"
#include "engine/types/limits.h"
#include "engine/vector/access.h"
#include "engine/vector/string_builder.h"

namespace threescore {
namespace {

using enum TypeId;
using Result = std::optional<double>;

// An infinite result is an overflow, unless an input was infinite: then it is not a number.
double Checked(double result, bool finite_inputs) {
  if (!std::isinf(result)) return result;
  if (finite_inputs) ThrowFloatOverflow();
  return NAN;
}

// One variable's sum, and the sum of its squared deviations from the mean.
struct Moments {
  // Takes in the `count`th value, and returns `count` times its deviation from the new mean.
  double AddToSum(double value, double count) {
    const bool finite = std::isfinite(value) && std::isfinite(sum);
    sum += value;
    if (!std::isfinite(sum)) {
      Checked(sum, finite);
      squares = NAN;
    }
    return value * count - sum;
  }

  void Merge(const Moments& other, double between) {
    const bool finite = !std::isinf(squares) && !std::isinf(other.squares);
    sum = threescore::AddToSum(sum, other.sum, /*single_precision=*/false);
    squares = Checked(squares + other.squares + between, finite);
  }

  double sum = 0, squares = 0;
};

struct OneVariable {
  void Add(double value) {
    const double before = n++, deviation = x.AddToSum(value, n);
    if (before > 0) x.squares = Checked(x.squares + deviation * deviation / (n * before), true);
  }

  void Merge(const OneVariable& other) {
    const double gap = x.sum / n - other.x.sum / other.n;
    x.Merge(other.x, n * other.n * gap * gap / (n + other.n));
    n += other.n;
  }

  double n = 0;
  Moments x;
};

struct TwoVariables {
  void Add(double y_value, double x_value) {
    const double before = n++, dx = x.AddToSum(x_value, n), dy = y.AddToSum(y_value, n);
    if (!std::isfinite(x.sum) || !std::isfinite(y.sum)) products = NAN;
    if (before == 0) return;
    const double scale = 1.0 / (n * before);
    x.squares = Checked(x.squares + dx * dx * scale, true);
    y.squares = Checked(y.squares + dy * dy * scale, true);
    products = Checked(products + dx * dy * scale, true);
  }

  void Merge(const TwoVariables& other) {
    const double dx = x.sum / n - other.x.sum / other.n, dy = y.sum / n - other.y.sum / other.n;
    const double pairs = n * other.n;
    n += other.n;
    x.Merge(other.x, pairs * dx * dx / n);
    y.Merge(other.y, pairs * dy * dy / n);
    products = Checked(products + other.products + pairs * dx * dy / n, true);
  }

  double n = 0;
  Moments x, y;
  double products = 0;  // Of the deviations.
};

template <typename State>
std::string_view BytesOf(const State& state) {
  return {reinterpret_cast<const char*>(&state), sizeof state};
}

template <typename State>
State FromBytes(std::string_view bytes) {
  State state;
  CHECK(bytes.size() == sizeof state);
  std::memcpy(&state, bytes.data(), bytes.size());
  return state;
}

template <typename Variables>
struct StatisticsFold {
  using State = Variables;
  static constexpr bool kRounds = true;

  static void Merge(State& state, const State& other) {
    if (state.n == 0) {
      state = other;
    } else if (other.n != 0) {
      state.Merge(other);
    }
  }

  static Vector Finish(const std::vector<State>& states) {
    StringBuilder builder(states.size(), states.size() * sizeof(State));
    for (const State& state : states) builder.AddRow(BytesOf(state));
    return builder.Finish();
  }
};

template <typename State>
struct AddValues : StatisticsFold<State> {
  explicit AddValues(std::span<const Vector> arguments)
      : first(arguments.front().values<double>()), last(arguments.back().values<double>()) {}
  void Add(OneVariable& state, size_t row) const { state.Add(first[row]); }
  void Add(TwoVariables& state, size_t row) const { state.Add(first[row], last[row]); }
  const double *first, *last;
};

template <typename State>
struct AddStates : StatisticsFold<State> {
  explicit AddStates(std::span<const Vector> arguments) : states(arguments[0]) {}
  void Add(State& state, size_t row) const {
    this->Merge(state, FromBytes<State>(StringAt(states, row)));
  }
  const Vector& states;
};

template <Spread kSpread>
Result FloatSpread(const OneVariable& s) {
  const double divisor = s.n - (kSpread.of_sample ? 1 : 0);
  if (divisor == 0) return std::nullopt;
  return kSpread.square_root ? std::sqrt(s.x.squares / divisor) : s.x.squares / divisor;
}

Result SquaresOfX(const TwoVariables& s) { return s.x.squares; }
Result SquaresOfY(const TwoVariables& s) { return s.y.squares; }
Result Products(const TwoVariables& s) { return s.products; }
Result MeanOfX(const TwoVariables& s) { return s.x.sum / s.n; }
Result MeanOfY(const TwoVariables& s) { return s.y.sum / s.n; }
Result PopulationCovariance(const TwoVariables& s) { return s.products / s.n; }
Result SampleCovariance(const TwoVariables& s) {
  return s.n < 2 ? Result() : s.products / (s.n - 1);
}
Result Correlation(const TwoVariables& s) {
  if (s.x.squares == 0 || s.y.squares == 0) return std::nullopt;
  return s.products / std::sqrt(s.x.squares * s.y.squares);
}
Result Determination(const TwoVariables& s) {
  if (s.x.squares == 0) return std::nullopt;
  return s.y.squares == 0 ? 1 : s.products * s.products / (s.x.squares * s.y.squares);
}
Result Slope(const TwoVariables& s) {
  return s.x.squares == 0 ? Result() : s.products / s.x.squares;
}
Result Intercept(const TwoVariables& s) {
  return s.x.squares == 0 ? Result() : (s.y.sum - s.x.sum * s.products / s.x.squares) / s.n;
}

template <typename State, Result (*Function)(const State&)>
Result OfState(std::string_view bytes) {
  const auto state = FromBytes<State>(bytes);
  return state.n == 0 ? std::nullopt : Function(state);
}

int64_t PairCount(std::string_view bytes) {
  return static_cast<int64_t>(FromBytes<TwoVariables>(bytes).n);
}

template <typename State>
std::vector<AggregateFunction::Part> AddPart(FunctionRegistry& registry, const std::string& name,
                                             const std::vector<Type>& arguments) {
  AggregateFunction& combine = AddFold<AddStates<State>>(
      registry,
      {.name = "merge_" + name, .arguments = {kBytea}, .result = kBytea, .internal = true});
  AggregateFunction& partial = AddFold<AddValues<State>>(
      registry, {.name = name, .arguments = arguments, .result = kBytea, .internal = true},
      &combine);
  combine.empty_result = partial.empty_result = Value(std::string(BytesOf(State())));
  return partial.parts;
}

using Finish = std::pair<const char*, Vector (*)(const Call&)>;

template <Spread kSpread>
constexpr auto kOfOne = Rowwise<OfState<OneVariable, FloatSpread<kSpread>>>;
template <auto Function>
constexpr auto kOfTwo = Rowwise<OfState<TwoVariables, Function>>;

}  // namespace

void RegisterFloatStatistics(FunctionRegistry& registry) {
  const auto one = AddPart<OneVariable>(registry, "moments", {kFloat8});
  for (const auto& [name, finish] :
       std::initializer_list<Finish>{{"var_pop", kOfOne<Spread{false, false}>},
                                     {"stddev_pop", kOfOne<Spread{false, true}>},
                                     {"var_samp", kOfOne<Spread{true, false}>},
                                     {"variance", kOfOne<Spread{true, false}>},
                                     {"stddev_samp", kOfOne<Spread{true, true}>},
                                     {"stddev", kOfOne<Spread{true, true}>}}) {
    for (const TypeId type : {kFloat4, kFloat8})
      AddComposite(registry, {name, {type}, kFloat8}, one, finish);
  }

  const auto two = AddPart<TwoVariables>(registry, "comoments", {kFloat8, kFloat8});
  for (const auto& [name, finish] :
       std::initializer_list<Finish>{{"regr_sxx", kOfTwo<SquaresOfX>},
                                     {"regr_syy", kOfTwo<SquaresOfY>},
                                     {"regr_sxy", kOfTwo<Products>},
                                     {"regr_avgx", kOfTwo<MeanOfX>},
                                     {"regr_avgy", kOfTwo<MeanOfY>},
                                     {"regr_r2", kOfTwo<Determination>},
                                     {"regr_slope", kOfTwo<Slope>},
                                     {"regr_intercept", kOfTwo<Intercept>},
                                     {"covar_pop", kOfTwo<PopulationCovariance>},
                                     {"covar_samp", kOfTwo<SampleCovariance>},
                                     {"corr", kOfTwo<Correlation>}}) {
    AddComposite(registry, {name, {kFloat8, kFloat8}, kFloat8}, two, finish);
  }
  AddComposite(registry, {"regr_count", {kFloat8, kFloat8}, kInt8}, two, Rowwise<PairCount>)
      .empty_result = Value(int64_t{0});
}

}  // namespace threescore
