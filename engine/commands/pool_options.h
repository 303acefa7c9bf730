// Synapse's options of CREATE DATABASE and ALTER DATABASE. They concern the server's one pool.
#pragma once

#include <optional>
#include <span>

#include "engine/commands/command_context.h"
#include "engine/execution/pool_control.h"

namespace threescore::commands {

bool IsPoolOption(const ast::Option& option);

// The level that the pool's options among these ask for. Throws for a bad one.
std::optional<ServiceLevel> RequestedLevel(std::span<const ast::Option> options,
                                           const SessionContext& session);

void ScalePool(const ServiceLevel& level, const CommandContext& context);

}  // namespace threescore::commands
