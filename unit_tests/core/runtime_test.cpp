// A program of its own, because MPI and Kokkos start only once in a process.
#include <gtest/gtest.h>

#include <trefoil/trefoil.hpp>

TEST(Runtime, LeavesTheCallersMpiAndOutlivesItsGuardWhileFieldsDo) {
  EXPECT_THROW(trefoil::Communicator{MPI_COMM_WORLD}, trefoil::Error);
  MPI_Init(nullptr, nullptr);
  {
    const trefoil::Communicator early(MPI_COMM_SELF);
    EXPECT_THROW(trefoil::Lattice(early, {{2, 2, 2, 2}}), trefoil::Error);
    std::optional<trefoil::GaugeField<double>> u;
    {
      const trefoil::Runtime outer;
      const trefoil::Runtime nested;
      u.emplace(trefoil::Lattice(early, {{2, 2, 2, 2}}));
    }
    EXPECT_EQ(trefoil::plaquette(*u), 1);
  }
  EXPECT_THROW(trefoil::Runtime(), trefoil::Error);
  EXPECT_EQ(MPI_Finalize(), MPI_SUCCESS);
}
