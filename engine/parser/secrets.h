#pragma once

#include <string>
#include <string_view>

namespace threescore {

// SQL text as logs and monitoring views may show it: each password or secret in it is '********'.
// The text need not parse, nor be UTF-8. What follows a secret that is badly quoted is hidden too.
std::string HideSecrets(std::string_view text);

}  // namespace threescore
