#include "engine/advisor/reason.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace threescore::advisor {
namespace {

using Role = TableChoices::Role;
using Bar = TableChoices::Bar;

constexpr size_t kMostFaultsTold = 3;

class Reasoner {
 public:
  Reasoner(size_t table, const Findings& findings)
      : findings_(findings),
        shape_(findings.tables[table].version->shape),
        usage_(findings.usage[table]),
        options_(findings.options[table]),
        choice_(findings.design[table]) {}

  std::string Text() {
    if (options_.is_lopsided) {
      Say("Its present key puts over twice the average number of rows in one distribution.");
    }
    if (options_.role == Role::kUnread) {
      Say("No recorded query reads it.");
    } else if (options_.role == Role::kStaging) {
      Say("It is a staging table: it is loaded about as often as it is read.");
    } else if (choice_.kind == DistributionKind::kReplicate) {
      ExplainReplicating();
    } else {
      choice_.kind == DistributionKind::kHash ? ExplainHashing() : ExplainRoundRobin();
      ExplainNotReplicating();
      ListFaults();
    }
    return fmt::to_string(fmt::join(sentences_, " "));
  }

 private:
  template <typename... Arguments>
  void Say(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    sentences_.push_back(fmt::format(format, std::forward<Arguments>(arguments)...));
  }
  const TableShape& ShapeOf(size_t table) const { return findings_.tables[table].version->shape; }

  void ExplainReplicating() {
    if (options_.against_replicating != Bar::kNone) {
      return Say("No other distribution would make its queries cheaper.");
    }
    Say("It is under the size limit, seldom changes and is joined with the larger table {}, so a "
        "copy on each node spares those joins a move.",
        ShapeOf(options_.largest_partner.value()).name);
  }

  void ExplainHashing() {
    const auto use = usage_.columns.find(choice_.keys[0]);
    if (choice_.keys.size() > 1 || use == usage_.columns.end() || use->second.keyed() == 0) {
      return Say("No other key would save movement.");
    }
    const std::string& key = shape_.FieldById(choice_.keys[0]).name;
    std::vector<std::string> partners;
    for (const TableColumn& partner : use->second.partners) {
      if (findings_.design[partner.table].keys == std::vector{partner.field}) {
        partners.push_back(ShapeOf(partner.table).name);
      }
    }
    if (!partners.empty()) {
      Say("With both hashed on their shared key {}, its joins with {} need no move.", key,
          fmt::join(partners, ", "));
    }
    if (use->second.grouped > 0) {
      Say("Hashed on {}, its groupings by that column need no move.", key);
    } else if (partners.empty()) {
      Say("Hashed on {}, it stays in place for joins on that column.", key);
    }
  }

  void ExplainRoundRobin() {
    Say("It has no clear key: {}.", options_.keys.empty()
                                        ? "no recorded query joins or groups on its columns"
                                        : "none that suits would save movement");
  }

  void ExplainNotReplicating() {
    if (options_.against_replicating == Bar::kTooLarge) {
      Say("It is over the size limit for replicating.");
    } else if (options_.against_replicating == Bar::kOftenChanged) {
      Say("It changes too often to be replicated.");
    } else if (options_.against_replicating == Bar::kNone) {
      Say("Replicated, it would cost every node more work than that would save.");
    }
  }

  // Of the unfit columns that are used more than the chosen key.
  void ListFaults() {
    const auto uses = [&](FieldId field) {
      const auto use = usage_.columns.find(field);
      return use != usage_.columns.end() ? use->second.keyed() : 0;
    };
    const double chosen = choice_.keys.empty() ? 0 : uses(choice_.keys[0]);
    std::vector<FieldId> unfit;
    for (const auto& [field, quality] : options_.keys) {
      if (!quality.fault.empty() && uses(field) >= chosen && choice_.keys != std::vector{field}) {
        unfit.push_back(field);
      }
    }
    std::ranges::sort(unfit, {}, [&](FieldId field) { return std::pair(-uses(field), field); });
    unfit.resize(std::min(unfit.size(), kMostFaultsTold));
    for (const FieldId field : unfit) {
      Say("Not {}: it {}.", shape_.FieldById(field).name, options_.keys.at(field).fault);
    }
  }

  const Findings& findings_;
  const TableShape& shape_;
  const TableUsage& usage_;
  const TableChoices& options_;
  const DistributionChoice& choice_;
  std::vector<std::string> sentences_;
};

}  // namespace

std::string ReasonFor(size_t table, const Findings& findings) {
  return Reasoner(table, findings).Text();
}

}  // namespace threescore::advisor
