// What defines a sequence, and what nextval() and its like do.
#include <algorithm>

#include "engine/commands/sequences.h"
#include "engine/parser/parser.h"

namespace threescore {
namespace commands {

SequenceDefinition DefineSequence(const std::vector<ast::Option>& options, const Type& type) {
  const auto invalid = [](const std::string& message) {
    return SqlError(SqlState::kInvalidParameterValue, "{}", message);
  };
  if (!IsInteger(type.id)) throw invalid("sequence type must be smallint, integer, or bigint");
  const auto number = [&](std::string_view name, int64_t otherwise) {
    const auto option = std::ranges::find(options, name, &ast::Option::name);
    if (option == options.end() || !option->value) return otherwise;
    return ParseText(TypeId::kInt8, *option->value, {}).integer();
  };
  const int64_t highest = INT64_MAX >> (64 - 8 * InfoOf(type.id).length), lowest = -highest - 1;

  SequenceDefinition result{.increment = number("increment", 1)};
  if (result.increment == 0) throw invalid("INCREMENT must not be zero");
  const bool ascends = result.increment > 0;
  result.max = number("maxvalue", ascends ? highest : -1);
  result.min = number("minvalue", ascends ? 1 : lowest);
  for (const auto& [name, bound] : {std::pair{"MAXVALUE", result.max}, {"MINVALUE", result.min}}) {
    if (bound >= lowest && bound <= highest) continue;
    throw invalid(fmt::format("{} ({}) is out of range for sequence data type {}", name, bound,
                              type.ToString()));
  }
  if (result.min >= result.max) {
    throw invalid(
        fmt::format("MINVALUE ({}) must be less than MAXVALUE ({})", result.min, result.max));
  }
  result.start = number("start", ascends ? result.min : result.max);
  if (result.start < result.min) {
    throw invalid(fmt::format("START value ({}) cannot be less than MINVALUE ({})", result.start,
                              result.min));
  }
  if (result.start > result.max) {
    throw invalid(fmt::format("START value ({}) cannot be greater than MAXVALUE ({})", result.start,
                              result.max));
  }
  // CACHE only permits gaps. Sessions share one lease, so it has no use here.
  if (const int64_t cache = number("cache", 1); cache < 1) {
    throw invalid(fmt::format("CACHE ({}) must be greater than zero", cache));
  }
  const auto cycle = std::ranges::find(options, "cycle", &ast::Option::name);
  result.cycle = cycle != options.end() && cycle->value == "true";
  return result;
}

std::shared_ptr<Sequence> NewCounter(SequenceDefinition definition, SessionContext& session) {
  definition.counter = session.store.NewOid();
  return std::make_shared<Sequence>(definition);
}

Relation NewSequence(Oid schema, std::string name, const SequenceDefinition& definition,
                     SessionContext& session) {
  return {.oid = session.store.NewOid(),
          .schema = schema,
          .name = std::move(name),
          .kind = RelationKind::kSequence,
          .owner = session.user.oid,
          .sequence = NewCounter(definition, session)};
}

std::vector<const Relation*> SequencesOf(const Relation& table, const CatalogView& catalog) {
  std::vector<const Relation*> sequences;
  for (const OwnedSequence& owned : table.rules.sequences) {
    if (const Relation* found = catalog.FindRelation(owned.sequence)) sequences.push_back(found);
  }
  return sequences;
}

}  // namespace commands

namespace {

const Relation& GetSequence(const CatalogView& catalog, Oid oid) {
  const Relation* relation = catalog.FindRelation(oid);
  if (relation == nullptr) {
    throw SqlError(SqlState::kUndefinedTable, "relation with OID {} does not exist", oid);
  }
  if (relation->kind != RelationKind::kSequence) {
    throw SqlError(SqlState::kWrongObjectType, "\"{}\" is not a sequence", relation->name);
  }
  return *relation;
}

}  // namespace

void CommandContext::NextValues(Oid sequence, std::span<int64_t> values) {
  const Relation& relation = GetSequence(catalog(), sequence);
  session.RequireWritable("nextval()");
  relation.sequence->Next(values, relation.name, session.store.SaverOf(relation));
  const std::lock_guard lock(session.drawn.mutex);
  session.drawn.values[sequence] = values.back();
  session.drawn.latest = sequence;
}

void CommandContext::SetSequence(Oid sequence, int64_t value, bool used) {
  const Relation& relation = GetSequence(catalog(), sequence);
  session.RequireWritable("setval()");
  relation.sequence->Set({value, used}, relation.name, session.store.SaverOf(relation));
  const std::lock_guard lock(session.drawn.mutex);
  if (used) session.drawn.values[sequence] = value;
}

int64_t CommandContext::CurrentValue(std::optional<Oid> sequence) const {
  const std::string what =
      sequence ? fmt::format("currval of sequence \"{}\"", GetSequence(catalog(), *sequence).name)
               : "lastval";
  const std::lock_guard lock(session.drawn.mutex);
  const auto found = session.drawn.values.find(sequence.value_or(session.drawn.latest));
  if (found == session.drawn.values.end() || catalog().FindRelation(found->first) == nullptr) {
    throw SqlError(SqlState::kObjectNotInPrerequisiteState, "{} is not yet defined in this session",
                   what);
  }
  return found->second;
}

std::optional<std::string> CommandContext::SerialSequence(std::string_view table,
                                                          std::string_view column) const {
  const Relation& relation = GetRelation(ParseQualifiedName(table));
  const auto field = std::ranges::find(relation.columns, column, &Field::name);
  if (field == relation.columns.end()) {
    throw SqlError(SqlState::kUndefinedColumn, R"(column "{}" of relation "{}" does not exist)",
                   column, relation.name);
  }
  for (const OwnedSequence& owned : relation.rules.sequences) {
    const Relation* sequence = catalog().FindRelation(owned.sequence);
    if (owned.field != field->id || sequence == nullptr) continue;
    return QuoteIdentifier(catalog().database().schemas.Find(sequence->schema)->name) + "." +
           QuoteIdentifier(sequence->name);
  }
  return std::nullopt;
}

}  // namespace threescore
