// random, setseed and gen_random_uuid.
#include <openssl/rand.h>

#include <bit>

#include "engine/functions/rowwise.h"
#include "engine/functions/seeded_random.h"
#include "engine/functions/session_services.h"

namespace threescore {
namespace {

using State = std::array<uint64_t, 2>;

// Blackman and Vigna's xoroshiro128**.
void Fill(State& state, std::span<double> out) {
  auto [a, b] = state;
  for (double& number : out) {
    number = static_cast<double>(static_cast<int64_t>(std::rotl(a * 5, 7) * 9 >> 12)) * 0x1p-52;
    b ^= a;
    a = std::rotl(a, 24) ^ b ^ b << 16;
    b = std::rotl(b, 37);
  }
  state = {a, b};
}

void FillSecurely(void* bytes, size_t size) {
  if (RAND_bytes(static_cast<unsigned char*>(bytes), static_cast<int>(size)) == 1) return;
  throw SqlError(SqlState::kInternalError, "could not generate random values");
}

Vector Random(const Call& call) {
  Vector result = Vector::Allocate(Layout::kFloat, call.rows);
  const std::span out(result.mutable_values<double>(), call.rows);
  SessionServices* const session = call.environment.session;
  if (session != nullptr && session->seeded_random().Draw(out)) return result;
  thread_local State state{};
  if (state == State{}) FillSecurely(state.data(), sizeof state);
  Fill(state, out);
  return result;
}

int64_t SetSeed(const Call& call, double seed) {
  if (!(seed >= -1 && seed <= 1)) {
    throw SqlError(SqlState::kInvalidParameterValue,
                   "setseed parameter {:g} is out of allowed range [-1,1]", seed);
  }
  CHECK(call.environment.session != nullptr);
  call.environment.session->seeded_random().Seed(static_cast<int64_t>((0x1p52 - 1) * seed));
  return 0;
}

Vector RandomUuid(const Call& call) {
  constexpr size_t kBytes = 16;
  Vector result = Vector::Allocate(Layout::kString, call.rows);
  const auto bytes = AllocateArray<char>(call.rows * kBytes);
  FillSecurely(bytes.get(), call.rows * kBytes);
  for (size_t row = 0; row < call.rows; ++row) {
    char* const uuid = bytes.get() + row * kBytes;
    uuid[6] = static_cast<char>((uuid[6] & 0x0f) | 0x40);  // Version 4.
    uuid[8] = static_cast<char>((uuid[8] & 0x3f) | 0x80);  // The variant of RFC 4122.
    result.mutable_values<std::string_view>()[row] = {uuid, kBytes};
  }
  result.contiguous = true;
  result.heap = bytes;
  return result;
}

}  // namespace

// Spreads the seed with SplitMix64.
void SeededRandom::Seed(uint64_t seed) {
  const std::lock_guard lock(mutex_);
  for (uint64_t& word : state_.emplace()) {
    word = seed += 0x9e3779b97f4a7c15;
    word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
    word = (word ^ word >> 27) * 0x94d049bb133111eb;
    word ^= word >> 31;
  }
}

bool SeededRandom::Draw(std::span<double> out) {
  const std::lock_guard lock(mutex_);
  if (state_) Fill(*state_, out);
  return state_.has_value();
}

const ScalarFunction& FollowingSeed(const ScalarFunction& function,
                                    const Environment& environment) {
  const bool seeded = function.run == Random && environment.session != nullptr &&
                      environment.session->seeded_random().Draw({});
  return seeded ? *FunctionRegistry::Get().Scalars("random").back() : function;
}

void RegisterRandom(FunctionRegistry& registry) {
  using enum TypeId;
  AddScalars(registry,
             {{"random", {}, kFloat8, Random, kVolatile | kNeverFails},
              {"random", {}, kFloat8, Random, kVolatile | kNeverFails | kNeedsSession | kInternal},
              {"setseed", {kFloat8}, kVoid, Rowwise<SetSeed>, kVolatile | kNeedsSession},
              {"gen_random_uuid", {}, kUuid, RandomUuid, kVolatile}});
}

}  // namespace threescore
