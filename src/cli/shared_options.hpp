// The options that several commands have.
#pragma once

#include "arguments.hpp"
#include "option_kinds.hpp"

namespace trefoil::cli {

/// With the options that nearly all have.
CLI::App& add_command(CLI::App& app, Arguments& a, Command command, const std::string& name, const std::string& help);
void add_time_limit(CLI::App& sub, Arguments& a);
void add_boundary(CLI::App& sub, Arguments& a);
/// The links and the parameters of an operator.
void add_quarks(CLI::App& sub, Arguments& a);
/// Those, and its solver.
void add_operator(CLI::App& sub, Arguments& a);

/// flow, mesons, spectrum, reweight and measure
void add_measuring_commands(CLI::App& app, Arguments& a);

}  // namespace trefoil::cli
