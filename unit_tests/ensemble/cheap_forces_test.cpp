#include "ensemble/cheap_forces.hpp"

#include "ensemble/checkpoint.hpp"
#include "support/forces.hpp"

namespace trefoil::test {
namespace {

using detail::ChainTerms;

class CheapForces : public testing::Test {
 protected:
  static detail::Algorithm one_flavour(const std::string& more = "") {
    return detail::parse_algorithm("[[action]]\nkind = 'one_flavour'\nkappa = 0.12\ncsw = 1.3\n" + more);
  }

  MomentumField<double> force_in(ChainTerms& terms) const {
    terms.cover_spectra();
    terms.terms()[0][0]->refresh(1);
    return force_of(terms.terms()[0], u.lattice());
  }

  GaugeField<double> u = noise_links(small_lattice());
  detail::ForceRanges ranges;
};

TEST_F(CheapForces, AreOnlyForLargeLatticesAndFilesThatLeaveThemOpen) {
  ChainTerms small(u, one_flavour(), ranges);
  ChainTerms given(u, one_flavour("force_accuracy = 1e-10"), ranges, 1);
  const auto exact = force_in(small);
  EXPECT_EQ(distance(force_in(given), exact), 0);
  ChainTerms with_range(u, one_flavour("range = [1e-3, 5]"), ranges, 1);
  EXPECT_GT(distance(force_in(with_range), exact), 1e-6);
  EXPECT_TRUE(ranges.empty());

  ChainTerms open(u, one_flavour(), ranges, 1);
  const double error = distance(force_in(open), exact);
  EXPECT_GT(error, 1e-6);
  EXPECT_LT(error, 1e-2);
  EXPECT_EQ(action_of(open.terms()[0], u.lattice()), action_of(small.terms()[0], u.lattice()));
}

TEST_F(CheapForces, KeepTheirRangeOverOtherLinksAndARestart) {
  ChainTerms terms(u, one_flavour(), ranges, 1);
  EXPECT_TRUE(terms.cover_spectra());
  MomentumField<double> p(u.lattice());
  draw_gaussian(p, 2);
  update_links(u, 0.05, p);
  EXPECT_FALSE(terms.cover_spectra());

  detail::ChainState chain;
  chain.action = "[]";
  chain.force_ranges = ranges;
  detail::ForceRanges stored = detail::parse_checkpoint_note(checkpoint_note(chain)).force_ranges;
  ChainTerms restarted(u, one_flavour(), stored, 1);
  EXPECT_EQ(distance(force_in(restarted), force_in(terms)), 0);
  EXPECT_EQ(stored, ranges);
}

TEST_F(CheapForces, WidenARangeThatTheSpectrumHasLeft) {
  ChainTerms terms(u, one_flavour(), ranges, 1);
  terms.cover_spectra();
  SpectralRange& range = ranges.begin()->second;
  const SpectralRange first = std::exchange(range, {1, 9});
  EXPECT_TRUE(terms.cover_spectra());
  EXPECT_EQ(range, (SpectralRange{first.least, 9}));
  EXPECT_FALSE(terms.cover_spectra());
}

}  // namespace
}  // namespace trefoil::test
