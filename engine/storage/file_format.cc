#include "engine/storage/file_format.h"

#include <algorithm>

#include "engine/storage/encoding/checks.h"
#include "engine/storage/hashing.h"
#include "engine/vector/distribution_hash.h"

namespace threescore {
namespace {

constexpr std::string_view kMagic = "3SCF";

template <typename T>
void WriteFixed(T value, ByteWriter& writer) {
  writer.WriteRaw(&value, sizeof value);
}

template <typename T>
T ReadFixed(ByteReader& reader) {
  T value;
  reader.ReadRaw(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

struct Trailer {
  explicit Trailer(std::string_view tail) {
    RequireWellFormed(tail.size() >= kTrailerBytes);
    ByteReader reader(tail.substr(tail.size() - kTrailerBytes));
    footer_bytes = ReadFixed<uint32_t>(reader);
    version = ReadFixed<uint32_t>(reader);
    if (reader.ReadRaw(kMagic.size()) != kMagic) {
      throw SqlError(SqlState::kDataCorrupted, "it does not end as a column file does");
    }
    checksum = ReadFixed<uint64_t>(reader);
  }

  uint32_t footer_bytes, version;
  uint64_t checksum;
};

void CheckZones(const Footer& footer, const DataFile& file) {
  std::vector<uint64_t> distribution_rows(kDistributions);
  uint64_t previous = 0;
  for (const std::vector<StoredZone>& block : footer.blocks) {
    uint64_t block_rows = 0;
    for (const auto [distribution, rows] : block) {
      RequireWellFormed(distribution >= previous && distribution < kDistributions);
      RequireWellFormed(rows > 0 && rows <= kBatchRows);
      distribution_rows[distribution] += rows;
      block_rows += rows;
      previous = distribution;
    }
    RequireWellFormed(block_rows > 0 && block_rows <= kMaxBlockRows);
  }
  if (!std::ranges::equal(distribution_rows, file.distribution_rows)) {
    throw SqlError(SqlState::kDataCorrupted, "it does not have the rows that the catalog lists");
  }
}

void CheckFormulas(const Footer& footer) {
  Formulas formulas;
  for (const StoredColumn& column : footer.columns) {
    RequireWellFormed(!column.formula || (MayHaveFormula(column.type) && !column.lists));
    formulas.push_back(column.formula);
  }
  RequireWellFormed(AreWellFounded(formulas));
}

void PlaceChunks(Footer& footer, uint64_t total_bytes) {
  uint64_t offset = 0;
  const auto place = [&](Chunk& chunk) {
    RequireWellFormed(chunk.bytes <= total_bytes - offset);
    chunk.offset = offset;
    offset += chunk.bytes;
  };
  for (StoredColumn& column : footer.columns) {
    RequireWellFormed(column.blocks.size() == footer.blocks.size());
    if (column.dictionary) place(*column.dictionary);
    if (column.lists) {
      const auto key = std::ranges::find(footer.columns, column.lists->key, &StoredColumn::field);
      RequireWellFormed(key != footer.columns.end() && !key->lists && !key->formula);
      place(column.lists->chunk);
    }
    std::ranges::for_each(column.blocks, place);
    if (column.digests) {
      place(column.digests->zone_map);
      place(column.digests->summary);
    }
  }
  for (StoredKeyIndex& index : footer.indexes) {
    RequireWellFormed(index.pages.size() == index.first_hashes.size());
    RequireWellFormed(std::ranges::is_sorted(index.first_hashes));
    std::ranges::for_each(index.pages, place);
  }
  RequireWellFormed(offset == total_bytes);
}

}  // namespace

Chunk Chunk::Of(std::string_view contents) { return {contents.size(), HashBytes(contents)}; }

void Chunk::Serialize(ByteWriter& writer) const {
  writer.Write(bytes);
  WriteFixed(checksum, writer);
}

Chunk Chunk::Deserialize(ByteReader& reader) {
  return {reader.ReadVarint(), ReadFixed<uint64_t>(reader)};
}

std::string WriteFooter(const Footer& footer) {
  ByteWriter writer;
  writer.Write(footer);
  WriteFixed<uint32_t>(writer.bytes().size(), writer);
  WriteFixed(kFileFormatVersion, writer);
  writer.WriteRaw(kMagic.data(), kMagic.size());
  WriteFixed(HashBytes(writer.bytes()), writer);
  return writer.Finish();
}

uint64_t FooterBytes(std::string_view trailer) {
  return Trailer(trailer).footer_bytes + kTrailerBytes;
}

Footer ParseFooter(std::string_view bytes, const DataFile& file) {
  const Trailer trailer(bytes);
  if (HashBytes(bytes.substr(0, bytes.size() - sizeof trailer.checksum)) != trailer.checksum) {
    throw SqlError(SqlState::kDataCorrupted, "the checksum of its footer does not match");
  }
  if (trailer.version != kFileFormatVersion) {
    throw SqlError(SqlState::kFeatureNotSupported, "file \"{}\" has format version {}", file.name,
                   trailer.version)
        .Detail("This server reads version {}.", kFileFormatVersion)
        .Hint("Run the release of Threescore that wrote it, or a later one.");
  }
  ByteReader reader(bytes.substr(0, bytes.size() - kTrailerBytes));
  auto footer = reader.Read<Footer>();
  RequireWellFormed(reader.rest().empty());
  CheckZones(footer, file);
  CheckFormulas(footer);
  PlaceChunks(footer, file.bytes - bytes.size());
  return footer;
}

void VerifyChunk(const Chunk& chunk, std::string_view contents) {
  if (HashBytes(contents) != chunk.checksum) {
    throw SqlError(SqlState::kDataCorrupted, "the checksum of {} bytes at offset {} does not match",
                   chunk.bytes, chunk.offset);
  }
}

}  // namespace threescore
