/** \file
 * The C interface, in double precision. Its functions are collective, like the C++ ones that they call.
 *
 * A function that can fail returns a status. It then leaves its outputs as they were, and `trefoil_message` gives the
 * cause. Handles may be destroyed in any order, and destroying NULL does nothing. Directions are x, y, z, t.
 *
 * Start each struct of options from its `trefoil_default_` function, or give it an initialiser. Structs may gain
 * members at their end, for which zero is the default. */
#pragma once

#include <mpi.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/** How a call ended. */
typedef enum {
  TREFOIL_OK = 0,         /**< on all ranks */
  TREFOIL_FAILED = 1,     /**< on all ranks, which may go on */
  TREFOIL_FAILED_HERE = 2 /**< on this rank, as for a NULL handle; the others may be waiting, so abort */
} trefoil_status;

/** Of this thread's last failure. It is valid until the next one. */
const char* trefoil_message(void);

/**@{*/
/** An opaque handle. */
typedef struct trefoil_runtime trefoil_runtime;
typedef struct trefoil_lattice trefoil_lattice;
typedef struct trefoil_layout trefoil_layout;
typedef struct trefoil_gauge trefoil_gauge;
typedef struct trefoil_momentum trefoil_momentum;
typedef struct trefoil_spinor trefoil_spinor;
typedef struct trefoil_smeared trefoil_smeared;
typedef struct trefoil_operator trefoil_operator;
typedef struct trefoil_multigrid trefoil_multigrid;
/**@}*/

/** A set of sites. */
enum trefoil_parity { TREFOIL_PARITY_EVEN = 0, TREFOIL_PARITY_ODD = 1, TREFOIL_PARITY_BOTH = 2 };
/** The full operator, and the Schur forms. */
enum trefoil_even_odd { TREFOIL_EVEN_ODD_NONE = 0, TREFOIL_EVEN_ODD_ASYMMETRIC = 1, TREFOIL_EVEN_ODD_SYMMETRIC = 2 };
/** How a lattice ends in time; see trefoil::BoundaryKind. */
enum trefoil_boundary {
  TREFOIL_BOUNDARY_PERIODIC = 0,
  TREFOIL_BOUNDARY_OPEN = 1,
  TREFOIL_BOUNDARY_SF = 2,
  TREFOIL_BOUNDARY_OPEN_SF = 3
};
/** Krylov methods. */
enum trefoil_method { TREFOIL_METHOD_CG = 0, TREFOIL_METHOD_BICGSTAB = 1, TREFOIL_METHOD_GCR = 2 };

/** The size of a lattice, and how ranks share it. */
typedef struct {
  int extents[4];      /**< even */
  const int* ranks;    /**< four, along each direction; NULL for the grid with the least surface */
  const int* position; /**< four: this rank's place in that grid; NULL if rank numbers run fastest along x */
  int gpu_aware_mpi;   /**< hands device memory to MPI; by default, only if MPI says that it takes it */
  int stage_halos;     /**< passes halos through the host, whatever MPI says */
  int boundary;        /**< in time */
  double sf_angles[4]; /**< of its fixed links; see trefoil::TimeBoundary */
} trefoil_lattice_options;

/** What a spinor field holds. */
typedef struct {
  int parity;   /**< its sites */
  int batch;    /**< how many spinors on each; 0 stands for 1 */
  int flavours; /**< 2 for a doublet; 0 stands for 1 */
} trefoil_spinor_options;

/** The gauge action: give either `beta`, or the weights of trefoil::LoopWeights for an anisotropic one. */
typedef struct {
  double beta;            /**< 6 over the squared coupling */
  double c1;              /**< rectangles weigh beta c1, and plaquettes beta (1 - 8 c1) */
  double cg[2];           /**< at the two ends of a boundary; 0 stands for 1 */
  double space_plaquette; /**< in the planes xy, xz and yz */
  double time_plaquette;  /**< in the others */
  double space_rectangle; /**< without a step in time */
  double wide_rectangle;  /**< two steps in space, and one in time */
  double tall_rectangle;  /**< one step in space, and two in time */
} trefoil_gauge_couplings;

/** Stout smearing: U <- exp(su3_part(rho C U^dagger)) U, with C the sum of the staples. */
typedef struct {
  double rho;     /**< at most 1 in size */
  int steps;      /**< up to 64; 0 stands for 1 */
  int space_only; /**< only spatial links move, and only spatial staples count */
} trefoil_stout;

/** Zeros, or a NULL pointer to this, leave the choice to the library. */
typedef struct {
  int blocks[3][4]; /**< for each coarse level, in sites of the level above; zeros end the list */
  int vectors[3];   /**< likewise */
} trefoil_multigrid_options;

