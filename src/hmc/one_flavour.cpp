#include "algebra/random.hpp"
#include "field/vectors.hpp"
#include "hmc/rational_term.hpp"
#include "solver/spectrum.hpp"

namespace trefoil {
namespace {

using namespace detail;

/// The spectrum of M^dagger M, which the pieces of one flavour estimate once for each set of links.
class SharedSpectrum {
 public:
  SharedSpectrum(const TermOperator& m, int max_iterations) : m_(m), max_iterations_(max_iterations) {}

  const SpectralRange& now() {
    const std::uint64_t version = m_.dirac->source.data().version();
    if (version != version_) ends_ = estimate_spectrum(m_.front, max_iterations_);
    version_ = version;
    return ends_;
  }

 private:
  TermOperator m_;
  int max_iterations_;
  SpectralRange ends_{};
  std::uint64_t version_ = 0;  ///< of the links that have those ends
};

/// S = sum phi^dagger w^(-1/2n) phi over n pseudofermions, where w is a ratio of shifts of M^dagger M. The heaviest
/// piece also has half the log-determinant.
class RootTerm : public RationalTerm {
 public:
  struct Factor {
    ShiftRatio w;
    RationalPiece piece;
    std::optional<SpectralRange> range;
    std::optional<SpectralRange> force_range;
  };

  RootTerm(std::string name, const SmearedLinks& links, const TermOperator& m, const Factor& factor,
           std::shared_ptr<SharedSpectrum> spectrum)
      : RationalTerm(std::move(name), links, m, factor.piece, !factor.w.heavy),
        w_(factor.w),
        power_(0.5 / factor.piece.pseudofermions),
        is_range_given_(factor.range.has_value()),
        is_force_fixed_(factor.range || factor.piece.force_accuracy > rational_accuracy),
        spectrum_(std::move(spectrum)),
        range_(factor.range.value_or(SpectralRange{})) {
    agree(phi_.lattice().communicator(), [&] {
      if (factor.range) require_range(range_);
      if (!is_force_fixed_) return;
      const double accuracy = factor.piece.force_accuracy;
      force_ = accuracy > rational_accuracy ? fit_power(w_, -power_, *factor.force_range, accuracy)
                                            : approximate_power(w_, -power_, range_);
    });
  }

  void refresh(std::uint64_t seed) override {
    const Call call(phi_.lattice());
    start_trajectory();
    follow_spectrum();
    const SpectralRange with_room{rough_.least / 64, 2 * rough_.largest};  // for a trajectory
    if (!is_force_fixed_ && range_ != with_room) {
      force_ = approximate_power(w_, -power_, with_room);
      range_ = with_room;
    }
    check_spectrum();
    const Rational heatbath = approximation(power_ / 2);
    auto eta = temporary();
    for (int i = 0; i < phi_.batch(); ++i) {
      draw_vectors(eta, i == 0 ? seed : RandomStream(seed, Purpose::pseudofermion, i, 0).bits());
      auto phi = phi_.member(i);
      copy(phi, apply(heatbath, eta));
    }
  }

  void add_action(ActionSum& sum) override {
    const Call call(phi_.lattice());
    require_drawn();
    check_spectrum();
    follow_spectrum();
    action_ = approximation(-power_);
    RationalTerm::add_action(sum);
  }

  [[nodiscard]] SpectralRange spectrum() const { return spectrum_->now(); }

 private:
  /// In powers of two, so that rounding errors change nothing.
  void follow_spectrum() {
    const SpectralRange found = spectrum();
    rough_ = {std::ldexp(1.0, std::ilogb(found.least)), std::ldexp(1.0, std::ilogb(1.5 * found.largest))};
  }

  /// For the present links alone, so it needs no room for a trajectory. It is as good as the function itself.
  const Rational& approximation(double power) {
    const SpectralRange range{rough_.least / 2, 2 * rough_.largest};
    const std::tuple key{power, range.least, range.largest};
    if (!approximations_.contains(key)) approximations_[key] = approximate_power(w_, power, range);
    return approximations_[key];
  }

  void check_spectrum() const {
    const SpectralRange found = spectrum();
    if (is_force_fixed_ && !is_range_given_) return;
    if (found.least >= range_.least && found.largest <= range_.largest) return;
    fail(
        "the spectrum of M^dagger M, from {:.3g} to {:.3g}, has left the range of the rational approximation, from "
        "{:.3g} to {:.3g}; give a wider range",
        found.least, found.largest, range_.least, range_.largest);
  }

