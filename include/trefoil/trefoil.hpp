// The whole library.
#pragma once

#include "trefoil/core/error.hpp"
#include "trefoil/core/runtime.hpp"
#include "trefoil/dirac/clover_dirac.hpp"
#include "trefoil/field/fields.hpp"
#include "trefoil/field/linear_algebra.hpp"
#include "trefoil/field/random.hpp"
#include "trefoil/force/check.hpp"
#include "trefoil/force/pieces.hpp"
#include "trefoil/force/pseudofermion.hpp"
#include "trefoil/gauge/field_strength.hpp"
#include "trefoil/gauge/observables.hpp"
#include "trefoil/gauge/update.hpp"
#include "trefoil/io/gauge_file.hpp"
#include "trefoil/io/npy.hpp"
#include "trefoil/lattice/lattice.hpp"
#include "trefoil/solver/cg.hpp"
