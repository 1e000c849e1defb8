#include "ensemble/tune_split.hpp"

#include "support/support.hpp"

namespace trefoil::test {
namespace {

/// On unit links without boundary phases, the least singular value is about 2 (1 - 8 kappa).
std::vector<double> twists_for_the_probe(const std::string& keys) {
  const GaugeField<double> u(small_lattice());
  const detail::Algorithm algorithm = detail::parse_algorithm("[[action]]\ntheta = [0, 0, 0, 0]\n" + keys);
  detail::TermBuilder builder(u, algorithm.actions);
  const TuneOptions options;
  detail::SplitTuner tuner(builder, algorithm.actions[0], options);
  return tuner.without_stiff_modes().split.value().values;
}

TEST(SplitTuner, ProbesLightQuarksOnThePathOfASplit) {
  for (const std::string kind : {"kind = 'two_flavours'\n", "kind = 'one_flavour'\n"}) {
    const std::vector<double> twists = twists_for_the_probe(kind + "kappa = 0.1248\n");
    ASSERT_EQ(twists.size(), 3);
    EXPECT_LT(twists.front(), 0.1);
    EXPECT_TRUE(twists_for_the_probe(kind + "kappa = 0.1\n").empty());
    EXPECT_EQ(twists_for_the_probe(kind + "kappa = 0.1248\nhasenbusch_schur_mu = [0.7]\n"), std::vector{0.7});
  }
}

}  // namespace
}  // namespace trefoil::test
