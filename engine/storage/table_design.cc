#include "engine/storage/table_design.h"

#include <algorithm>

#include "engine/types/identifier.h"
#include "engine/types/text_form.h"

namespace threescore {
namespace {

std::string Joined(const auto& items, const auto& text_of) {
  std::string text;
  for (const auto& item : items) text += (text.empty() ? "" : ",") + text_of(item);
  return text;
}

std::string NamesOf(const TableShape& shape, const std::vector<FieldId>& fields) {
  return Joined(fields, [&](FieldId id) { return QuoteIdentifier(shape.FieldById(id).name); });
}

std::string DistributionText(const TableShape& shape) {
  if (shape.distribution == DistributionKind::kReplicate) return "replicate";
  if (shape.distribution == DistributionKind::kRoundRobin) return "round_robin";
  return fmt::format("hash({})", NamesOf(shape, shape.hash_keys));
}

std::string StorageText(const TableShape& shape, const TableDesign& design) {
  if (design.storage == StorageKind::kHeap) return "heap";
  return fmt::format(
      "clustered {} ({})",
      design.storage == StorageKind::kColumnstore ? "columnstore index order" : "index",
      Joined(design.order, [&](const OrderField& key) {
        return NamesOf(shape, {key.field}) + (key.descending ? " desc" : "");
      }));
}

std::string PartitionText(const TableShape& shape, const TableDesign& design) {
  const bool is_number = IsInteger(shape.FieldById(design.partition_field).type.id);
  const auto literal = [&](const Value& boundary) {
    const std::string text = BoundaryText(shape, boundary);
    return is_number ? text : SingleQuoted(text);
  };
  return fmt::format("{} range {} for values ({})", NamesOf(shape, {design.partition_field}),
                     design.range_right ? "right" : "left", Joined(design.boundaries, literal));
}

std::string CompressionText(const TableDesign& design) {
  if (design.archived.size() == design.partitions()) return "columnstore_archive";
  std::vector<std::pair<uint32_t, uint32_t>> runs;
  for (const uint32_t partition : design.archived) {
    if (runs.empty() || runs.back().second != partition) runs.emplace_back(partition + 1, 0);
    runs.back().second = partition + 1;
  }
  return fmt::format("columnstore_archive on partitions ({})", Joined(runs, [](const auto& run) {
                       return run.first == run.second
                                  ? std::to_string(run.first)
                                  : fmt::format("{} to {}", run.first, run.second);
                     }));
}

}  // namespace

Compression TableDesign::CompressionOf(size_t partition) const {
  if (storage == StorageKind::kHeap) return Compression::kLight;
  return std::ranges::binary_search(archived, partition) ? Compression::kArchive
                                                         : Compression::kUsual;
}

const TableDesign& DesignOf(const TableShape& shape) {
  static const TableDesign usual;
  return shape.design != nullptr ? *shape.design : usual;
}

std::string ClusteredIndexName(const TableShape& shape) {
  const TableDesign& design = DesignOf(shape);
  if (design.storage == StorageKind::kHeap) return "";
  return design.index_name.empty() ? fmt::format("clusteredindex_{}", shape.oid)
                                   : design.index_name;
}

std::vector<std::string> OptionsOf(const TableShape& shape) {
  const TableDesign& design = DesignOf(shape);
  std::vector<std::string> options = {"distribution=" + DistributionText(shape)};
  if (design.storage != StorageKind::kColumnstore || !design.order.empty()) {
    options.push_back("storage=" + StorageText(shape, design));
  }
  if (!design.index_name.empty()) {
    options.push_back("index_name=" + QuoteIdentifier(design.index_name));
  }
  if (design.partition_field != 0) options.push_back("partition=" + PartitionText(shape, design));
  if (!design.archived.empty()) options.push_back("data_compression=" + CompressionText(design));
  if (!design.statistics.empty()) {
    options.push_back("statistics=" + Joined(design.statistics, [&](const NamedStatistics& each) {
                        return fmt::format("{}({})", QuoteIdentifier(each.name),
                                           NamesOf(shape, each.fields));
                      }));
  }
  return options;
}

std::string BoundaryText(const TableShape& shape, const Value& boundary) {
  std::string text;
  AppendText(shape.FieldById(DesignOf(shape).partition_field).type, boundary, {}, text);
  return text;
}

}  // namespace threescore
