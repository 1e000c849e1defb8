#pragma once

#include <optional>

#include "trefoil/field/field.hpp"

namespace trefoil {

/// How many reals store a link. Fewer than 18 need links in SU(3), to 1e-12 in double, 1e-5 in single and 1e-3 in
/// 16 bits; see `project_su3`.
enum class LinkFormat { reals18, reals12, reals8 };

/// How a GaugeField is stored.
struct GaugeOptions {
  LinkFormat format = LinkFormat::reals18;  ///< Fewer reals spare memory and bandwidth.
  /// By default 2 in directions that are split over ranks or have a boundary, and 0 in the others.
  std::optional<Coordinates> radius{};
};

/// How a MomentumField is stored.
struct MomentumOptions {
  std::optional<Coordinates> radius{};  ///< By default 0. Only your own kernels can need more.
};

/// How a TensorField or a CloverField is stored.
struct FieldOptions {
  Parity parity = Parity::both;  ///< The sites that the field holds.
  /// By default 0, but 1 for a tensor field in directions that are split over ranks.
  std::optional<Coordinates> radius{};
};

/// How a SpinorField is stored.
struct SpinorOptions {
  Parity parity = Parity::both;  ///< The sites that the field holds.
  /// By default 0. The library's own stencils exchange faces, and never need more.
  std::optional<Coordinates> radius{};
  /// How many spinors, up to 1024, the field holds on each site. Operators treat them all in one launch.
  int batch = 1;
  /// 2 for the vectors of a doublet. Each member then has the site shape [flavour][4][3], and counts twice in that
  /// limit.
  int flavours = 1;
};

/// Links U_mu(x) from x to x + mu, without fermion boundary phases. Site shape [mu][3][3]. Starts as unit links.
template <FieldStorage Stored>
class GaugeField : public Field {
 public:
  using Options = GaugeOptions;  ///< What the constructor takes.

  /// By default with 18 reals, and a halo that is wide enough for all of the library.
  explicit GaugeField(const Lattice& lattice, const Options& options = {});

  [[nodiscard]] LinkFormat format() const;  ///< Fixed at construction; `copy` converts. Not collective.

  /// \cond Internal
  explicit GaugeField(const detail::FieldData& data);
  static detail::FieldData describe(const Lattice& lattice, const Options& options);
  /// \endcond
};

/// A traceless anti-Hermitian matrix on each link: a momentum or a force. Site shape [mu][3][3]. Starts as zero.
template <FieldReal Real>
class MomentumField : public Field {
 public:
  using Options = MomentumOptions;  ///< What the constructor takes.

  /// By default without a halo.
  explicit MomentumField(const Lattice& lattice, const Options& options = {});

  /// \cond Internal
  explicit MomentumField(const detail::FieldData& data);
  static detail::FieldData describe(const Lattice& lattice, const Options& options);
  /// \endcond
};

/// Site shape [spin][colour], or [member][spin][colour] for a batch, in the DeGrand-Rossi basis. Starts as zero.
template <FieldStorage Stored>
class SpinorField : public Field {
 public:
  using Options = SpinorOptions;  ///< What the constructor takes.

  /// By default one spinor on each site of both parities.
  explicit SpinorField(const Lattice& lattice, const Options& options = {});

  /// The sites of one parity, not as a copy: writing to the result writes to this field. Not collective.
  [[nodiscard]] SpinorField part(Parity parity) const;
  /// One member of the batch, likewise.
  [[nodiscard]] SpinorField member(int i) const;
  /// The number of members. Not collective, like the next.
  [[nodiscard]] int batch() const;
  /// Of each member.
  [[nodiscard]] int flavours() const;

  /// \cond Internal
  explicit SpinorField(const detail::FieldData& data);
  static detail::FieldData describe(const Lattice& lattice, const Options& options);
  /// \endcond
};

/// An anti-Hermitian matrix W_mu,nu = -W_nu,mu on each site and plane. Site shape [plane][3][3], with the planes
/// xy, xz, xt, yz, yt, zt. `upload` keeps the anti-Hermitian part of what it is given, which is all that
/// Re tr(W F) depends on. Starts as zero.
template <FieldReal Real>
class TensorField : public Field {
 public:
  using Options = FieldOptions;  ///< What the constructor takes.

  /// By default on all sites, with the halo that `add_clover_derivative` needs.
  explicit TensorField(const Lattice& lattice, const Options& options = {});

  /// \cond Internal
  explicit TensorField(const detail::FieldData& data);
  static detail::FieldData describe(const Lattice& lattice, const Options& options);
  /// \endcond
};

/// A clover term A, as two Hermitian blocks over spin and colour. Site shape [chirality][6][6]. It is stored as the
/// 54 independent reals of A - 1, so `clover_term` sets it and `upload` cannot. Starts as A = 1.
template <FieldReal Real>
class CloverField : public Field {
 public:
  using Options = FieldOptions;  ///< What the constructor takes.

  /// By default on all sites, without a halo.
  explicit CloverField(const Lattice& lattice, const Options& options = {});

  /// \cond Internal
  explicit CloverField(const detail::FieldData& data);
  static detail::FieldData describe(const Lattice& lattice, const Options& options);
  /// \endcond
};

}  // namespace trefoil
