! One leapfrog step under the force of two flavours, from Fortran. The module repeats the part of trefoil.h that the
! program uses. Its types must match that header member by member, so compare them again after an upgrade.
module trefoil
  use, intrinsic :: iso_c_binding
  implicit none

  integer(c_int), parameter :: trefoil_parity_even = 0, trefoil_even_odd_asymmetric = 1

  type, bind(c) :: trefoil_lattice_options
    integer(c_int) :: extents(4)
    type(c_ptr) :: ranks, position
    integer(c_int) :: gpu_aware_mpi, stage_halos, boundary
    real(c_double) :: sf_angles(4)
  end type

  type, bind(c) :: trefoil_quarks
    real(c_double) :: kappa, csw, mu, theta(4)
    integer(c_int) :: even_odd, parity, theta_is_given, any_links
    real(c_double) :: schur_mu
    integer(c_int) :: exponential, doublet
    real(c_double) :: epsilon, space_hop, csw_t
    integer(c_int) :: csw_t_is_given
    real(c_double) :: cf(2)
  end type

  type, bind(c) :: trefoil_report
    integer(c_int) :: iterations
    real(c_double) :: residual, action
  end type

  abstract interface
    integer(c_int) function create_field(field, lattice) bind(c)
      import
      type(c_ptr), intent(out) :: field
      type(c_ptr), value :: lattice
    end function
    subroutine destroy(handle) bind(c)
      import
      type(c_ptr), value :: handle
    end subroutine
  end interface
  procedure(create_field), bind(c) :: trefoil_gauge_create, trefoil_momentum_create
  procedure(destroy), bind(c) :: trefoil_runtime_destroy, trefoil_lattice_destroy, trefoil_gauge_destroy, &
                                 trefoil_momentum_destroy, trefoil_spinor_destroy, trefoil_operator_destroy

  interface
    type(c_ptr) function trefoil_message() bind(c)
      import
    end function
    subroutine puts(text) bind(c)
      import
      type(c_ptr), value :: text
    end subroutine
    type(trefoil_lattice_options) function trefoil_default_lattice_options() bind(c)
      import
    end function
    type(trefoil_quarks) function trefoil_default_quarks() bind(c)
      import
    end function
    integer(c_int) function trefoil_runtime_create(runtime) bind(c)
      import
      type(c_ptr), intent(out) :: runtime
    end function
    integer(c_int) function trefoil_lattice_create_fortran(lattice, comm, options) bind(c)
      import
      type(c_ptr), intent(out) :: lattice
      integer(c_int), value :: comm
      type(trefoil_lattice_options), intent(in) :: options
    end function
    integer(c_int) function trefoil_spinor_create(psi, lattice, parity) bind(c)
      import
      type(c_ptr), intent(out) :: psi
      type(c_ptr), value :: lattice
      integer(c_int), value :: parity
    end function
    integer(c_int) function trefoil_operator_create(m, u, quarks) bind(c)
      import
      type(c_ptr), intent(out) :: m
      type(c_ptr), value :: u
      type(trefoil_quarks), intent(in) :: quarks
    end function
    integer(c_int) function trefoil_momentum_draw_gaussian(p, seed) bind(c)
      import
      type(c_ptr), value :: p
      integer(c_int64_t), value :: seed
    end function
    integer(c_int) function trefoil_momentum_norm2(norm2, p) bind(c)
      import
      real(c_double), intent(out) :: norm2
      type(c_ptr), value :: p
    end function
    integer(c_int) function trefoil_draw_pseudofermion(phi, m, seed) bind(c)
      import
      type(c_ptr), value :: phi, m
      integer(c_int64_t), value :: seed
    end function
    integer(c_int) function trefoil_gauge_update(u, step, p) bind(c)
      import
      type(c_ptr), value :: u, p
      real(c_double), value :: step
    end function
    integer(c_int) function trefoil_two_flavour_force(p, coefficient, m, phi, solver, report) bind(c)
      import
      type(c_ptr), value :: p, m, phi, solver
      real(c_double), value :: coefficient
      type(trefoil_report), intent(out) :: report
    end function
  end interface
end module

program leapfrog
  use mpi
  use trefoil
  implicit none
  real(c_double), parameter :: dt = 0.01_c_double
  type(trefoil_lattice_options) :: options
  type(trefoil_quarks) :: quarks
  type(trefoil_report) :: before, after
  type(c_ptr) :: runtime, lattice, u, p, phi, m
  real(c_double) :: kinetic(2), delta_s, delta_h
  integer :: threading, error

  options = trefoil_default_lattice_options()
  options%extents = [4, 4, 4, 8]
  quarks = trefoil_default_quarks()
  quarks%kappa = 0.11_c_double
  quarks%csw = 1.3_c_double
  quarks%even_odd = trefoil_even_odd_asymmetric

  call MPI_Init_thread(MPI_THREAD_FUNNELED, threading, error)
  call check(trefoil_runtime_create(runtime))
  call check(trefoil_lattice_create_fortran(lattice, MPI_COMM_WORLD, options))
  call check(trefoil_gauge_create(u, lattice))
  call check(trefoil_momentum_create(p, lattice))
  call check(trefoil_spinor_create(phi, lattice, trefoil_parity_even))
  call check(trefoil_operator_create(m, u, quarks))
  call check(trefoil_momentum_draw_gaussian(p, 1_c_int64_t))
  call check(trefoil_draw_pseudofermion(phi, m, 1_c_int64_t))

  call check(trefoil_momentum_norm2(kinetic(1), p))
  call check(trefoil_two_flavour_force(p, -dt / 2, m, phi, c_null_ptr, before))
  call check(trefoil_gauge_update(u, dt, p))
  call check(trefoil_two_flavour_force(p, -dt / 2, m, phi, c_null_ptr, after))
  call check(trefoil_momentum_norm2(kinetic(2), p))
  delta_s = after%action - before%action
  delta_h = delta_s + kinetic(2) - kinetic(1)
  print '(a, es10.2, a, es10.2)', 'delta S =', delta_s, ', delta H =', delta_h

  call trefoil_operator_destroy(m)
  call trefoil_spinor_destroy(phi)
  call trefoil_momentum_destroy(p)
  call trefoil_gauge_destroy(u)
  call trefoil_lattice_destroy(lattice)
  call trefoil_runtime_destroy(runtime)
  call MPI_Finalize(error)
  if (.not. abs(delta_h) < abs(delta_s) / 20) error stop 'the step has not kept the energy'

contains

  subroutine check(status)
    integer(c_int), intent(in) :: status
    if (status == 0) return
    call puts(trefoil_message())
    error stop
  end subroutine

end program
