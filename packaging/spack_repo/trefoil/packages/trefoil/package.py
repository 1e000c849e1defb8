from spack.package import conflicts, depends_on, extends, license, variant, version
from spack_repo.builtin.build_systems.cmake import CMakePackage, generator
from spack_repo.builtin.build_systems.cuda import CudaPackage
from spack_repo.builtin.build_systems.rocm import ROCmPackage


class Trefoil(CMakePackage, CudaPackage, ROCmPackage):
    """Lattice QCD with Wilson-clover and twisted-clover quarks, on GPUs and CPUs.

    Build it with `spack dev-build` in its source folder. It also needs libcsv, which Spack does not have.
    """

    manual_download = True
    url = "file://trefoil-1.1.0.tar.gz"
    license("MIT")
    version("1.1.0")

    variant("sycl", default=False, description="Compute through SYCL")
    variant("python", default=False, description="Build the Python package")

    generator("ninja")
    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("cmake@3.25:", type="build")
    depends_on("mpi@3:")
    depends_on("kokkos@4 cxxstd=20 +pic")
    depends_on("kokkos-kernels@4")
    depends_on("fmt")
    depends_on("zlib-api")
    depends_on("tomlplusplus@3:")
    depends_on("eigen@3.4", type="build")
    depends_on("random123", type="build")
    depends_on("nlohmann-json@3:", type="build")
    depends_on("cli11@2:", type="build")

    # The backend is that of Kokkos.
    for backend in ("cuda", "rocm", "sycl"):
        depends_on(f"kokkos +{backend}", when=f"+{backend}")
        depends_on(f"kokkos ~{backend}", when=f"~{backend}")
    for target in CudaPackage.cuda_arch_values:
        depends_on(f"kokkos cuda_arch={target}", when=f"+cuda cuda_arch={target}")
    for target in ROCmPackage.amdgpu_targets:
        depends_on(f"kokkos amdgpu_target={target}", when=f"+rocm amdgpu_target={target}")
    conflicts("cuda_arch=none", when="+cuda", msg="Name the GPU, such as cuda_arch=90")

    extends("python", when="+python")
    depends_on("python@3.10:", when="+python")
    depends_on("py-nanobind@2.5:", type="build", when="+python")
    depends_on("py-numpy@1.22:", type=("build", "run"), when="+python")
    depends_on("py-tqdm", type="run", when="+python")

    def cmake_args(self) -> list[str]:
        arguments = [
            self.define("Kokkos_ROOT", self.spec["kokkos"].prefix),
            self.define("TREFOIL_CPU", ""),  # Spack's compiler flags name the processor
            self.define("TREFOIL_BUILD_TESTS", False),
            self.define("TREFOIL_BUILD_PERF_TESTS", False),
            self.define_from_variant("TREFOIL_BUILD_PYTHON", "python"),
        ]
        if self.spec.satisfies("+rocm"):
            arguments.append(self.define("CMAKE_CXX_COMPILER", self.spec["hip"].hipcc))
        if self.spec.satisfies("+python"):
            arguments.append(self.define("TREFOIL_PYTHON_INSTALL_DIR", self["python"].platlib))
        return arguments
