// The configuration file: TOML, with a key for each flag.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace threescore::server {

struct ConfigEntry {
  std::string key;
  std::string text;  // The value as it would be typed after its flag.
  bool is_boolean = false;
  std::string place;  // "FILE, line N", for messages.
};

// In the order of the file. Throws F0000, naming the line, for what is not TOML, for a value that
// no flag could take, and for a key that is not among `keys`.
std::vector<ConfigEntry> ReadConfigFile(const std::string& path, std::span<const std::string> keys);

}  // namespace threescore::server
