// A Krylov space holds one vector of each eigenvalue. So after the first round, further ones start from new random
// vectors, beside those that are found, until a round shows that none is missing.
#include "solver/eigenpairs.hpp"

#include <Eigen/Eigenvalues>
#include <deque>
#include <numeric>

#include "core/collective.hpp"
#include "core/fail.hpp"
#include "solver/chebyshev.hpp"
#include "solver/system.hpp"

#include "algebra/random.hpp"

namespace trefoil {
namespace {

using namespace detail;
using Vectors = std::deque<Field>;

std::int64_t dimension_of(const Field& x) {
  const Lattice& lattice = x.lattice();
  const int slices = lattice.extents()[3];
  const Boundary& boundary = boundary_of(lattice);
  const int with_quarks = boundary.is_periodic() ? slices : boundary.end(1) - boundary.end(0) - 1;
  return lattice.volume() / slices * with_quarks * flavours_of(x) * (x.parity() == Parity::both ? 12 : 6);
}

/// Calls `work(first, span)` for the first `count` vectors, as many at a time as a kernel takes.
template <class Work>
void for_spans(const Vectors& v, int count, const Work& work) {
  for (int first = 0; first < count; first += max_partners) {
    Span span;
    for (int k = first; k < std::min(first + max_partners, count); ++k) span.push_back(&v[k]);
    work(first, span);
  }
}

/// Subtracts from w its parts along the first `count` vectors, and returns them.
Eigen::VectorXcd project_out(Field& w, const Vectors& v, int count) {
  Eigen::VectorXcd parts(count);
  for_spans(v, count, [&](int first, const Span& span) {
    PerMember factors = inner_products(span, w);
    for (int k = 0; k < std::ssize(span); ++k) parts[first + k] = std::exchange(factors[0][k], -factors[0][k]);
    add_terms(w, span, factors, w);
  });
  return parts;
}

Field combination(const Vectors& v, const Eigen::VectorXcd& coefficients) {
  Field sum = scratch_like(v[0]);
  set_zero(sum);
  for_spans(v, static_cast<int>(coefficients.size()), [&](int first, Span span) {
    PerMember factors{{coefficients.begin() + first, coefficients.begin() + first + std::ssize(span)}};
    span.push_back(&sum);
    factors[0].emplace_back(1);
    superpose(sum, span, factors);
  });
  return sum;
}

struct RitzPair {
  double value;
  double residual;
};

using GivesUp = std::function<bool(const RitzPair&)>;

class EigenSolver {
 public:
  EigenSolver(OperatorPtr m, const Field& like, const EigenOptions& options, Multigrid* multigrid)
      : m_(std::move(m)), like_(like), options_(options), multigrid_(multigrid) {}

  Eigenpairs run() {
    const auto count = static_cast<std::size_t>(options_.count);
    find(options_.count, [](const RitzPair&) { return false; });
    for (;;) {
      const std::vector<int> order = rising();
      const double last = values_[order[count - 1]];
      const double distinct = last - 10 * allowed(last);
      double below = -1;  // the largest value of which a further vector would matter
      for (const double value : values_) below = value < distinct ? std::max(below, value) : below;
      // A lower vector would have grown faster than one that has come so near an eigenvector.
      const auto is_beyond = [&](const RitzPair& p) {
        return p.value >= distinct && p.residual <= 0.05 * (p.value - below);
      };
      if (below == -1 || !find(1, is_beyond) || values_.back() >= distinct) return result(order);
    }
  }

 private:
  [[nodiscard]] double allowed(double value) const { return std::max(options_.tolerance * value, 1e-12 * top_); }

  [[nodiscard]] std::vector<int> rising() const {
    std::vector<int> order(values_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](int i) { return values_[i]; });
    return order;
  }

  void count_applications(int more) {
    if ((applications_ += more) <= options_.max_applications) return;
    fail("the eigenvalues did not converge in {} applications of the operator", options_.max_applications);
  }

  /// Sets av = M^dagger M v, and returns v^dagger av.
  double apply(Field& av, const Field& v) {
    count_applications(1);
    Field mv = scratch_like(v);
    m_->apply_normal(av, mv, v);
    return squared_norm(mv);
  }

  /// Of a unit vector. Its residual r leaves out the parts along the first `beside` vectors that were found.
  RitzPair measure(Field& r, const Field& v, std::size_t beside) {
    const double value = apply(r, v);
    combine(r, {{1, r}, {-value, v}});
    project_out(r, found_, static_cast<int>(beside));
    return {value, std::sqrt(squared_norm(r))};
  }

