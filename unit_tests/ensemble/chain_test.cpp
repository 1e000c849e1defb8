// Damaged folders, kills and the keys of run files are tested through the command.
#include <mpi.h>

#include <filesystem>
#include <fstream>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "support/support.hpp"

namespace trefoil::test {
namespace {

class Chains : public testing::Test, TemporaryFile {
 protected:
  void SetUp() override {
    on_disk([&] { create_directory(folder); });
  }
  void TearDown() override {
    on_disk([&] { remove_all(folder); });
  }

  /// By the first rank, while the others wait.
  static void on_disk(const std::function<void()>& work) {
    MPI_Barrier(world().handle());
    if (world().rank() == 0) work();
    MPI_Barrier(world().handle());
  }

  /// Four quenched trajectories.
  RunFile run_file(const std::string& output, const std::string& start = "hot",
                   const std::string& action = "beta = 5") {
    const Coordinates& n = lattice.extents();
    on_disk(
        [&] {
          std::ofstream(folder / "run.toml")
              << "lattice = { extents = [" << n[0] << ',' << n[1] << ',' << n[2] << ',' << n[3] << "], start = '"
              << start << "' }\nrun = { trajectories = 4, thermalisation = 1, length = 0.2, seed = 7, output = '"
              << output << "' }\nlevel = [{ steps = 2 }]\naction = [{ kind = 'gauge', " << action << " }]\n";
        });
    return {world(), folder / "run.toml"};
  }

  const std::filesystem::path folder = path;
  const Lattice lattice = small_lattice();
  std::vector<std::string> notes;
  ChainOptions options{.ranks = grid(), .note = [this](const std::string& text) { notes.push_back(text); }};
};

TEST_F(Chains, OneThatIsStoppedContinuesBitForBit) {
  const ChainReport whole = run_chain(world(), run_file("whole"), {.ranks = grid()});
  EXPECT_EQ(whole.history.column("trajectory", whole.thermalisation), (std::vector<double>{2, 3, 4}));
  EXPECT_EQ(whole.terms, std::vector<std::string>{"gauge"});

  std::vector<double> measured;
  options.progress = [&](const HistoryRow& row, const GaugeField<double>& u) {
    measured.push_back(plaquette(u));
    EXPECT_EQ(row.at("plaquette"), measured.back());
  };
  options.stop = [&] { return measured.size() == 2 && world().rank() == world().size() - 1; };
  const RunFile run = run_file("cut");
  EXPECT_EQ(run_chain(world(), run, options).checkpoint.trajectory, 2);
  options.stop = {};
  const ChainReport continued = run_chain(world(), run, options);
  EXPECT_EQ(continued.checkpoint.trajectory, run.trajectories());
  EXPECT_EQ(continued.history.column("delta_h"), whole.history.column("delta_h"));
  EXPECT_EQ(measured, whole.history.column("plaquette"));
  EXPECT_TRUE(notes.empty());
}

TEST_F(Chains, TheFolderGivesBackTheCheckpointAndTheHistory) {
  const RunFile run = run_file("out");
  const std::filesystem::path& out = run.output();
  options.plot = [](const ChainHistory& history) { return std::string(history.rows.size(), '*'); };
  const ChainHistory history = run_chain(world(), run, options).history;
  EXPECT_EQ(file_size(out / "history.svg"), 4U);

  const Checkpoint stored = read_checkpoint(world(), out / "checkpoint");
  EXPECT_EQ(stored.trajectory, 4);
  EXPECT_EQ(stored.last_unchecked, 1);
  EXPECT_EQ(stored.seed, 7U);
  EXPECT_GT(stored.seconds.at("gauge"), 0);
  EXPECT_NEAR(plaquette(read_gauge<double>(lattice, out / "checkpoint")), history.rows.at(4).at("plaquette"), 1e-14);
  EXPECT_EQ(read_history(world(), out).rows, history.rows);

  on_disk([&] { remove(out / "checkpoint.record"); });
  EXPECT_EQ(read_history(world(), out).rows, history.rows);
  EXPECT_FALSE(exists(out / "checkpoint.record"));
  on_disk([&] { remove(out / "checkpoint"); });
  EXPECT_EQ(read_history(world(), out).rows.size(), 3U);
  EXPECT_EQ(run_chain(world(), run, options).history.column("delta_h"), history.column("delta_h"));
  EXPECT_EQ(notes.size(), world().rank() == 0 ? 1U : 0U);
}

TEST_F(Chains, AStartFileIsDiagnosedAndLosesItsFoldedSign) {
  GaugeField<double> u = noise_links(lattice);
  const Global plain = gather(u);
  const auto write_start = [&](std::complex<double> last_time_links, LinkDefect defect) {
    Global links = plain;
    for (std::int64_t n = lattice.volume() - lattice.volume() / lattice.extents()[3]; n < lattice.volume(); ++n) {
      for (int k = 27; k < 36; ++k) links[36 * n + k] *= last_time_links;
    }
    scatter(u, links);
    EXPECT_EQ(diagnose_links(u).defect, defect);
    write_gauge(folder / "start", u);
  };
  write_start(0, LinkDefect::not_unitary);
  expect_error("open boundaries", [&] { run_chain(world(), run_file("out", "start"), options); });
  write_start({0, 1}, LinkDefect::boundary_phase);
  expect_error("boundary phase", [&] { check_links(u); });
  check_links(u, periodic);
  write_start(-1, LinkDefect::boundary_sign);
  const ChainReport folded = run_chain(world(), run_file("out", "start"), options);
  EXPECT_EQ(notes.size(), world().rank() == 0 ? 1U : 0U);

  write_start(1, LinkDefect::none);
  EXPECT_EQ(folded.checkpoint.key, seed_for_start(7, u));
  options.read_start = [&](const std::filesystem::path&, const GaugeReadOptions&) { return u; };
  EXPECT_EQ(run_chain(world(), run_file("own", "start"), options).checkpoint.key, folded.checkpoint.key);
  options.read_start = [](const auto&, const auto&) { return GaugeField<double>(make_lattice()); };
  expect_error("gave the extents 4,6,8,12", [&] { run_chain(world(), run_file("other", "start"), options); });
}

TEST_F(Chains, RefusalsReachEveryRank) {
  expect_error("line 4: action has no key \"bta\"", [&] { run_file("out", "hot", "bta = 5"); });
  expect_error("checkpoint: cannot read it", [&] { read_history(world(), folder); });
  write_gauge(folder / "links", noise_links(lattice));
  expect_error("is no checkpoint", [&] { read_checkpoint(world(), folder / "links"); });
  write_gauge(folder / "links", noise_links(lattice), {.note = R"({"checkpoint_version":99})"});
  expect_error("format version 99", [&] { read_checkpoint(world(), folder / "links"); });

  const RunFile run = run_file("out");
  options.progress = [&](const HistoryRow&, const GaugeField<double>&) { run_chain(world(), run); };
  expect_error("another run is alive", [&] { run_chain(world(), run, options); });
  expect_error("beta was 5.0", [&] { run_chain(world(), run_file("out", "hot", "beta = 6"), options); });
}

}  // namespace
}  // namespace trefoil::test
