#include "outputs.hpp"

#include <unistd.h>

#include <filesystem>
#include <system_error>
#include <vector>

#include "any_rank.hpp"
#include "trefoil/core/error.hpp"
#include "trefoil/io/gauge_file.hpp"

namespace trefoil::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* holds_links = " exists and looks like a gauge configuration; --overwrite replaces it";

bool is_protected(const std::string& path, const Arguments& arguments) {
  return !arguments.overwrite && may_hold_links(path);
}

std::string fault_of_output(const std::string& path, const std::vector<std::string>& inputs,
                            const Arguments& arguments) {
  if (path.empty()) return "";
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) return path + " is a folder";
  const fs::path folder = fs::absolute(path, ignored).parent_path();
  if (access(folder.c_str(), W_OK) != 0) return "cannot write to the folder " + folder.string();
  for (const std::string& input : inputs) {
    if (fs::equivalent(path, input, ignored)) return path + " is an input";
  }
  return is_protected(path, arguments) ? path + holds_links : "";
}

fs::path resolved(const std::string& path) {
  std::error_code ignored;
  return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
}

}  // namespace

std::string fault_of_outputs(const Arguments& a) {
  const std::string out = a.command == Command::convert ? "out: " : "--out: ";
  if (const std::string fault = fault_of_output(a.out, {a.gauge, a.source, a.load_vectors, a.run_file}, a);
      !fault.empty()) {
    return out + fault;
  }
  if (const std::string fault = fault_of_output(a.save_vectors, {a.gauge, a.source}, a); !fault.empty()) {
    return "--save-vectors: " + fault;
  }
  if (!a.out.empty() && resolved(a.out) == resolved(a.save_vectors)) return out + a.out + " is also --save-vectors";
  return "";
}

const std::string& replaceable(const Communicator& comm, const std::string& path, const Arguments& arguments) {
  if (any_rank(comm, comm.rank() == 0 && is_protected(path, arguments))) throw Error(path + holds_links);
  return path;
}

}  // namespace trefoil::cli
