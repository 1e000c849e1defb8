// Runs the chain of a run file, and so links all that a static library depends on.
#include <cstdio>
#include <trefoil/trefoil.hpp>

int main(int argc, char** argv) try {
  const trefoil::Runtime runtime(argc, argv);
  const trefoil::RunFile run(runtime.world(), argv[1]);
  trefoil::run_chain(runtime.world(), run);
  return std::ssize(trefoil::read_history(runtime.world(), run.output()).rows) == run.trajectories() ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "chain: %s\n", error.what());
  return 1;
}