  [[nodiscard]] bool has_converged(const RitzPair& pair) const { return pair.residual <= allowed(pair.value) / 4; }

  void keep(const Field& v, double value) {
    copy(found_.emplace_back(scratch_like(like_)), v);
    values_.push_back(value);
  }

  /// `more` have converged beside those that are found.
  void show_progress(std::size_t more = 0) const {
    if (options_.progress)
      options_.progress(applications_, std::min(static_cast<int>(found_.size() + more), options_.count));
  }

  /// Makes vector j of the basis a unit vector beside those before it, and returns its parts along them.
  Eigen::VectorXcd orthonormalise(int j) {
    Field& w = basis_[j];
    const double before = squared_norm(w);
    if (!std::isfinite(before)) fail("the eigenvalues: the operator gives a NaN or an infinity");
    Eigen::VectorXcd parts = Eigen::VectorXcd::Zero(j);
    for (int pass = 0; pass < 2; ++pass) {
      project_out(w, found_, static_cast<int>(found_.size()));
      parts += project_out(w, basis_, j);
    }
    if (const double left = squared_norm(w); left > 1e-28 * before) {
      combine(w, {{1 / std::sqrt(left), w}});
    } else {  // the basis spans an invariant space
      draw(j);
    }
    return parts;
  }

  void draw(int j) {
    draw_vectors(basis_[j], RandomStream(options_.seed, Purpose::seed, draws_++, 0).bits());
    orthonormalise(j);
  }

  /// Replaces the first vectors of the basis by the combinations in the columns.
  void rotate(const Eigen::MatrixXcd& columns) {
    Vectors rotated;
    for (const auto& column : columns.colwise()) rotated.push_back(combination(basis_, column));
    for (std::size_t i = 0; i < rotated.size(); ++i) copy(basis_[i], rotated[i]);
  }

  /// Takes a better filter if the Ritz values, which fall, allow one.
  bool improve_filter(const Eigen::VectorXd& ritz, int wanted) {
    const bool is_first = top_ == 0;
    if (is_first) top_ = std::max(-1.1 * ritz[ritz.size() - 1], 1e-300);
    const std::optional<double> bound = filter_.argument(ritz[std::min<Eigen::Index>(wanted + 1, ritz.size() - 1)]);
    if (!bound || !(is_first || ChebyshevFilter(*bound, top_).cut() < filter_.cut() / 2)) return false;
    filter_ = ChebyshevFilter(*bound, top_);
    return true;
  }

  /// Adds the lowest pairs beside those that are found. Returns false, and adds none, once `gives_up` holds for the
  /// first.
  bool find(int wanted, const GivesUp& gives_up) {
    const auto size =
        static_cast<int>(std::min<std::int64_t>(2 * wanted + 20, dimension_of(like_) - std::ssize(found_) - 1));
    while (std::ssize(basis_) <= size) basis_.push_back(scratch_like(like_));
    draw(0);
    // Davidson's method needs the top of the spectrum, which the first round of Lanczos finds before it hands over.
    return multigrid_ != nullptr && top_ != 0 ? by_davidson(wanted, size, gives_up)
                                              : by_lanczos(wanted, size, gives_up);
  }

  bool by_lanczos(int wanted, int size, const GivesUp& gives_up) {
    const int kept = (wanted + size) / 2;
    Eigen::MatrixXcd h = Eigen::MatrixXcd::Zero(size, size);  // its lower half
    for (int first = 0;;) {
      for (int j = first; j < size; ++j) {
        count_applications(filter_.degree());
        filter_.apply(basis_[j + 1], *m_, basis_[j]);
        h.row(j).head(j + 1) = orthonormalise(j + 1).adjoint();
      }
      const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXcd> small(h);
      const Eigen::VectorXd ritz = small.eigenvalues().reverse();
      rotate(small.eigenvectors().rowwise().reverse().leftCols(kept));
      const bool changed = improve_filter(ritz, wanted);
      if (multigrid_ != nullptr) return by_davidson(wanted, size, gives_up);

      std::vector<double> values;
      for (Field r = scratch_like(like_); std::ssize(values) < wanted;) {
        const RitzPair pair = measure(r, basis_[values.size()], found_.size());
        if (values.empty() && gives_up(pair)) return false;
        if (!has_converged(pair)) break;
        values.push_back(pair.value);
      }
      show_progress(values.size());
      if (std::ssize(values) == wanted) {
        for (int i = 0; i < wanted; ++i) keep(basis_[i], values[i]);
        return true;
      }

      first = changed ? 0 : kept;
      h.setZero();
      if (changed) {
        rotate(Eigen::VectorXcd::Ones(std::min(wanted + 1, kept)));
        orthonormalise(0);
      } else {
        h.diagonal().head(kept) = ritz.head(kept);
        copy(basis_[kept], basis_[size]);
      }
    }
  }