/** The parameters of an operator, as in trefoil::DiracParameters. Start from `trefoil_default_quarks`. */
typedef struct {
  double kappa;    /**< 1 / (2 m + 8) */
  double csw;      /**< 0 for Wilson quarks */
  double mu;       /**< the twisted mass */
  double theta[4]; /**< boundary phases over pi: zeros are periodic, and {0, 0, 0, 1} is antiperiodic in time */
  int even_odd;    /**< TREFOIL_EVEN_ODD_NONE, or a Schur form */
  int parity;      /**< of a Schur form */
  /** Unless this is set, a theta of 0 in time is refused, since a struct that was only zeroed has that too. */
  int theta_is_given;
  int any_links;      /**< takes links that are far from SU(3), such as fat links that are not projected */
  double schur_mu;    /**< a twist of the asymmetric Schur form alone */
  int exponential;    /**< exp(C) as the clover term, in place of 1 + C */
  int doublet;        /**< a non-degenerate doublet, whose spinors have two flavours */
  double epsilon;     /**< its splitting */
  double space_hop;   /**< multiplies the hops in space; 0 stands for 1 */
  double csw_t;       /**< on the temporal planes; 0 stands for csw, unless the next is set */
  int csw_t_is_given; /**< for a csw_t of 0 */
  double cf[2];       /**< at the two ends of a boundary; 0 stands for 1 */
} trefoil_quarks;

/** Zeros, or a NULL pointer to this, give the defaults. */
typedef struct {
  double tolerance;             /**< of the residual, relative to the source; 1e-10 */
  int max_iterations;           /**< more are a failure; 10000 */
  int method;                   /**< a Krylov method */
  trefoil_multigrid* multigrid; /**< may be NULL */
  int stop_on_whole_lattice;    /**< by default, every time slice must meet the tolerance too; see trefoil::Stop */
} trefoil_solver_options;

/**@{*/
/** The defaults of C++, which are not collective. Extents, beta, rho and kappa must still be set. The quarks are those
 * of the full Wilson operator, antiperiodic in time. */
trefoil_lattice_options trefoil_default_lattice_options(void);
trefoil_spinor_options trefoil_default_spinor_options(void);
trefoil_gauge_couplings trefoil_default_gauge_couplings(void);
trefoil_stout trefoil_default_stout(void);
trefoil_quarks trefoil_default_quarks(void);
trefoil_multigrid_options trefoil_default_multigrid_options(void);
trefoil_solver_options trefoil_default_solver_options(void);
/**@}*/

/** What a solve or a force did. */
typedef struct {
  int iterations;  /**< of the solve */
  double residual; /**< the true one, relative to the source */
  double action;   /**< of a force */
} trefoil_report;

/** This rank's block of a field in the caller's memory, as arrays.hpp describes it. All ranks fill it in alike. */
typedef struct {
  void* data[4];                /**< one array and three NULLs, or an array for each direction */
  size_t count;                 /**< of the reals in each */
  const trefoil_layout* layout; /**< NULL for [t][z][y][x], then [mu][3][3] or [spin][colour], then [re, im] */
  int single;                   /**< floats, not doubles */
  int on_device;                /**< device memory, not the host's */
} trefoil_array;

/**@{*/
/** A runtime starts MPI and Kokkos unless the caller has. Keep one for the whole run. */
trefoil_status trefoil_runtime_create(trefoil_runtime** runtime);
void trefoil_runtime_destroy(trefoil_runtime* runtime);
/**@}*/

/**@{*/
/** A lattice, and the global origin and the extents of this rank's block. The second call takes a communicator of
 * Fortran. */
trefoil_status trefoil_lattice_create(trefoil_lattice** lattice, MPI_Comm comm, const trefoil_lattice_options* options);
trefoil_status trefoil_lattice_create_fortran(trefoil_lattice** lattice, MPI_Fint comm,
                                              const trefoil_lattice_options* options);
trefoil_status trefoil_lattice_block(int origin[4], int local_extents[4], const trefoil_lattice* lattice);
void trefoil_lattice_destroy(trefoil_lattice* lattice);
/**@}*/

/**@{*/
/** The layout of another code's arrays. `ipt` has an entry for each site of the block. */
trefoil_status trefoil_layout_qdp(trefoil_layout** layout, const trefoil_lattice* lattice);
trefoil_status trefoil_layout_milc(trefoil_layout** layout, const trefoil_lattice* lattice);
trefoil_status trefoil_layout_tmlqcd(trefoil_layout** layout, const trefoil_lattice* lattice, const double theta[4]);
trefoil_status trefoil_layout_openqcd(trefoil_layout** layout, const trefoil_lattice* lattice, const int* ipt);
void trefoil_layout_destroy(trefoil_layout* layout);
/**@}*/

