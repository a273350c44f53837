//! Compiling, under NVRTC and clang alike.

use insta::assert_snapshot;
use parlab_cuda::*;

use crate::support::*;

fn compile(toolchain: &Toolchain, source: &Source) -> Result<Compiled> {
    Compiler::load(toolchain)?.compile(source, Target { architecture: 90 })
}

fn failure(toolchain: &Toolchain, text: &str) -> BuildFailure {
    match compile(toolchain, &Source { real: Some(Real::F32), ..Source::new("my kernel (2).cu", text) }) {
        Err(DeviceError::Build(failure)) => failure,
        other => panic!("{toolchain} should refuse it: {:?}", other.map(drop)),
    }
}

#[test]
fn signatures_are_read_through_typedefs_macros_templates_and_namespaces() {
    let text = r#"struct Body { Real x, y; }; struct Mixed { int id; float mass; };
        #define KERNEL(name) extern "C" __global__ void name(const Real* __restrict__ x, const uint8_t flag)
        KERNEL(plain) { static_assert(sizeof(Real) == (REAL_IS_DOUBLE ? 8 : 4), ""); }
        namespace lab { __global__ void __launch_bounds__(64) nested(Body* b, Mixed* m, float4* v, Mixed value) {
            b->x = m->mass + v->x; } }
        template <int N> __global__ void tile(size_t n) {}
        template __global__ void tile<32>(size_t);"#;
    for toolchain in toolchains() {
        let source = Source { real: Some(Real::F64), ..Source::new("kernel.cu", text) };
        let kernels = compile(toolchain, &source).unwrap().kernels;
        let declarations: Vec<_> = kernels.iter().map(Kernel::declaration).collect();
        let nested = "lab::nested(Body* b, Mixed* m, float4* v, Mixed value)";
        assert_eq!(declarations, [nested, "plain(const Real* x, uint8_t flag)", "tile<32>(size_t n)"]);
        let pointer = |element, pointee_bytes| ParameterKind::Pointer { element, pointee_bytes };
        let kinds: Vec<_> = kernels[0].parameters.iter().map(|parameter| parameter.kind).collect();
        let (double, float) = (Some(ScalarType::F64), Some(ScalarType::F32));
        assert_eq!(kinds, [pointer(double, 16), pointer(None, 8), pointer(float, 16), ParameterKind::Opaque]);
        assert_eq!(kernels[0].resources.launch_bound, Some(64));
        assert_eq!(kernels[0].resources.registers.is_some(), toolchain.is_nvrtc());
    }
}

#[test]
fn kernels_are_found_by_their_plain_names_unless_two_share_one() {
    let text = "namespace lab { __global__ void inner() {} }
        template <int N> __global__ void tile() {}
        __global__ void twice(int) {} __global__ void twice(float) {}";
    for toolchain in toolchains() {
        let mut device = Simulated::open(toolchain, SimulatorMode::Check).unwrap();
        let source = Source { instances: vec!["tile<8>".into()], ..Source::new("kernel.cu", text) };
        let module = device.load(&source).unwrap();
        for name in ["inner", "lab::inner", "tile", "tile< 8 >"] {
            device.find_kernel(module, name).unwrap();
        }
        let message = refusal(device.find_kernel(module, "twice"), Fault::UnknownName);
        assert_eq!(
            message,
            "`twice` could be any of `twice(float)`, `twice(int)`; give each a name of its own"
        );
    }
}

#[test]
fn an_error_points_at_the_students_own_line_however_the_file_was_saved() {
    let text = "#include <math.h>\n__global__ void k(Real* x) {\n  x[0] = missing;\n}\n";
    for toolchain in toolchains() {
        for saved in [text.to_owned(), format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
            let error = &failure(toolchain, &saved).errors[0];
            assert_eq!((error.line, error.column), (Some(3), Some(10)), "{toolchain}");
            assert!(error.message.contains("missing"));
        }
    }
}

#[test]
fn an_error_inside_a_header_points_at_the_line_that_led_there() {
    let text = "#include <cooperative_groups.h>\n__global__ void k() {\n  cooperative_groups::this_grid().sync();\n}";
    for toolchain in toolchains() {
        let error = &failure(toolchain, text).errors[0];
        assert_eq!(error.line, Some(3), "{toolchain}");
        assert!(error.message.contains("end the kernel and launch another"));
    }
}

