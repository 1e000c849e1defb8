#pragma once

#include <complex>
#include <memory>
#include <span>
#include <vector>

#include "trefoil/algebra/precision.hpp"
#include "trefoil/lattice/lattice.hpp"

namespace trefoil {

namespace detail {
struct FieldData;
}

/// What all fields share. A field is a Kokkos View in device memory for each parity that it holds, or one for all its
/// sites if it is coarse. trefoil/views.hpp hands them out.
///
/// It owns a halo of `radius()` sites in each direction, corners included, which is exchanged when a kernel needs
/// it and the field has changed. A radius is 0 to 3 and at most the local extent. One that is too small for a
/// stencil across ranks is an error; beyond that it changes no result.
///
/// Fields are values: a copy is deep. Assignment writes into the storage that the field has, so operators that were
/// built on it see the new values. It needs the same lattice and parity. Moving a field takes its operators along,
/// so std::swap on links that have any is refused.
class Field {
 public:
  /// Not collective, like the next three.
  [[nodiscard]] const Lattice& lattice() const;
  [[nodiscard]] Parity parity() const;              ///< The sites that it holds.
  [[nodiscard]] const Coordinates& radius() const;  ///< Of the halo, along each direction.
  /// The shape of the complex array at each site in `upload` and `download`.
  [[nodiscard]] std::vector<int> site_shape() const;

  /// Sets the field from this rank's block, an array [t][z][y][x][site_shape...] in C order. Sites of a parity that
  /// the field lacks are ignored. Values that are not finite, or that the field cannot hold, are refused.
  void upload(std::span<const std::complex<double>> values);
  /// This rank's block, as `upload` takes it. Sites of a parity that the field lacks are zero.
  [[nodiscard]] std::vector<std::complex<double>> download() const;

  /// \cond Internal
  [[nodiscard]] const detail::FieldData& data() const;
  explicit Field(const detail::FieldData& data);
  /// \endcond

  Field(const Field& other);      ///< Deep. Operators stay with `other`.
  Field(Field&& other) noexcept;  ///< Takes the storage, and the operators that were built on it.
  ~Field();

 protected:
  /// As `copy(*this, other)`.
  Field& operator=(const Field& other);
  /// Copies too, unless this field was moved from.
  // NOLINTNEXTLINE(performance-noexcept-move-constructor,bugprone-exception-escape): it copies into live storage
  Field& operator=(Field&& other);

 private:
  std::unique_ptr<detail::FieldData> data_;
  bool lost_operators_ = false;  // by being moved from
};

/// to = from, for fields of one kind, lattice, parity and batch size, but of any precision, link format and radius.
void copy(Field& to, const Field& from);

/// Sets a field other than links to zero.
void set_zero(Field& field);

}  // namespace trefoil