  /// x = (M^dagger M)^-1 b, unless multigrid fails. It overwrites b.
  bool invert_roughly(Field& x, Field& b) const {
    const SolverOptions rough{
        .tolerance = 0.05, .max_iterations = 50, .multigrid = multigrid_, .stop = Stop::whole_lattice};
    try {
      solve_system(b, {m_, Equation::adjoint}, b, rough);
      solve_system(x, {m_, Equation::linear}, b, rough);
    } catch (const Error&) {
      return false;
    }
    return true;
  }

  /// Each new vector is the inverse of M^dagger M on the residual of the lowest Ritz pair. That inverse may be rough,
  /// since the Ritz pairs are those of the operator itself. If multigrid fails, or helps little, Lanczos takes over.
  bool by_davidson(int wanted, int size, const GivesUp& gives_up) {
    Eigen::MatrixXcd h = Eigen::MatrixXcd::Zero(size, size);  // its lower half
    Field r = scratch_like(like_);
    const int most_steps = 300 * wanted;
    for (int j = 0, steps = 0;;) {
      apply(r, basis_[j]);
      h.row(j).head(j + 1) = project_out(r, basis_, j + 1).adjoint();
      ++j;
      const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXcd> small(h.topLeftCorner(j, j));
      const auto restart = [&](int first, int count) {
        rotate(small.eigenvectors().middleCols(first, count));
        h.setZero();
        h.diagonal().head(count) = small.eigenvalues().segment(first, count);
        j = count;
      };
      const Field lowest = combination(basis_, small.eigenvectors().col(0));
      const RitzPair pair = measure(r, lowest, found_.size());
      if (gives_up(pair)) return false;
      if (has_converged(pair)) {
        restart(1, j - 1);
        keep(lowest, pair.value);
        show_progress();
        if (--wanted == 0) return true;
        draw(j);
        continue;
      }
      if (j == size) restart(0, size / 2);
      show_progress();
      if (++steps > most_steps || !invert_roughly(basis_[j], r)) {
        multigrid_ = nullptr;
        return find(wanted, gives_up);
      }
      orthonormalise(j);
    }
  }

  Eigenpairs result(const std::vector<int>& order) {
    basis_.clear();
    const SpinorOptions spinors{.parity = like_.parity(), .batch = options_.count, .flavours = flavours_of(like_)};
    Eigenpairs pairs{{}, {}, SpinorField<double>(like_.lattice(), spinors), top_, 0};
    Field r = scratch_like(like_);
    for (int i = 0; i < options_.count; ++i) {
      Field member = members_of(pairs.vectors, i);
      copy(member, found_[order[i]]);
      pairs.values.push_back(values_[order[i]]);
      pairs.residuals.push_back(measure(r, member, 0).residual);
    }
    pairs.applications = applications_;
    return pairs;
  }

  OperatorPtr m_;
  const Field& like_;
  const EigenOptions& options_;
  Multigrid* multigrid_;
  ChebyshevFilter filter_;
  double top_ = 0;
  Vectors basis_;
  Vectors found_;
  std::vector<double> values_;  ///< of those
  int applications_ = 0;
  int draws_ = 0;
};

}  // namespace

void detail::check_eigen_options(const Field& like, const EigenOptions& options) {
  agree(like.lattice().communicator(), [&] {
    const std::int64_t most = std::min<std::int64_t>(256, dimension_of(like) / 4);
    if (options.count < 1 || options.count > most)
      fail("the number of eigenvalues is {}, and must be from 1 to {}", options.count, most);
    if (!(options.tolerance > 0 && options.tolerance < 1))
      fail("tolerance {} is not between 0 and 1", options.tolerance);
  });
}

Eigenpairs detail::eigenpairs_of(const OperatorPtr& m, const Field& like, const EigenOptions& options,
                                 Multigrid* multigrid) {
  const Lattice& lattice = like.lattice();
  check_eigen_options(like, options);
  const Call call(lattice);
  Eigenpairs pairs = EigenSolver(m, members_of(like, 0), options, multigrid).run();
  lattice.release_scratch();  // or the pool would keep the whole basis
  return pairs;
}

Eigenpairs lowest_eigenpairs(const LinearOperator<double>& m, const SpinorField<double>& like,
                             const EigenOptions& options) {
  return eigenpairs_of(operator_of(m, like), like, options);
}

}  // namespace trefoil