#[test]
fn common_build_errors_come_with_advice() {
    let Some(nvrtc) = &*NVRTC else { return };
    let texts = [
        "#include <thrust/sort.h>\n",
        "__global__ void k(int* x) { x[0] = __shfl_down(x[1], 1); }",
        "int square(int x) { return x * x; }\n",
        "__global__ void k() { asm(\"bogus.op;\"); }",
        "__global__ void k() {}\0",
        "#error \x1b[2J",
    ];
    assert_snapshot!(texts.map(|text| failure(nvrtc, text).to_string()).join("\n\n"));
}

#[test]
fn too_much_static_shared_memory_is_a_build_error_on_the_simulator_too() {
    let text = "__global__ void big(int* x) { __shared__ int s[20000]; s[x[0]] = 1; __syncthreads(); x[1] = s[x[2]]; }";
    for toolchain in toolchains() {
        let loaded =
            Simulated::open(toolchain, SimulatorMode::Check).unwrap().load(&Source::new("kernel.cu", text));
        let Err(DeviceError::Build(failure)) = loaded else { panic!("{toolchain}: {loaded:?}") };
        assert!(failure.to_string().contains("arrays of `big` take 80000 bytes, and the limit is 49152"));
    }
}

#[test]
fn the_kits_headers_draw_no_warning_and_the_students_code_does() {
    let text = "#include <cuda_fp16.h>\n#include <cooperative_groups.h>\n#include <limits>\n\
        __global__ void k(float* x) {\n  x[0] == 1;\n  x[1] = INFINITY; x[2] = NAN;\n}";
    for toolchain in toolchains() {
        let warnings = compile(toolchain, &Source::new("kernel.cu", text)).unwrap().warnings;
        assert_eq!(warnings.iter().map(|warning| warning.line).collect::<Vec<_>>(), [Some(5)], "{toolchain}");
    }
}

#[test]
fn fusing_can_be_turned_off() {
    // (1 + 2^-12)^2 - (1 + 2^-11) is 2^-24, which a rounded product loses.
    let text = "__global__ void k(int* x, float a, float b) { *x = (a * a + b) * (1 << 24); }";
    let simulators =
        toolchains().into_iter().map(|toolchain| Simulated::open(toolchain, SimulatorMode::Plain).unwrap());
    for mut device in simulators.chain(card()) {
        for fuse_multiply_add in [true, false] {
            let module =
                device.load(&Source { fuse_multiply_add, ..Source::new("kernel.cu", text) }).unwrap();
            let kernel = device.find_kernel(module, "k").unwrap();
            let x = buffer_of(device.as_mut(), "x", [9]);
            let args = [ints(x), (1.0 + 1.0 / 4096f32).into(), (-1.0 - 1.0 / 2048f32).into()];
            device.launch(STREAM, kernel, &LaunchShape::linear(1, 1), &args).unwrap();
            assert_eq!(read(device.as_mut(), x, 1), [i32::from(fuse_multiply_add)]);
        }
    }
}

#[test]
fn a_compiler_that_does_not_suit_the_card_is_refused_with_both_versions() {
    let nvrtc = |version| Toolchain::Nvrtc { library: "x".into(), builtins: "y".into(), version };
    let card =
        |driver, capability| DeviceInfo { driver_version: Some(driver), capability, ..Simulated::info() };
    let newer = nvrtc((13, 0)).check_suits(&card((12, 4), (8, 6))).unwrap_err().0;
    assert!(newer.starts_with("NVRTC 13.0 is newer than the driver, which supports CUDA 12.4;"));
    assert!(nvrtc((13, 0)).check_suits(&card((13, 0), (6, 1))).unwrap_err().0.contains("capability 6.1"));
    assert_eq!(nvrtc((12, 9)).check_suits(&card((12, 0), (6, 1))), Ok(()));
    assert!(matches!(Compiler::load(&nvrtc((13, 0))), Err(DeviceError::Machine(_))));
}

#[test]
fn a_card_newer_than_the_compiler_gets_code_that_its_driver_can_load() {
    let Some(toolchain) = toolchains().into_iter().find(|toolchain| toolchain.is_nvrtc()) else { return };
    let source = Source::new("kernel.cu", "__global__ void k(int* x) { *x = 1; }");
    let image = |capability| {
        let compiled =
            Compiler::load(toolchain).unwrap().compile(&source, Target::for_capability(capability));
        compiled.unwrap().cubin.unwrap()
    };
    assert!(image((9, 7)).starts_with(b"\x7fELF"));
    let ptx = String::from_utf8(image((99, 0))).unwrap();
    assert!(ptx.contains(".entry") && ptx.ends_with('\0'));
}
