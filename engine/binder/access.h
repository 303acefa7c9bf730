// The privileges that a statement needs. They are noted as it is bound, and checked once all of it
// is, so that a mistake in the text is reported first.
//
// Two roles matter at each point. The *user* is the current one, or the owner of the SECURITY
// DEFINER function being inlined. The *reader* is who must hold privileges on the relations named
// there, and whose row policies apply: the owner of the view being expanded, or else the user.
#pragma once

#include <list>

#include "engine/binder/query.h"
#include "engine/catalog/rights.h"

namespace threescore::binder {

// One mention of a relation in a FROM clause.
struct Reading {
  const Relation* relation = nullptr;
  const ast::QualifiedName* name = nullptr;
  Oid reader = 0;
  PlanPtr plan;
  PlanPtr unguarded;         // Without the policies or the barrier that `plan` has.
  std::vector<ExprPtr> row;  // By column of the relation.
};

class Access {
 public:
  static Access& Of(Binding& binding);
  explicit Access(const Binding& binding);

  // False if the plan will not run.
  bool enforced() const;
  Oid user() const { return user_; }
  Oid reader() const { return reader_; }

  // With column 0, on the relation or on any of its columns.
  void Need(Oid role, const Relation& relation, Privileges privilege, FieldId column = 0);
  // Lets NoteRead() count the relation's columns.
  void Watch(Oid role, const Relation& relation);
  void NoteRead(const ScopeColumn& column);
  // Throws 42501.
  void Check() const;

  // Some mentions come under the policies of a second command: a target that is read, and a source
  // that is locked. That shows only after their rows are planned, so the statement is bound again.
  void Widen(const ast::QualifiedName& name) { must_rebind_ |= widened_.insert(&name).second; }
  bool IsWidened(const ast::QualifiedName& name) const { return widened_.contains(&name); }
  bool must_rebind() const { return must_rebind_; }
  // Makes `next` the binding that follows `last`.
  static void PassOn(Binding& last, Binding& next);

  // A step is copied when its outputs are cut down, and is still the same to a Reading.
  void NoteCopy(const PlanPtr& copy, const PlanPtr& of) { originals_[copy.get()] = {copy, of}; }
  const Plan* OriginalOf(const Plan& step) const;

  std::list<Reading> readings;
  std::map<const std::string*, std::shared_ptr<StoredText>> policy_texts;  // By definition.

 private:
  friend class ActingAs;
  struct Needs {
    Oid role = 0;
    const Relation* relation = nullptr;
    std::set<std::pair<Privileges, FieldId>> privileges;
  };

  Needs* Find(Oid role, Oid relation);

  const Binding& binding_;
  Oid user_, reader_;
  std::vector<Needs> needs_;
  std::set<const ast::QualifiedName*> widened_;
  std::unordered_map<const Plan*, std::pair<PlanPtr, PlanPtr>>
      originals_;  // By the first, the copy.
  bool must_rebind_ = false;
};

// Changes the two roles for as long as it lives.
class ActingAs {
 public:
  ActingAs(Binding& binding, Oid user, Oid reader);
  ActingAs(const ActingAs&) = delete;
  ~ActingAs();

 private:
  Access& access_;
  Oid outer_user_, outer_reader_;
};

// Calls `bind` with a new Binding, and again for as long as Access::Widen() asks for that.
BoundStatement BindUntilSettled(const BindContext& context,
                                const std::function<BoundStatement(Binding&)>& bind);

// The reader of what the view's query names.
Oid ReaderWithin(Binding& binding, const Relation& view);

// Completes what ReadRelation() gave: notes that SELECT is needed, and hides what must be hidden.
void GuardSource(Binding& binding, const Relation& relation, const ast::QualifiedName& name,
                 Source& source);
// What the source gives for each column of the relation.
std::vector<ExprPtr> RowOf(const Source& source, const Relation& relation);

// Makes a call that needs the session run as `user`.
ExprPtr RunningAs(Oid user, const ExprPtr& call);
// The same as the present user, if that is not the statement's.
ExprPtr RunningAsUser(Binding& binding, const ExprPtr& call);

}  // namespace threescore::binder
