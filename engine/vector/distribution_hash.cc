// The hash is part of the stored format: changing anything here misplaces stored rows.
//
// Each key gives a 64-bit word. A row's state starts at kSeed and takes in its keys in order, as
// state = Mix(state + word). Its distribution is (state >> 32) * 60 >> 32. The words:
//
//   NULL           kNullWord
//   integer        the value; for an enum, the id of the label
//   numeric        without trailing zero decimals, m / 10^s: m itself if s is 0 and m fits in 64
//                  bits; WideWord(m) + s up to 38 digits and decimals; otherwise as its text
//   float          its bits as a double, with one zero and one NaN
//   string         XXH3-64 of its bytes; bpchar without its padding; under a collation of SQL
//                  Server's, of its folded text without that; under another by which equal values
//                  can differ in their bytes, of its sort key
//   jsonb          XXH3-64 of its CanonicalBytes
//   interval       WideWord of its span in microseconds
//   array, record  the state that its items give as keys
#include "engine/vector/distribution_hash.h"

#define XXH_INLINE_ALL  // libpg_query exports an older xxHash.
#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "engine/types/folding.h"
#include "engine/types/json/json_writer.h"
#include "engine/types/utf8.h"
#include "engine/vector/access.h"
#include "engine/vector/arrays.h"
#include "engine/vector/folded_strings.h"
#include "engine/vector/numerics.h"
#include "engine/vector/transform.h"
#include "engine/vector/vectorize.h"

namespace threescore {
namespace {

constexpr uint64_t kSeed = 0x9e3779b97f4a7c15;
constexpr uint64_t kNullWord = 0x6e756c6c6e756c6c;
constexpr uint64_t kNanWord = 0x7ff8000000000000;
// Rows hashed at a time, so that their states stay in the first-level cache.
constexpr size_t kChunkRows = 1024;

// SplitMix64's finaliser.
uint64_t Mix(uint64_t x) {
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
  x = (x ^ x >> 27) * 0x94d049bb133111eb;
  return x ^ x >> 31;
}

uint64_t WideWord(Int128 x) { return Mix(Mix(static_cast<uint64_t>(x)) + (x >> 64)); }

uint64_t BytesWord(const Type& type, std::string_view text) {
  if (type.id == TypeId::kBpchar) text = WithoutPadding(text);
  return XXH3_64bits(text.data(), text.size());
}

uint64_t StringWord(const Type& type, std::string_view text) {
  if (type.id == TypeId::kJsonb) {
    JsonbBuilder scratch;
    return BytesWord(type, CanonicalBytes(Jsonb(text), scratch));
  }
  if (const std::optional<Folding> folding = FoldingOf(type)) {
    std::string folded;
    AppendFolded(*folding, text, folded);
    return BytesWord(TypeId::kBpchar, folded);
  }
  if (!EqualsAsHeld(type)) {
    std::string key;
    AppendSortKey(type, Value(std::string(text)), key);
    return XXH3_64bits(key.data(), key.size());
  }
  return BytesWord(type, text);
}

uint64_t FloatWord(double x) { return std::isnan(x) ? kNanWord : std::bit_cast<uint64_t>(x + 0.0); }

template <typename T>
uint64_t DecimalWord(T unscaled, int scale) {
  for (; scale > 0 && unscaled % 10 == 0; --scale) unscaled /= 10;
  if (scale == 0 && unscaled == static_cast<int64_t>(unscaled)) return unscaled;
  return WideWord(unscaled) + scale;
}

uint64_t NumericWord(const Numeric& numeric) {
  std::string text = numeric.ToString();
  if (text.find('.') != std::string::npos) {
    text.erase(text.find_last_not_of('0') + 1);
    if (text.back() == '.') text.pop_back();
  }
  const Numeric trimmed = Numeric::Parse(text);
  if (trimmed.scale() <= kMaxFastDigits) {
    if (const auto fast = trimmed.Unscaled(trimmed.scale())) {
      return DecimalWord(*fast, trimmed.scale());
    }
  }
  return StringWord(TypeId::kText, text);
}

uint64_t ValueWord(const Type& type, const Value& value) {
  if (value.is_null()) return kNullWord;
  switch (type.representation()) {
    case Representation::kInteger:
      return value.integer();
    case Representation::kFloat:
      return FloatWord(value.real());
    case Representation::kNumeric:
      return NumericWord(value.numeric());
    case Representation::kString:
      return StringWord(type, value.string());
    case Representation::kInterval:
      return WideWord(value.interval().Span());
    default:
      break;
  }
  uint64_t state = kSeed;
  for (size_t i = 0; i < value.items().size(); ++i) {
    const Type& item_type = (*type.children)[type.id == TypeId::kArray ? 0 : i];
    state = Mix(state + ValueWord(item_type, value.items()[i]));
  }
  return state;
}

// The words of one key's rows. NULL rows get any word.
class KeyWords {
 public:
  KeyWords(const Type& type, const Vector& key) : type_(type), key_(key) {
    if (key.dictionary == nullptr || key.constant || key.dictionary->size > key.size) return;
    for (size_t i = 0; i < key.dictionary->size; ++i) {
      entry_words_.push_back(StringWord(type, StringAt(*key.dictionary, i)));
    }
  }