/**@{*/
/** Links of 18 reals, which start as unit matrices. They are written as ILDG. A projection onto SU(3) removes
 * rounding errors. An update is U <- exp(step P) U. */
trefoil_status trefoil_gauge_create(trefoil_gauge** u, const trefoil_lattice* lattice);
trefoil_status trefoil_gauge_import(trefoil_gauge* u, const trefoil_array* array);
trefoil_status trefoil_gauge_export(const trefoil_array* array, const trefoil_gauge* u);
trefoil_status trefoil_gauge_read(trefoil_gauge* u, const char* path);
trefoil_status trefoil_gauge_write(const char* path, const trefoil_gauge* u);
trefoil_status trefoil_gauge_plaquette(double* mean, const trefoil_gauge* u);
trefoil_status trefoil_gauge_copy(trefoil_gauge* to, const trefoil_gauge* from);
trefoil_status trefoil_gauge_project(trefoil_gauge* u);
trefoil_status trefoil_gauge_update(trefoil_gauge* u, double step, const trefoil_momentum* p);
void trefoil_gauge_destroy(trefoil_gauge* u);
/**@}*/

/**@{*/
/** Momenta, which start as zero. Their squared norm is the kinetic energy, and axpby is Q = a P + b Q. */
trefoil_status trefoil_momentum_create(trefoil_momentum** p, const trefoil_lattice* lattice);
trefoil_status trefoil_momentum_import(trefoil_momentum* p, const trefoil_array* array);
trefoil_status trefoil_momentum_export(const trefoil_array* array, const trefoil_momentum* p);
trefoil_status trefoil_momentum_set_zero(trefoil_momentum* p);
trefoil_status trefoil_momentum_draw_gaussian(trefoil_momentum* p, uint64_t seed);
trefoil_status trefoil_momentum_norm2(double* norm2, const trefoil_momentum* p);
trefoil_status trefoil_momentum_axpby(trefoil_momentum* q, double a, const trefoil_momentum* p, double b);
void trefoil_momentum_destroy(trefoil_momentum* p);
/**@}*/

/**@{*/
/** A spinor field, which starts as zero. In an array with a layout, the members of a batch and the flavours of a
 * doublet follow each other as whole fields; without one, they do so on each site. A member shares the storage of its
 * batch, and is destroyed like any other field. axpby is y = a x + b y, and the inner product is x^dagger y, as its
 * real and imaginary parts. */
trefoil_status trefoil_spinor_create(trefoil_spinor** psi, const trefoil_lattice* lattice, int parity);
trefoil_status trefoil_spinor_create_batch(trefoil_spinor** psi, const trefoil_lattice* lattice,
                                           const trefoil_spinor_options* options);
trefoil_status trefoil_spinor_member(trefoil_spinor** member, trefoil_spinor* batch, int i);
trefoil_status trefoil_spinor_import(trefoil_spinor* psi, const trefoil_array* array);
trefoil_status trefoil_spinor_export(const trefoil_array* array, const trefoil_spinor* psi);
trefoil_status trefoil_spinor_draw_gaussian(trefoil_spinor* psi, uint64_t seed);
trefoil_status trefoil_spinor_axpby(trefoil_spinor* y, double a, const trefoil_spinor* x, double b);
trefoil_status trefoil_spinor_inner_product(double product[2], const trefoil_spinor* x, const trefoil_spinor* y);
void trefoil_spinor_destroy(trefoil_spinor* psi);
/**@}*/

/**@{*/
/** Stout-smeared links, which follow the changes of `u`. Pulling back is the chain rule: it turns a force of your own
 * on the smeared links into that on `u`. */
trefoil_status trefoil_smeared_create(trefoil_smeared** smeared, const trefoil_gauge* u, const trefoil_stout* stout);
trefoil_status trefoil_smeared_export(const trefoil_array* array, const trefoil_smeared* smeared);
trefoil_status trefoil_smeared_pull_back(trefoil_momentum* force, const trefoil_smeared* smeared);
void trefoil_smeared_destroy(trefoil_smeared* smeared);
/**@}*/

/**@{*/
/** A trefoil::CloverDirac. It follows the changes of its links. It applies M, or M^dagger if `adjoint` is not 0.
 * The forces of an operator on smeared links include the chain rule, and so are forces on the gauge field. */
trefoil_status trefoil_operator_create(trefoil_operator** m, const trefoil_gauge* u, const trefoil_quarks* quarks);
trefoil_status trefoil_operator_create_smeared(trefoil_operator** m, const trefoil_smeared* smeared,
                                               const trefoil_quarks* quarks);
trefoil_status trefoil_operator_apply(trefoil_spinor* out, const trefoil_operator* m, const trefoil_spinor* in,
                                      int adjoint);
void trefoil_operator_destroy(trefoil_operator* m);
/**@}*/

