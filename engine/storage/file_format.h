// The frame of a column file: where its chunks are, and how to tell that they are whole.
//
//   file    := chunk* footer footer_bytes:u32 version:u32 "3SCF" checksum:u64
//   footer  := Footer, as base/serial.h writes it
//
// The checksum is the XXH3 of all from the footer to the magic, and the footer has each chunk's.
// The last 20 bytes keep their meaning in every version. The chunks lie in the footer's order:
//
//   chunk*  := column* index*
//   column  := dictionary? lists? block* (zone_map summary)?
//   index   := page*
//
// For those see encoding/vector_codec.h, encoding/value_lists.h, encoding/formula.h, zone_map.h,
// column_summary.h and key_index.h.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/base/serial.h"
#include "engine/storage/encoding/formula.h"
#include "engine/storage/table.h"

namespace threescore {

inline constexpr uint32_t kFileFormatVersion = 1;
inline constexpr size_t kMaxBlockRows = 65536;
inline constexpr size_t kTrailerBytes = 20;

// bytes:varint checksum:u64
struct Chunk {
  uint64_t bytes = 0, checksum = 0;
  uint64_t offset = 0;  // Worked out by ParseFooter.

  static Chunk Of(std::string_view contents);
  void Serialize(ByteWriter& writer) const;
  static Chunk Deserialize(ByteReader& reader);
};

struct StoredZone {
  uint64_t distribution = 0, rows = 0;

  static auto Fields(auto& self) { return std::tie(self.distribution, self.rows); }
};

// What could be worked out from the blocks, and in a small file is.
struct DigestChunks {
  Chunk zone_map, summary;

  static auto Fields(auto& self) { return std::tie(self.zone_map, self.summary); }
};

struct StoredLists {
  FieldId key = 0;  // A column of the file that has no lists and no formula.
  uint64_t memory_bytes = 0;
  Chunk chunk;

  static auto Fields(auto& self) { return std::tie(self.key, self.memory_bytes, self.chunk); }
};

struct StoredColumn {
  FieldId field = 0;
  TypeId type = TypeId::kUnknown;
  uint64_t dictionary_memory_bytes = 0;
  std::optional<Chunk> dictionary;
  std::optional<StoredLists> lists;
  std::optional<Formula> formula;  // Never with lists.
  std::vector<Chunk> blocks;
  std::optional<DigestChunks> digests;

  static auto Fields(auto& self) {
    return std::tie(self.field, self.type, self.dictionary_memory_bytes, self.dictionary,
                    self.lists, self.formula, self.blocks, self.digests);
  }
};

struct StoredKeyIndex {
  KeyColumns key;
  std::vector<uint64_t> first_hashes;  // Of the pages; 40 bits each.
  std::vector<Chunk> pages;

  static auto Fields(auto& self) { return std::tie(self.key, self.first_hashes, self.pages); }
};

struct Footer {
  std::vector<std::vector<StoredZone>> blocks;
  std::vector<StoredColumn> columns;
  std::vector<StoredKeyIndex> indexes;

  static auto Fields(auto& self) { return std::tie(self.blocks, self.columns, self.indexes); }
};

// All that follows the chunks.
std::string WriteFooter(const Footer& footer);

// The size of that, going by its last kTrailerBytes. Throws XX001 if they are not a trailer.
uint64_t FooterBytes(std::string_view trailer);
// Throws XX001 unless it is whole and describes `file`, and 0A000 for a later version.
Footer ParseFooter(std::string_view bytes, const DataFile& file);

// Throws XX001 if the bytes are not the chunk's.
void VerifyChunk(const Chunk& chunk, std::string_view contents);

}  // namespace threescore