  void Write(const Vector& chunk, uint64_t* words) const {
    const size_t rows = chunk.size;
    const auto fill = [&](const auto& word_at) {
      for (size_t i = 0; i < rows; ++i) words[i] = word_at(i);
    };
    if (chunk.constant) {
      std::fill_n(words, rows, ValueWord(type_, chunk.ValueAt(type_, 0)));
    } else if (chunk.layout == Layout::kArray) {
      WriteArrays(chunk, words);
    } else if (chunk.layout == Layout::kRecord) {
      WriteRecords(chunk, words);
    } else if (!entry_words_.empty()) {
      fill([&](size_t i) { return entry_words_[IntegerAt(chunk, i)]; });
    } else if (type_.representation() == Representation::kString && EqualsAsHeld(type_)) {
      fill([&](size_t i) { return BytesWord(type_, StringAt(chunk, i)); });
    } else if (const std::optional<Folding> folding = FoldingOf(type_)) {
      const Vector folded = FoldStrings(*folding, chunk);
      const Type padded = TypeId::kBpchar;
      fill([&](size_t i) { return BytesWord(padded, StringAt(folded, i)); });
    } else if (type_.representation() == Representation::kString) {
      fill([&](size_t i) { return StringWord(type_, StringAt(chunk, i)); });
    } else if (HasBounds(chunk) && chunk.scale == 0) {
      VisitInteger(chunk.layout, [&]<typename T>(T) {
        ForEachRow(rows, [=, in = chunk.values<T>()](size_t i) { words[i] = in[i]; });
      });
    } else if (HasBounds(chunk)) {
      fill([&](size_t i) { return DecimalWord(IntegerAt(chunk, i), chunk.scale); });
    } else if (chunk.layout == Layout::kInt128) {
      fill([&](size_t i) { return DecimalWord(WideAt(chunk, i), chunk.scale); });
    } else if (chunk.layout == Layout::kFloat) {
      fill([&](size_t i) { return FloatWord(chunk.values<double>()[i]); });
    } else {
      fill([&](size_t i) { return ValueWord(type_, chunk.ValueAt(type_, i)); });
    }
    if (const uint8_t* nulls = chunk.nulls.get(); nulls != nullptr && !chunk.constant) {
      ForEachRow(rows, [=](size_t i) { words[i] = nulls[i] != 0 ? kNullWord : words[i]; });
    }
  }

  const Vector& key() const { return key_; }

 private:
  static std::shared_ptr<uint64_t> WordsOf(const Type& type, const Vector& items) {
    auto words = AllocateArray<uint64_t>(items.size);
    KeyWords(type, items).Write(items, words.get());
    return words;
  }

  void WriteArrays(const Vector& chunk, uint64_t* words) const {
    const Vector arrays = TrimElements(chunk);
    const auto elements = WordsOf(type_.element(), FlatElements(arrays));
    for (size_t row = 0; row < arrays.size; ++row) {
      const ArrayEntry entry = EntryAt(arrays, row);
      uint64_t state = kSeed;
      for (const uint64_t word : std::span(elements.get() + entry.offset, entry.length))
        state = Mix(state + word);
      words[row] = state;
    }
  }

  void WriteRecords(const Vector& records, uint64_t* words) const {
    std::fill_n(words, records.size, kSeed);
    for (size_t field = 0; field < records.children->size(); ++field) {
      const auto items = WordsOf((*type_.children)[field], (*records.children)[field]);
      ForEachRow(records.size,
                 [=, in = items.get()](size_t i) { words[i] = Mix(words[i] + in[i]); });
    }
  }

  const Type& type_;
  const Vector& key_;
  std::vector<uint64_t> entry_words_;
};

// Calls take(first row, rows, their states) for each chunk.
void HashChunks(std::span<const Type> types, std::span<const Vector> keys, size_t size,
                const auto& take) {
  std::vector<KeyWords> sources;
  sources.reserve(keys.size());
  for (size_t i = 0; i < keys.size(); ++i) sources.emplace_back(types[i], keys[i]);
  const auto buffer = AllocateArray<uint64_t>(2 * kChunkRows);
  uint64_t* states = buffer.get();
  uint64_t* words = states + kChunkRows;
  for (size_t start = 0; start < size; start += kChunkRows) {
    const size_t rows = std::min(kChunkRows, size - start);
    std::fill_n(states, rows, kSeed);
    for (const KeyWords& source : sources) {
      source.Write(Slice(source.key(), start, rows), words);
      ForEachRow(rows, [=](size_t i) { states[i] = Mix(states[i] + words[i]); });
    }
    take(start, rows, states);
  }
}

}  // namespace

void ComputeDistributions(std::span<const Type> types, std::span<const Vector> keys,
                          std::span<uint8_t> out) {
  HashChunks(types, keys, out.size(), [&](size_t start, size_t rows, const uint64_t* states) {
    ForEachRow(rows, [=, to = out.data() + start](size_t i) {
      to[i] = (states[i] >> 32) * kDistributions >> 32;
    });
  });
}

void HashKeys(std::span<const Type> types, std::span<const Vector> keys, std::span<uint64_t> out) {
  HashChunks(types, keys, out.size(), [&](size_t start, size_t rows, const uint64_t* states) {
    std::copy_n(states, rows, out.data() + start);
  });
}

}  // namespace threescore
