// nextval() and its like. The binder turns a sequence's name into its oid where that is a literal.
#include "engine/functions/rowwise.h"
#include "engine/functions/session_services.h"

namespace threescore {
namespace {

SessionServices& SessionOf(const Call& call) {
  CHECK(call.environment.session != nullptr);
  return *call.environment.session;
}

Oid SequenceOf(const Call&, int64_t oid) { return oid; }
Oid SequenceOf(const Call& call, std::string_view name) {
  return SessionOf(call).RelationOid(name);
}

template <typename Key>
int64_t NextValue(const Call& call, Key sequence) {
  int64_t value = 0;
  SessionOf(call).NextValues(SequenceOf(call, sequence), {&value, 1});
  return value;
}

// The usual call names one sequence for all rows, and draws their values in one go.
Vector NextValues(const Call& call) {
  const Vector& sequence = call.arguments[0];
  if (!sequence.constant || call.nulls != nullptr || call.rows == 0) {
    return Rowwise<NextValue<int64_t>>(call);
  }
  Vector values = Vector::Allocate(Layout::kInt64, call.rows);
  SessionOf(call).NextValues(sequence.ValueAt(TypeId::kOid, 0).integer(),
                             {values.mutable_values<int64_t>(), call.rows});
  return FinishIntegers(call, values);
}

template <typename Key>
int64_t CurrentValue(const Call& call, Key sequence) {
  return SessionOf(call).CurrentValue(SequenceOf(call, sequence));
}

int64_t LastValue(const Call& call) { return SessionOf(call).CurrentValue(std::nullopt); }

template <typename Key>
int64_t SetPosition(const Call& call, Key sequence, int64_t value, bool used) {
  SessionOf(call).SetSequence(SequenceOf(call, sequence), value, used);
  return value;
}

template <typename Key>
int64_t SetValue(const Call& call, Key sequence, int64_t value) {
  return SetPosition(call, sequence, value, /*used=*/true);
}

std::optional<std::string> SerialSequence(const Call& call, std::string_view table,
                                          std::string_view column) {
  return SessionOf(call).SerialSequence(table, column);
}

}  // namespace

void RegisterSequenceFunctions(FunctionRegistry& registry) {
  using enum TypeId;
  using Name = std::string_view;
  constexpr int kActs = kVolatile | kNeedsSession;
  AddScalars(registry,
             {
                 {"nextval", {kOid}, kInt8, NextValues, kActs},
                 {"nextval", {kText}, kInt8, Rowwise<NextValue<Name>>, kActs},
                 {"currval", {kOid}, kInt8, Rowwise<CurrentValue<int64_t>>, kActs},
                 {"currval", {kText}, kInt8, Rowwise<CurrentValue<Name>>, kActs},
                 {"lastval", {}, kInt8, Rowwise<LastValue>, kActs},
                 {"setval", {kOid, kInt8}, kInt8, Rowwise<SetValue<int64_t>>, kActs},
                 {"setval", {kText, kInt8}, kInt8, Rowwise<SetValue<Name>>, kActs},
                 {"setval", {kOid, kInt8, kBool}, kInt8, Rowwise<SetPosition<int64_t>>, kActs},
                 {"setval", {kText, kInt8, kBool}, kInt8, Rowwise<SetPosition<Name>>, kActs},
                 {"pg_get_serial_sequence",
                  {kText, kText},
                  kText,
                  Rowwise<SerialSequence>,
                  kStable | kNeedsSession},
             });
}

}  // namespace threescore
