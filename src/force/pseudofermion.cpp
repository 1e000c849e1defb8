#include "trefoil/force/pseudofermion.hpp"

#include <utility>

#include "core/collective.hpp"
#include "core/fail.hpp"
#include "force/force_sum.hpp"
#include "force/pseudofermion_action.hpp"
#include "solver/system.hpp"

namespace trefoil {

using namespace detail;

void detail::require_ratio(Dirac& light, Dirac& heavy) {
  if (!overlap(light.links(), heavy.links())) fail("ratio: the two operators are built on different gauge fields");
  if (light.parameters.theta != heavy.parameters.theta) fail("ratio: the two operators differ in theta");
  if (!ForceSum::may_share(light.parameters, heavy.parameters)) fail("ratio: the two operators differ in anisotropy");
  if (light.parameters.flavours() != heavy.parameters.flavours()) fail("ratio: only one of the operators is a doublet");
  if (light.schur().domain() != heavy.schur().domain()) {
    fail("ratio: the light operator acts on {} sites, the heavy one on {} sites", parity_name(light.schur().domain()),
         parity_name(heavy.schur().domain()));
  }
}

namespace {

void check_spinor(std::string_view name, Dirac& m, const Field& spinor) {
  require_same_lattice("pseudofermion", m.source, spinor);
  require_parity("pseudofermion", name, spinor, m.schur().domain());
  m.require_flavours(spinor);
}

void check_momentum(const Field& p, Dirac& m, const ForceOptions& options) {
  require_same_lattice("force", p, m.source);
  require_finite(p.lattice().communicator(), "the coefficient", options.coefficient);
}

/// Two flavours, or with a `heavy` operator a ratio, which has no log-determinant. It lasts for one public call.
class Pseudofermion {
 public:
  Pseudofermion(Dirac& m, Dirac* heavy, const Field& phi, std::string_view name = "phi")
      : call_(m.source.lattice()), m_(m), heavy_(heavy), phi_(phi) {
    if (heavy != nullptr) require_ratio(m, *heavy);
    check_spinor(name, m, phi);
  }

  /// `iterated` is M as the caller's class applies it. With a momentum, it adds the force too.
  ActionReport solve(const OperatorPtr& iterated, SolverOptions options, Field* p = nullptr,
                     const ForceOptions& force = {}) const {
    if (p != nullptr) check_momentum(*p, m_, force);
    if (options.start == Start::guess) {
      fail("to start from a guess, call solve_normal and take the force from its solution");
    }
    options.stop = Stop::whole_lattice;
    const LogDetTerm term = log_det(1);
    const double determinant = term.coefficient != 0 ? -2 * m_.site_term(term.parity).log_det(term.parity) : 0;

    ActionReport report;
    Field x = scratch_like(phi_);
    {
      const Field b = action_source(heavy_, phi_);
      report.solver = solve_system(x, {iterated, Equation::normal}, b, options);
      action_products(m_, b, x, [&](double coefficient, const Field& y, const Field& z) {
        report.action += coefficient * products(y, z).inner.real();
      });
    }
    report.action += determinant;
    if (p != nullptr) add_force(*p, x, force);
    return report;
  }

  void add_force(Field& p, const Field& x, const ForceOptions& options) const {
    check_momentum(p, m_, options);
    require_same_sites("ratio", phi_, x);
    std::optional<ForceSum> sum(m_);
    Update update = options.update;
    if (heavy_ != nullptr) {
      sum->add_bilinear(source_weight * options.coefficient, *heavy_, phi_, x);
      if (m_.schur().needs_many_temporaries()) {  // two passes halve them
        m_.schur().require_invertible();          // fails before P is written
        sum->apply(p, std::exchange(update, Update::add));
        sum.emplace(m_);
      }
    }
    sum->add_pseudofermion(options.coefficient, m_, x);
    sum->add_log_det(m_, log_det(options.coefficient));
    sum->apply(p, update);
  }

 private:
  [[nodiscard]] LogDetTerm log_det(double coefficient) const {
    return heavy_ != nullptr ? LogDetTerm{} : eliminated_determinant(m_, coefficient);
  }