  ShiftRatio w_;
  double power_;
  bool is_range_given_;
  bool is_force_fixed_;
  std::shared_ptr<SharedSpectrum> spectrum_;
  SpectralRange range_;  ///< the given one, or that of an exact force in this trajectory
  std::map<std::tuple<double, double, double>, Rational> approximations_;
};

void check_piece(const RationalPiece& piece, const DiracParameters& quarks, bool has_range) {
  const FermionOptions& options = piece.options;
  if (options.solver.method != Method::cg || options.history > 0) {
    fail("one_flavour: its solver is multi-shift CG, which takes no other method and no history");
  }
  if (options.solver.multigrid != nullptr && !TermSolver::shifts_by_twist(quarks)) {
    fail("one_flavour: multigrid solves its shifts only in the asymmetric form, with mu = 0 and not for a doublet");
  }
  if (piece.pseudofermions < 1 || piece.pseudofermions > 8) {
    fail("one_flavour: a piece has {} pseudofermions, not 1 to 8", piece.pseudofermions);
  }
  if (!(piece.force_accuracy >= rational_accuracy && piece.force_accuracy <= 0.1)) {
    fail("one_flavour: the force_accuracy {} is not between 1e-10 and 0.1", piece.force_accuracy);
  }
  if (piece.force_accuracy > rational_accuracy && !has_range) {
    fail(
        "one_flavour: a force_accuracy needs a range or a force_range; one that followed the links would break "
        "detailed balance");
  }
}

void check_split(const RationalSplit& split, const DiracParameters& quarks) {
  double last = 0;
  for (const double mu : split.schur_mu) {
    if (!(mu > std::exchange(last, mu) && std::isfinite(mu))) fail("one_flavour: schur_mu must be positive, and rise");
  }
  if (!split.pieces.empty() && split.pieces.size() != split.schur_mu.size() + 1) {
    fail("one_flavour: the split has {} pieces, but {} are given", split.schur_mu.size() + 1, split.pieces.size());
  }
  if (split.force_range) require_range(*split.force_range);
  if (split.degree) {
    if (*split.degree < 1 || *split.degree > 64 || !split.range)
      fail("one_flavour: a degree is from 1 to 64, and needs a range");
    require_range(*split.range);
    for (const RationalPiece& piece : split.pieces) {
      if (piece.pseudofermions == 1 && piece.force_accuracy == rational_accuracy) continue;
      fail("one_flavour: with a degree, a piece has one pseudofermion and no force_accuracy");
    }
  }
  for (const RationalPiece& piece : split.pieces) check_piece(piece, quarks, split.range || split.force_range);
}

}  // namespace

SpectralRange detail::spectrum_of(ActionTerm& term) {
  const auto& root = dynamic_cast<const RootTerm&>(term);
  const Call call(root.thin_links().lattice());
  return root.spectrum();
}

SpectralRange estimate_spectrum(const CloverDirac<double>& m, int max_iterations) {
  const int flavours = m.parameters().flavours();
  const Shape shape{
      .format = {Item::spinor, Precision::f64}, .parts = flavours, .parity = m.domain(), .flavours = flavours};
  const Field r(make_storage(m.state().source.lattice(), shape, Lifetime::scratch));
  const auto ends = spectrum_ends(*operator_of(m, r), r, max_iterations);
  if (!ends) fail("the estimate of the spectrum did not converge in {} iterations", max_iterations);
  return {(*ends)[0], (*ends)[1]};
}

TermPtr one_flavour_term(const SmearedLinks& links, const DiracParameters& quarks, const FermionOptions& options,
                         const std::optional<SpectralRange>& range) {
  return one_flavour_pieces(links, quarks, {.pieces = {{options}}, .range = range}).front();
}

std::vector<TermPtr> one_flavour_pieces(const SmearedLinks& links, const DiracParameters& quarks,
                                        const RationalSplit& split) {
  agree(links.thin().lattice().communicator(), [&] { check_split(split, quarks); });
  const std::size_t count = split.schur_mu.size() + 1;
  const std::vector<RationalPiece> pieces = split.pieces.empty() ? std::vector<RationalPiece>(count) : split.pieces;
  const TermOperator m = term_operator(links, quarks);
  const auto spectrum = std::make_shared<SharedSpectrum>(m, pieces.front().options.solver.max_iterations);
  std::vector<TermPtr> terms;
  ShiftRatio w{.heavy = 0};
  for (std::size_t i = 0; i < count; ++i) {
    w = {*w.heavy};
    if (i + 1 < count) w.heavy = std::pow(2 * quarks.kappa * split.schur_mu[i], 2);
    const RootTerm::Factor factor{w, pieces[i], split.range, split.force_range ? split.force_range : split.range};
    const std::string name = count > 1 ? fmt::format("rational{}", i + 1) : quarks.epsilon ? "doublet" : "one_flavour";
    terms.push_back(split.degree ? fixed_rational_term(name, links, m, split, w, pieces[i])
                                 : std::make_shared<RootTerm>(name, links, m, factor, spectrum));
  }
  return terms;
}

}  // namespace trefoil
