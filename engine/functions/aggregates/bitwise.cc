// bit_and, bit_or and bit_xor, of integers and of bit strings.
#include <algorithm>
#include <functional>

#include "engine/functions/aggregates/fold_accumulator.h"
#include "engine/vector/access.h"

namespace threescore {
namespace {

template <typename Operation>
class IntegerBits {
 public:
  struct State {
    int64_t bits = Operation()(0, -1) == 0 ? -1 : 0;  // What changes nothing.
    bool seen = false;
  };
  static constexpr bool kRounds = false;

  explicit IntegerBits(std::span<const Vector> arguments)
      : wide_(ConvertWidth(arguments[0], Layout::kInt64)), values_(wide_.values<int64_t>()) {}

  void Add(State& state, size_t row) const { Merge(state, {values_[row], true}); }
  static void Merge(State& state, State other) {
    state = {Operation()(state.bits, other.bits), state.seen || other.seen};
  }

  static Vector Finish(const std::vector<State>& states) {
    std::vector<int64_t> bits(states.size());
    std::vector<uint8_t> seen(states.size());
    std::ranges::transform(states, bits.begin(), &State::bits);
    std::ranges::transform(states, seen.begin(), &State::seen);
    Vector result = CopyIntegers(bits);
    result.nulls = NullsWhereZero(seen);
    return result;
  }

 private:
  Vector wide_;
  const int64_t* values_;
};

template <typename Operation>
class StringBits {
 public:
  using State = std::optional<std::string>;
  static constexpr bool kRounds = false;

  explicit StringBits(std::span<const Vector> arguments) : values_(arguments[0]) {}

  void Add(State& state, size_t row) const { Merge(state, std::string(StringAt(values_, row))); }
  static void Merge(State& state, const State& other) {
    if (!state) {
      state = other;
    } else if (other && other->size() != state->size()) {
      constexpr Operation kApply;
      throw SqlError(SqlState::kStringDataLengthMismatch,
                     "cannot {} bit strings of different sizes",
                     kApply(0, 1) == 0   ? "AND"
                     : kApply(1, 1) == 1 ? "OR"
                                         : "XOR");
    } else if (other) {
      std::ranges::transform(*state, *other, state->begin(), [](char a, char b) {
        return static_cast<char>('0' + Operation()(a - '0', b - '0'));
      });
    }
  }

  static Vector Finish(const std::vector<State>& states) {
    std::vector<Value> values(states.size());
    std::ranges::transform(states, values.begin(),
                           [](const State& bits) { return bits ? Value(*bits) : Value(); });
    return Vector::FromValues(TypeId::kBit, values);
  }

 private:
  const Vector& values_;
};

template <typename Operation>
void AddBitwise(FunctionRegistry& registry, const char* name) {
  using enum TypeId;
  for (const TypeId type : {kInt2, kInt4, kInt8})
    AddFold<IntegerBits<Operation>>(registry, {name, {type}, type});
  AddFold<StringBits<Operation>>(registry, {name, {kBit}, kBit});
}

}  // namespace

void RegisterBitwiseAggregates(FunctionRegistry& registry) {
  AddBitwise<std::bit_and<>>(registry, "bit_and");
  AddBitwise<std::bit_or<>>(registry, "bit_or");
  AddBitwise<std::bit_xor<>>(registry, "bit_xor");
}

}  // namespace threescore
