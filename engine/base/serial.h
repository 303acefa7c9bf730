// Writes plain data as bytes and reads it back.
//
//   integer, enum, bool   LEB128 (zigzag first if signed)
//   double                8 bytes, little endian
//   string, vector        count, then the items
//   optional, shared_ptr  0, or 1 and the item
//   variant               index, then the item
//   struct                the members that its `static auto Fields(auto& self)` ties, in order;
//                         or whatever its `Serialize(ByteWriter&)` and `Deserialize(ByteReader&)`
//                         do
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <variant>
#include <vector>

namespace threescore {

template <typename T, template <typename...> class Template>
inline constexpr bool kIsInstanceOf = false;
template <template <typename...> class Template, typename... Args>
inline constexpr bool kIsInstanceOf<Template<Args...>, Template> = true;

class ByteWriter {
 public:
  void WriteVarint(uint64_t value);
  void WriteRaw(const void* data, size_t size) {
    bytes_.append(static_cast<const char*>(data), size);
  }

  template <typename T>
  void Write(const T& item) {
    if constexpr (std::is_enum_v<T>) {
      Write(static_cast<std::underlying_type_t<T>>(item));
    } else if constexpr (std::is_floating_point_v<T>) {
      WriteRaw(&item, sizeof item);
    } else if constexpr (std::is_unsigned_v<T>) {
      WriteVarint(item);
    } else if constexpr (std::is_signed_v<T>) {
      WriteVarint(static_cast<uint64_t>(item) << 1 ^ (item < 0 ? UINT64_MAX : 0));
    } else if constexpr (std::is_convertible_v<T, std::string_view>) {
      WriteVarint(item.size());
      WriteRaw(item.data(), item.size());
    } else if constexpr (kIsInstanceOf<T, std::vector>) {
      WriteVarint(item.size());
      for (const auto& element : item) Write(element);
    } else if constexpr (kIsInstanceOf<T, std::optional> || kIsInstanceOf<T, std::shared_ptr>) {
      Write(static_cast<bool>(item));
      if (item) Write(*item);
    } else if constexpr (kIsInstanceOf<T, std::variant>) {
      WriteVarint(item.index());
      std::visit([this](const auto& alternative) { this->Write(alternative); }, item);
    } else if constexpr (requires { item.Serialize(*this); }) {
      item.Serialize(*this);
    } else if constexpr (!std::is_empty_v<T>) {
      std::apply([this](const auto&... field) { (this->Write(field), ...); }, T::Fields(item));
    }
  }

  const std::string& bytes() const { return bytes_; }
  std::string Finish() { return std::move(bytes_); }

 private:
  std::string bytes_;
};

// Throws XX001 if the bytes are cut short.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  uint64_t ReadVarint();
  std::string_view ReadRaw(size_t size);
  std::string_view rest() const { return rest_; }

  template <typename T>
  T Read() {
    if constexpr (std::is_enum_v<T>) {
      return static_cast<T>(Read<std::underlying_type_t<T>>());
    } else if constexpr (std::is_floating_point_v<T>) {
      T item;
      ReadRaw(sizeof item).copy(reinterpret_cast<char*>(&item), sizeof item);
      return item;
    } else if constexpr (std::is_unsigned_v<T>) {
      return static_cast<T>(ReadVarint());
    } else if constexpr (std::is_signed_v<T>) {
      const uint64_t zigzag = ReadVarint();
      return static_cast<T>(zigzag >> 1 ^ -(zigzag & 1));
    } else if constexpr (std::is_convertible_v<T, std::string_view>) {
      return T(ReadRaw(ReadVarint()));
    } else if constexpr (kIsInstanceOf<T, std::vector>) {
      T items;
      for (uint64_t left = ReadVarint(); left > 0; --left) {
        items.push_back(Read<typename T::value_type>());
      }
      return items;
    } else if constexpr (kIsInstanceOf<T, std::optional>) {
      return Read<bool>() ? T(Read<typename T::value_type>()) : T();
    } else if constexpr (kIsInstanceOf<T, std::shared_ptr>) {
      using Item = std::remove_const_t<typename T::element_type>;
      return Read<bool>() ? std::make_shared<Item>(Read<Item>()) : nullptr;
    } else if constexpr (kIsInstanceOf<T, std::variant>) {
      return ReadAlternative<T>(ReadVarint());
    } else if constexpr (requires { T::Deserialize(*this); }) {
      return T::Deserialize(*this);
    } else if constexpr (std::is_empty_v<T>) {
      return T{};
    } else {
      T item{};
      std::apply([this](auto&... field) { (this->ReadInto(field), ...); }, T::Fields(item));
      return item;
    }
  }

  template <typename T>
  void ReadInto(T& item) {
    item = Read<T>();
  }

  [[noreturn]] static void ThrowMalformed();

 private:
  template <typename Variant, size_t Index = 0>
  Variant ReadAlternative(uint64_t index) {
    if constexpr (Index == std::variant_size_v<Variant>) {
      ThrowMalformed();
    } else {
      if (index != Index) return ReadAlternative<Variant, Index + 1>(index);
      return Variant(std::in_place_index<Index>,
                     Read<std::variant_alternative_t<Index, Variant>>());
    }
  }

  std::string_view rest_;
};

}  // namespace threescore