  Call call_;
  Dirac& m_;
  Dirac* heavy_;
  const Field& phi_;
};

}  // namespace

template <FieldReal Real>
void draw_pseudofermion(SpinorField<Real>& phi, const CloverDirac<Real>& m, std::uint64_t seed) {
  check_spinor("phi", m.state(), phi);
  SpinorField<Real> eta(scratch_like(phi).data());
  draw_vectors(eta, seed);
  m.apply(phi, eta, Adjoint::yes);
}

template <FieldReal Real>
ActionReport two_flavour_action(const CloverDirac<Real>& m, const SpinorField<Real>& phi,
                                const SolverOptions& options) {
  return Pseudofermion(m.state(), nullptr, phi).solve(operator_of(m, phi), options);
}

template <FieldReal Real>
ActionReport two_flavour_force(MomentumField<Real>& p, const CloverDirac<Real>& m, const SpinorField<Real>& phi,
                               const ForceOptions& options) {
  return Pseudofermion(m.state(), nullptr, phi).solve(operator_of(m, phi), options.solver, &p, options);
}

template <FieldReal Real>
void two_flavour_force_from_solution(MomentumField<Real>& p, const CloverDirac<Real>& m, const SpinorField<Real>& x,
                                     const ForceOptions& options) {
  Pseudofermion(m.state(), nullptr, x, "the solution").add_force(p, x, options);  // phi itself does not enter
}

template <FieldReal Real>
ActionReport ratio_action(const CloverDirac<Real>& light, const CloverDirac<Real>& heavy, const SpinorField<Real>& phi,
                          const SolverOptions& options) {
  return Pseudofermion(light.state(), &heavy.state(), phi).solve(operator_of(light, phi), options);
}

template <FieldReal Real>
ActionReport ratio_force(MomentumField<Real>& p, const CloverDirac<Real>& light, const CloverDirac<Real>& heavy,
                         const SpinorField<Real>& phi, const ForceOptions& options) {
  return Pseudofermion(light.state(), &heavy.state(), phi).solve(operator_of(light, phi), options.solver, &p, options);
}

template <FieldReal Real>
void ratio_force_from_solution(MomentumField<Real>& p, const CloverDirac<Real>& light, const CloverDirac<Real>& heavy,
                               const SpinorField<Real>& phi, const SpinorField<Real>& x, const ForceOptions& options) {
  Pseudofermion(light.state(), &heavy.state(), phi).add_force(p, x, options);
}

template <FieldReal Real>
void rational_force_from_solutions(MomentumField<Real>& p, const CloverDirac<Real>& m,
                                   const std::vector<double>& residues, const SpinorField<Real>& x,
                                   const ForceOptions& options) {
  const Call call(p.lattice());
  check_spinor("the solutions", m.state(), x);
  check_momentum(p, m.state(), options);
  agree(p.lattice().communicator(), [&] {
    if (std::ssize(residues) != x.batch()) fail("there are {} residues for {} solutions", residues.size(), x.batch());
    for (const double residue : residues) require_finite("a residue", residue);
  });
  ForceSum sum(m.state());
  for (int i = 0; i < x.batch(); ++i) sum.add_pseudofermion(options.coefficient * residues[i], m.state(), x.member(i));
  sum.apply(p, options.update);
}

#define TREFOIL_INSTANTIATE(Real)                                                                                     \
  template void draw_pseudofermion(SpinorField<Real>&, const CloverDirac<Real>&, std::uint64_t);                      \
  template ActionReport two_flavour_action(const CloverDirac<Real>&, const SpinorField<Real>&, const SolverOptions&); \
  template ActionReport two_flavour_force(MomentumField<Real>&, const CloverDirac<Real>&, const SpinorField<Real>&,   \
                                          const ForceOptions&);                                                       \
  template void two_flavour_force_from_solution(MomentumField<Real>&, const CloverDirac<Real>&,                       \
                                                const SpinorField<Real>&, const ForceOptions&);                       \
  template ActionReport ratio_action(const CloverDirac<Real>&, const CloverDirac<Real>&, const SpinorField<Real>&,    \
                                     const SolverOptions&);                                                           \
  template ActionReport ratio_force(MomentumField<Real>&, const CloverDirac<Real>&, const CloverDirac<Real>&,         \
                                    const SpinorField<Real>&, const ForceOptions&);                                   \
  template void ratio_force_from_solution(MomentumField<Real>&, const CloverDirac<Real>&, const CloverDirac<Real>&,   \
                                          const SpinorField<Real>&, const SpinorField<Real>&, const ForceOptions&);   \
  template void rational_force_from_solutions(MomentumField<Real>&, const CloverDirac<Real>&,                         \
                                              const std::vector<double>&, const SpinorField<Real>&,                   \
                                              const ForceOptions&);
TREFOIL_INSTANTIATE(double)
TREFOIL_INSTANTIATE(float)
#undef TREFOIL_INSTANTIATE

}  // namespace trefoil
