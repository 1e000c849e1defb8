#include <nlohmann/json.hpp>

#include "support/support.hpp"

namespace trefoil::test {
namespace {

const nlohmann::json& entry(const std::string& name) {
  static const auto values = nlohmann::json::parse(
#include "reference_values.inc"
  );
  return values.at(name);
}

void expect_fingerprint(const nlohmann::json& expected, const Field& field, double tolerance) {
  const Global values = gather(field);
  const Global probe = noise(99, values.size());
  double norm2 = 0;
  std::complex<double> overlap = 0;
  for (std::size_t k = 0; k < values.size(); ++k) {
    norm2 += std::norm(values[k]);
    overlap += std::conj(probe[k]) * values[k];
  }
  const double size2 = expected.at("norm2");
  EXPECT_NEAR(norm2, size2, tolerance * size2);
  EXPECT_NEAR(overlap.real(), expected.at("re"), tolerance * std::sqrt(size2));
  EXPECT_NEAR(overlap.imag(), expected.at("im"), tolerance * std::sqrt(size2));
}

}  // namespace

void expect_reference(const std::string& name, const Field& field, double tolerance) {
  SCOPED_TRACE(name);
  expect_fingerprint(entry(name), field, tolerance);
}

void expect_reference(const std::string& name, double action, const Field& force, double tolerance) {
  SCOPED_TRACE(name);
  const double expected = entry(name).at("action");
  EXPECT_NEAR(action, expected, tolerance * std::abs(expected));
  expect_fingerprint(entry(name).at("force"), force, tolerance);
}

double reference_number(const std::string& name) { return entry(name); }
std::vector<double> reference_list(const std::string& name) { return entry(name); }

}  // namespace trefoil::test