/**@{*/
/** Multigrid, set up for the lightest operator that it is to serve. */
trefoil_status trefoil_multigrid_create(trefoil_multigrid** multigrid, const trefoil_operator* m,
                                        const trefoil_multigrid_options* options);
void trefoil_multigrid_destroy(trefoil_multigrid* multigrid);
/**@}*/

/** \name Solves
 * Each overwrites x, and treats all members of a batch at once. `solver` and `report` may be NULL. */
/**@{*/
/** The full operator's equation on all sites, through the Schur form of `m`. */
trefoil_status trefoil_solve_dirac(trefoil_spinor* x, const trefoil_operator* m, const trefoil_spinor* b,
                                   const trefoil_solver_options* solver, trefoil_report* report);
/** M x = b, on the sites of the form that `m` is, like the next three. */
trefoil_status trefoil_solve(trefoil_spinor* x, const trefoil_operator* m, const trefoil_spinor* b,
                             const trefoil_solver_options* solver, trefoil_report* report);
/** M^dagger x = b */
trefoil_status trefoil_solve_adjoint(trefoil_spinor* x, const trefoil_operator* m, const trefoil_spinor* b,
                                     const trefoil_solver_options* solver, trefoil_report* report);
/** M^dagger M x = b */
trefoil_status trefoil_solve_normal(trefoil_spinor* x, const trefoil_operator* m, const trefoil_spinor* b,
                                    const trefoil_solver_options* solver, trefoil_report* report);
/** (M^dagger M + shifts[i]) x_i = b, with one shift for each member of the batch x. */
trefoil_status trefoil_solve_shifted(trefoil_spinor* x, const trefoil_operator* m, const double* shifts,
                                     const trefoil_spinor* b, const trefoil_solver_options* solver,
                                     trefoil_report* report);
/**@}*/

/** \name Actions and forces
 * Each force does P += coefficient F, so a step of molecular dynamics has the coefficient -dt. Under
 * U -> exp(eps X) U, the action changes by dS/d eps = -2 sum tr(X F). */
/**@{*/
/** The sum over loops of their weight times 1 - Re tr / 3. */
trefoil_status trefoil_gauge_action(double* action, const trefoil_gauge* u, const trefoil_gauge_couplings* couplings);
/** Its force. */
trefoil_status trefoil_gauge_force(trefoil_momentum* p, double coefficient, const trefoil_gauge* u,
                                   const trefoil_gauge_couplings* couplings);
/** phi = M^dagger eta with a Gaussian eta: the pseudofermion of two flavours. */
trefoil_status trefoil_draw_pseudofermion(trefoil_spinor* phi, const trefoil_operator* m, uint64_t seed);
/** S = phi^dagger (M^dagger M)^-1 phi, plus the log-determinant that a Schur form leaves out. */
trefoil_status trefoil_two_flavour_action(trefoil_report* report, const trefoil_operator* m, const trefoil_spinor* phi,
                                          const trefoil_solver_options* solver);
/** Its force. `report` may be NULL. */
trefoil_status trefoil_two_flavour_force(trefoil_momentum* p, double coefficient, const trefoil_operator* m,
                                         const trefoil_spinor* phi, const trefoil_solver_options* solver,
                                         trefoil_report* report);
/** The same force, with that log-determinant, from your x = (M^dagger M)^-1 phi. */
trefoil_status trefoil_two_flavour_force_from_solution(trefoil_momentum* p, double coefficient,
                                                       const trefoil_operator* m, const trefoil_spinor* x);
/** The force of S = phi^dagger W (M^dagger M)^-1 W^dagger phi, from your x = (M^dagger M)^-1 W^dagger phi. M is `light`
 * and W is `heavy`, on the same links. It has no log-determinant. */
trefoil_status trefoil_ratio_force_from_solution(trefoil_momentum* p, double coefficient, const trefoil_operator* light,
                                                 const trefoil_operator* heavy, const trefoil_spinor* phi,
                                                 const trefoil_spinor* x);
/** The force of S = sum_i residues[i] phi^dagger (M^dagger M + shift_i)^-1 phi, from your solutions, which are the
 * members of x. It has no log-determinant. */
trefoil_status trefoil_rational_force_from_solutions(trefoil_momentum* p, double coefficient, const trefoil_operator* m,
                                                     const double* residues, const trefoil_spinor* x);
/** S = -2 sum ln abs(det T(x)), over the sites of that parity. T is the site term of `m`. */
trefoil_status trefoil_log_det_action(double* action, const trefoil_operator* m, int parity);
/** Its force. */
trefoil_status trefoil_log_det_force(trefoil_momentum* p, double coefficient, const trefoil_operator* m, int parity);
/**@}*/

#ifdef __cplusplus
}
#endif
