#include "cli/outputs.hpp"

#include <unistd.h>

#include "core/collective.hpp"
#include "io/recognise.hpp"

namespace trefoil::cli {
namespace {

namespace fs = std::filesystem;

std::string fault_of_replacing(const std::string& path, const Arguments& arguments) {
  if (arguments.overwrite || !detail::may_hold_links(path)) return "";
  return path + " exists and looks like a gauge configuration; --overwrite replaces it";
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
  return fault_of_replacing(path, arguments);
}

fs::path resolved(const std::string& path) {
  std::error_code ignored;
  return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
}

}  // namespace

std::string fault_of_outputs(const Arguments& a) {
  const std::string out = a.command == Command::convert ? "out: " : "--out: ";
  if (const std::string fault = fault_of_output(a.out, {a.gauge, a.source, a.load_vectors}, a); !fault.empty()) {
    return out + fault;
  }
  if (const std::string fault = fault_of_output(a.save_vectors, {a.gauge, a.source}, a); !fault.empty()) {
    return "--save-vectors: " + fault;
  }
  if (!a.out.empty() && resolved(a.out) == resolved(a.save_vectors)) return out + a.out + " is also --save-vectors";
  return "";
}

const std::string& replaceable(const Communicator& comm, const std::string& path, const Arguments& arguments) {
  detail::on_first_rank(comm, [&] {
    if (const std::string fault = fault_of_replacing(path, arguments); !fault.empty()) throw Error(fault);
  });
  return path;
}

}  // namespace trefoil::cli
