/** \file
 * The C interface, in double precision. Its functions are collective, like the C++ ones that they call.
 *
 * A function that can fail returns a status. It then leaves its outputs as they were, and `trefoil_message` gives the
 * cause. Handles may be destroyed in any order, and destroying NULL does nothing. Directions are x, y, z, t.
 *
 * Structs may gain members at their end, for which zero is the default, so give each an initialiser. */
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
typedef struct trefoil_operator trefoil_operator;
typedef struct trefoil_multigrid trefoil_multigrid;
/**@}*/

/** A set of sites. */
enum trefoil_parity { TREFOIL_PARITY_EVEN = 0, TREFOIL_PARITY_ODD = 1, TREFOIL_PARITY_BOTH = 2 };
/** The full operator, and the Schur forms. */
enum trefoil_even_odd { TREFOIL_EVEN_ODD_NONE = 0, TREFOIL_EVEN_ODD_ASYMMETRIC = 1, TREFOIL_EVEN_ODD_SYMMETRIC = 2 };
/** Krylov methods. */
enum trefoil_method { TREFOIL_METHOD_CG = 0, TREFOIL_METHOD_BICGSTAB = 1, TREFOIL_METHOD_GCR = 2 };

/** The size of a lattice, and how ranks share it. */
typedef struct {
  int extents[4];      /**< even */
  const int* ranks;    /**< four, along each direction; NULL for the grid with the least surface */
  const int* position; /**< four: this rank's place in that grid; NULL if rank numbers run fastest along x */
  int gpu_aware_mpi;   /**< hands device memory to MPI; by default, only if MPI says that it takes it */
  int stage_halos;     /**< passes halos through the host, whatever MPI says */
} trefoil_lattice_options;

/** Zeros, or a NULL pointer to this, leave the choice to the library. */
typedef struct {
  int blocks[3][4]; /**< for each coarse level, in sites of the level above; zeros end the list */
  int vectors[3];   /**< likewise */
} trefoil_multigrid_options;

/** The parameters of an operator. Start from `trefoil_default_quarks`. */
typedef struct {
  double kappa;    /**< 1 / (2 m + 8) */
  double csw;      /**< 0 for Wilson quarks */
  double mu;       /**< the twisted mass */
  double theta[4]; /**< boundary phases over pi: zeros are periodic, and {0, 0, 0, 1} is antiperiodic in time */
  int even_odd;    /**< TREFOIL_EVEN_ODD_NONE, or a Schur form */
  int parity;      /**< of a Schur form */
  /** Unless this is set, a theta of 0 in time is refused, since a struct that was only zeroed has that too. */
  int theta_is_given;
  int any_links; /**< takes links that are far from SU(3), such as fat links that are not projected */
} trefoil_quarks;

/** The defaults of C++: the full Wilson operator, antiperiodic in time. kappa must be set, and theta may be set to
 * anything. Not collective. */
trefoil_quarks trefoil_default_quarks(void);

/** Zeros, or a NULL pointer to this, give the defaults. */
typedef struct {
  double tolerance;             /**< of the residual, relative to the source; 1e-10 */
  int max_iterations;           /**< more are a failure; 10000 */
  int method;                   /**< a Krylov method */
  trefoil_multigrid* multigrid; /**< may be NULL */
  int stop_on_whole_lattice;    /**< by default, every time slice must meet the tolerance too; see trefoil::Stop */
} trefoil_solver_options;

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
/** A lattice, and the global origin and the extents of this rank's block. */
trefoil_status trefoil_lattice_create(trefoil_lattice** lattice, MPI_Comm comm, const trefoil_lattice_options* options);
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
/** Links of 18 reals, which start as unit matrices. They are written as ILDG. An update is U <- exp(step P) U. */
trefoil_status trefoil_gauge_create(trefoil_gauge** u, const trefoil_lattice* lattice);
trefoil_status trefoil_gauge_import(trefoil_gauge* u, const trefoil_array* array);
trefoil_status trefoil_gauge_export(const trefoil_array* array, const trefoil_gauge* u);
trefoil_status trefoil_gauge_read(trefoil_gauge* u, const char* path);
trefoil_status trefoil_gauge_write(const char* path, const trefoil_gauge* u);
trefoil_status trefoil_gauge_plaquette(double* mean, const trefoil_gauge* u);
trefoil_status trefoil_gauge_update(trefoil_gauge* u, double step, const trefoil_momentum* p);
void trefoil_gauge_destroy(trefoil_gauge* u);
/**@}*/

/**@{*/
/** Momenta, which start as zero. Their squared norm is the kinetic energy. */
trefoil_status trefoil_momentum_create(trefoil_momentum** p, const trefoil_lattice* lattice);
trefoil_status trefoil_momentum_import(trefoil_momentum* p, const trefoil_array* array);
trefoil_status trefoil_momentum_export(const trefoil_array* array, const trefoil_momentum* p);
trefoil_status trefoil_momentum_set_zero(trefoil_momentum* p);
trefoil_status trefoil_momentum_draw_gaussian(trefoil_momentum* p, uint64_t seed);
trefoil_status trefoil_momentum_norm2(double* norm2, const trefoil_momentum* p);
void trefoil_momentum_destroy(trefoil_momentum* p);
/**@}*/

/**@{*/
/** A spinor field, which starts as zero. */
trefoil_status trefoil_spinor_create(trefoil_spinor** psi, const trefoil_lattice* lattice, int parity);
trefoil_status trefoil_spinor_import(trefoil_spinor* psi, const trefoil_array* array);
trefoil_status trefoil_spinor_export(const trefoil_array* array, const trefoil_spinor* psi);
trefoil_status trefoil_spinor_draw_gaussian(trefoil_spinor* psi, uint64_t seed);
void trefoil_spinor_destroy(trefoil_spinor* psi);
/**@}*/

/**@{*/
/** A trefoil::CloverDirac. It follows the changes of its links. It applies M, or M^dagger if `adjoint` is not 0. */
trefoil_status trefoil_operator_create(trefoil_operator** m, const trefoil_gauge* u, const trefoil_quarks* quarks);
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

/** Solves the full operator's equation on all sites, through the Schur form of `m`. `report` may be NULL. */
trefoil_status trefoil_solve_dirac(trefoil_spinor* x, const trefoil_operator* m, const trefoil_spinor* b,
                                   const trefoil_solver_options* solver, trefoil_report* report);
/** phi = M^dagger eta with a Gaussian eta: the pseudofermion of two flavours. */
trefoil_status trefoil_draw_pseudofermion(trefoil_spinor* phi, const trefoil_operator* m, uint64_t seed);
/** P += coefficient F, for two flavours. `report` may be NULL. */
trefoil_status trefoil_two_flavour_force(trefoil_momentum* p, double coefficient, const trefoil_operator* m,
                                         const trefoil_spinor* phi, const trefoil_solver_options* solver,
                                         trefoil_report* report);

#ifdef __cplusplus
}
#endif
