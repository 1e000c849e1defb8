#include "ensemble/run_folder.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <iterator>
#include <sstream>
#include <utility>
#include <variant>

#include "core/collective.hpp"
#include "core/fail.hpp"
#include "ensemble/files.hpp"
#include "io/block_io.hpp"
#include "io/input_file.hpp"
#include "trefoil/gauge/observables.hpp"
#include "trefoil/io/gauge_file.hpp"

namespace trefoil::detail {
namespace {

namespace fs = std::filesystem;

/// A checkpoint, or what is wrong with its file.
using Reading = std::variant<RunFolder::Stored, std::string>;

Reading try_checkpoint(const Communicator& comm, const fs::path& path, const RunFolder::LatticeFor& lattice_for) {
  RunFolder::Stored found;
  GaugeFileHeader header;
  try {
    header = inspect_gauge_file(comm, path);
    found.chain = parse_checkpoint_note(comm, path, header.note);
  } catch (const Error& error) {
    return error.what();
  }
  if (found.chain.trajectory == 0) return found;
  found.links.emplace(lattice_for(header));  // a failure here is not the file's
  try {
    if (read_gauge(*found.links, path).checksum != Checksum::good)
      fail("{}: its links have no checksum", path.string());
  } catch (const Error& error) {
    return error.what();
  }
  return found;
}

}  // namespace

RunFolder::RunFolder(Communicator comm, fs::path path, Tell tell)
    : comm_(std::move(comm)), path_(std::move(path)), tell_(std::move(tell)), checkpoints_(path_) {
  on_first_rank(comm_, [&] {
    lock_.emplace(path_);
    // A run was killed between the two renames of `write_checkpoint`.
    if (!exists(checkpoints_.last) && exists(checkpoints_.next)) rename(checkpoints_.next, checkpoints_.last);
    for (const auto& entry : fs::directory_iterator(path_)) {
      const std::string name = entry.path().filename();
      const bool is_configuration = name.starts_with("cfg_") && name.ends_with(".lime");
      if (!is_configuration && name != HistoryFiles::csv_name && name != HistoryFiles::record_name) continue;
      if (!checkpoints_.any()) {
        fail(
            "{} holds {} but no checkpoint; choose another output folder, and give the last configuration as the start",
            path_.string(), name);
      }
    }
    found_configurations_ = scan_configurations();
  });
}

void RunFolder::as_owner(const std::function<void()>& work) {
  on_first_rank(comm_, [&] {
    lock_->confirm();
    work();
  });
}

std::optional<RunFolder::Stored> RunFolder::read_checkpoint(const LatticeFor& lattice_for) {
  if (!any_rank(comm_, lock_ && checkpoints_.any())) return {};
  Reading last = try_checkpoint(comm_, checkpoints_.last, lattice_for);
  if (auto* found = std::get_if<Stored>(&last)) return std::move(*found);
  const std::string& fault = std::get<std::string>(last);
  if (!any_rank(comm_, lock_ && exists(checkpoints_.previous))) throw Error(fault);
  Reading previous = try_checkpoint(comm_, checkpoints_.previous, lattice_for);
  auto* found = std::get_if<Stored>(&previous);
  if (found == nullptr) fail("{}; and {}", fault, std::get<std::string>(previous));
  as_owner([&] {
    const std::string moved = exists(checkpoints_.last) ? "; it is now " + set_aside(checkpoints_.last).string() : "";
    rename(checkpoints_.previous, checkpoints_.last);
    tell_(fmt::format("{}{}. The run continues from the checkpoint before it, after trajectory {}", fault, moved,
                      found->chain.trajectory));
  });
  return std::move(*found);
}

void RunFolder::write_checkpoint(const ChainState& chain, const GaugeField<double>& u) {
  as_owner([] {});
  write_gauge(checkpoints_.next, u, {.note = checkpoint_note(chain)});
  as_owner([&] {
    if (exists(checkpoints_.last)) rename(checkpoints_.last, checkpoints_.previous);
    naming(checkpoints_.last, [&] { rename_durably(checkpoints_.next, checkpoints_.last); });
  });
}

void RunFolder::open_history(const Columns& columns, const ChainState& chain, const GaugeField<double>& u) {
  const double current = plaquette(u);
  as_owner([&] {
    history_.emplace(path_, columns, chain.trajectory, tell_);
    if (history_->contradicts(current)) {
      fail(
          "{}: its links are not those of trajectory {} in this folder's history, so it is from another chain; give it "
          "an output folder of its own",
          checkpoints_.last.string(), chain.trajectory);
    }
    history_->rewrite_csv();
    if (const auto rows = std::ssize(history_->so_far().rows); rows != chain.trajectory) {
      tell_(fmt::format("the history has only {} of the {} trajectories so far", rows, chain.trajectory));
    }
  });
}

void RunFolder::set_aside_from(int number) {
  const auto first = found_configurations_.lower_bound(number);
  if (first == found_configurations_.end() && !history_->has_later_rows()) return;
  const fs::path aside = new_aside_folder(path_);
  for (auto later = first; later != found_configurations_.end(); ++later) {
    if (const fs::path file = links_path("cfg", *later); exists(file)) rename(file, aside / file.filename());
  }
  found_configurations_.erase(first, found_configurations_.end());
  history_->set_aside_later_rows(aside);
  tell_(
      fmt::format("trajectory {} is not the one that an earlier run made; that run's rows and configurations "
                  "from there on are now in {}",
                  number, aside.string()));
}

void RunFolder::keep_trajectory(const ChainState& chain, const HistoryRow& row, const GaugeField<double>& u,
                                bool configuration) {
  as_owner([&] {
    if (!history_->repeats(row)) set_aside_from(chain.trajectory);
    history_->record(row);
  });
  if (configuration) write_links("cfg", chain.trajectory, u);
  write_checkpoint(chain, u);
  as_owner([&] { history_->advance(); });
}

fs::path RunFolder::links_path(const char* prefix, int number) const {
  return path_ / fmt::format("{}_{:06}.lime", prefix, number);
}

fs::path RunFolder::write_links(const char* prefix, int number, const GaugeField<double>& links) {
  fs::path path = links_path(prefix, number);
  const fs::path next = path_ / "links.next";
  as_owner([] {});
  write_gauge(next, links, {.note = fmt::format("trajectory = {}\nplaquette = {:.12f}", number, plaquette(links))});
  as_owner([&] {
    if (exists(path) && !same_links(path, next)) {
      tell_(fmt::format("{} held other links, and is now {}", path.string(), set_aside(path).string()));
    }
    naming(path, [&] { rename_durably(next, path); });
  });
  return path;
}

void RunFolder::write_tuned_file(int number, const std::string& text, const std::string& remark) {
  as_owner([&] {
    const fs::path path = path_ / fmt::format("tuned_{:06}.toml", number);
    if (exists(path) && InputFile(path).head(text.size() + 1) != text) {
      tell_(fmt::format("{} held other choices, and is now {}", path.string(), set_aside(path).string()));
    }
    replace_file(path, text);
    if (!remark.empty()) tell_(remark);
  });
}

void RunFolder::write_text(const char* name, const std::function<std::string()>& text) {
  as_owner([&] { replace_file(path_ / name, text()); });
}

std::set<int> RunFolder::scan_configurations() const {
  std::set<int> numbers;
  for (const auto& entry : fs::directory_iterator(path_)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with("cfg_")) continue;
    const auto number = static_cast<int>(std::strtol(name.substr(4).c_str(), nullptr, 10));
    if (entry.path() == links_path("cfg", number)) numbers.insert(number);
  }
  return numbers;
}

std::set<int> RunFolder::configurations() const {
  std::string numbers;
  on_first_rank(comm_, [&] { numbers = fmt::format("{}", fmt::join(scan_configurations(), " ")); });
  std::istringstream words(from_rank(comm_, 0, numbers));
  return {std::istream_iterator<int>(words), std::istream_iterator<int>()};
}

ChainHistory RunFolder::history() const {
  return history_of_first_rank(comm_, history_ ? history_->so_far() : ChainHistory{});
}

}  // namespace trefoil::detail
