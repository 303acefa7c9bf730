// inet and cidr: an IPv4 or IPv6 address, and how many of its first bits name the network. Both are
// held in bytes that sort as PostgreSQL orders the values:
//
//   held := size:u8 network:bytes[size] prefix:u8 address:bytes[size]      size is 4 or 16
#pragma once

#include <string>
#include <string_view>

#include "engine/types/type.h"

namespace threescore {

struct Inet {
  static Inet FromHeld(std::string_view held);
  std::string ToHeld() const;

  // The bits of the address that come after the first `bits`.
  UInt128 HostMask(int bits) const {
    return bits == width ? 0 : ~UInt128{0} >> (128 - width + bits);
  }
  // With the bits after the prefix cleared.
  Inet Network() const { return {address & ~HostMask(prefix), width, prefix}; }
  // The address alone, as it prints.
  std::string Host() const;
  // Always with the prefix.
  std::string ToString() const;

  UInt128 address = 0;
  int width = 32;  // Or 128.
  int prefix = 32;
};

// `type` is kInet or kCidr. The text form throws 22P02, and the binary one 22P03.
Inet ParseInet(TypeId type, std::string_view text);
Inet ParseBinaryInet(TypeId type, std::string_view bytes);
std::string InetText(TypeId type, const Inet& inet);
std::string InetBinary(TypeId type, const Inet& inet);

// A network without the parts of its address that the prefix does not reach, such as 10.1/16.
std::string AbbreviateCidr(const Inet& network);

}  // namespace threescore
