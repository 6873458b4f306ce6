//! One table of front ends, and what each must get from the one path to a launch, directly and through a bundle.

use bytemuck::{cast_slice, cast_slice_mut};
use serde_json::Value;
use vulp::bundle::{Bundle, Target};
use vulp::export::{Language, Shader};
use vulp::pdl::Rules;
use vulp::pointwise::Expr;
use vulp::prelude::*;
use vulp::{Call, Compiled, Data, Definition, DeviceOptions, ErrorKind};
use vulp_runtime::{Dispatch, Layout};

use crate::common::{gpu, options};

/// A kernel from `x` to `y`, with an invocation for each element.
type Kernel<T> = for<'a> fn(&'a Buffer<T>, &'a mut Buffer<T>) -> Call<'a>;

struct FrontEnd {
    name: &'static str,
    /// `y[i] = sqrt(x[i]) * sqrt(x[i])`.
    power: Kernel<f32>,
    /// Reverses each element. An expression has only scalars.
    reverse: Option<Kernel<[f32; 4]>>,
    /// Multiplies each mass by its count, and adds 1 to the count. MLIR has no structs.
    gather: Option<Kernel<Cluster>>,
    /// `y[0] = x[i]`, which an expression cannot say.
    racy: Option<Kernel<f32>>,
    /// Whether `power` leaves its workgroups to vulp, which a shader cannot. Only then is it coarsened.
    is_elementwise: bool,
}

const FRONT_ENDS: [FrontEnd; 4] = [
    FrontEnd {
        name: "Rust",
        power,
        reverse: Some(reverse),
        gather: Some(gather),
        racy: Some(racy),
        is_elementwise: true,
    },
    FrontEnd {
        name: "MLIR",
        power: |x, y| mlir("power").call([x.into(), y.into()]).unwrap(),
        reverse: Some(|x, y| mlir("reverse").call([x.into(), y.into()]).unwrap()),
        gather: None,
        racy: Some(|x, y| mlir("racy").call([x.into(), y.into()]).unwrap()),
        is_elementwise: true,
    },
    FrontEnd {
        name: "WGSL",
        power: |x, y| wgsl("f32", "let root = sqrt(x[i]); y[i] = root * root;").call([x.into(), y.into()]).unwrap(),
        reverse: Some(|x, y| wgsl("vec4f", "let own = x[i]; y[i] = own.wzyx;").call([x.into(), y.into()]).unwrap()),
        gather: Some(|x, y| {
            let body = "let own = x[i]; y[i] = Cluster(own.mass * f32(own.count), own.count + 1, own.charges);";
            wgsl("Cluster", body).call([x.into(), y.into()]).unwrap()
        }),
        racy: Some(|x, y| wgsl("f32", "y[0] = x[i];").call([x.into(), y.into()]).unwrap()),
        is_elementwise: false,
    },
    FrontEnd {
        name: "pointwise",
        power: |x, y| (Expr::from(x).sqrt() * Expr::from(x).sqrt()).call(y).unwrap(),
        reverse: None,
        gather: None,
        racy: None,
        is_elementwise: true,
    },
];

#[kernel]
fn power(x: &[f32], y: &mut [f32]) {
    let root = x[global_id()].sqrt();
    y[global_id()] = root * root;
}

#[kernel]
fn reverse(x: &[[f32; 4]], y: &mut [[f32; 4]]) {
    let [a, b, c, d] = x[global_id()];
    y[global_id()] = [d, c, b, a];
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
struct Cluster {
    mass: f32,
    count: u32,
    charges: [i32; 2],
}

#[kernel]
fn gather(x: &[Cluster], y: &mut [Cluster]) {
    let own = x[global_id()];
    y[global_id()] = Cluster { mass: own.mass * own.count as f32, count: own.count + 1, charges: own.charges };
}

#[kernel]
fn racy(x: &[f32], y: &mut [f32]) {
    y[0] = x[global_id()];
}

fn mlir(name: &str) -> vulp::mlir::Kernel {
    let text = "
        func.func @power(%x: tensor<?xf32>) -> tensor<?xf32> {
          %root = math.sqrt %x : tensor<?xf32>
          %square = arith.mulf %root, %root : tensor<?xf32>
          return %square : tensor<?xf32>
        }
        func.func @reverse(%x: vector<4xf32>) -> vector<4xf32> {
          %a = vector.extract %x[0] : f32 from vector<4xf32>
          %b = vector.extract %x[1] : f32 from vector<4xf32>
          %c = vector.extract %x[2] : f32 from vector<4xf32>
          %d = vector.extract %x[3] : f32 from vector<4xf32>
          %y = vector.from_elements %d, %c, %b, %a : vector<4xf32>
          return %y : vector<4xf32>
        }
        func.func @racy(%x: memref<?xf32>, %y: memref<?xf32>) {
          %i = gpu.global_id x
          %first = arith.constant 0 : index
          %value = memref.load %x[%i] : memref<?xf32>
          memref.store %value, %y[%first] : memref<?xf32>
          return
        }";
    vulp::mlir::Module::parse(text, "table.mlir").unwrap().kernel(name).unwrap()
}

fn wgsl(element: &str, body: &str) -> vulp::wgsl::Kernel {
    let text = format!(
        "struct Cluster {{ mass: f32, count: u32, charges: vec2i }}
         @group(0) @binding(0) var<storage> x: array<{element}>;
         @group(0) @binding(1) var<storage, read_write> y: array<{element}>;
         @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {{ let i = id.x; {body} }}"
    );
    vulp::wgsl::Module::parse(&text, "table.wgsl").unwrap().main_kernel().unwrap()
}

/// With a rule that makes `power` a copy. That shows in the result for a negative number, which is otherwise NaN.
fn with_rule() -> DeviceOptions {
    let text = r#"
        pdl.pattern : benefit(1) {
          %type = type
          %x = operand
          %sqrt = operation "math.sqrt"(%x : !pdl.value) -> (%type : !pdl.type)
          %root = result 0 of %sqrt
          %square = operation "arith.mulf"(%root, %root : !pdl.value, !pdl.value) -> (%type : !pdl.type)
          rewrite %square { replace %square with (%x : !pdl.value) }
        }"#;
    options().rules(Rules::parse(text, "rule.mlir").unwrap())
}

fn definition<T: Data>(kernel: Kernel<T>) -> Definition {
    let device = crate::common::interpreter();
    Definition::from(kernel(&device.zeros(2).unwrap(), &mut device.zeros(2).unwrap())).named("main")
}

/// A kernel, and one of the two ways to launch it.
struct Route<T: Data> {
    kernel: Kernel<T>,
    bundle: Option<Bundle>,
}

impl<T: Data> Route<T> {
    fn both(kernel: Kernel<T>, options: &DeviceOptions) -> [Self; 2] {
        let bundle = Bundle::compile(options, &[Target::Minimal], [definition(kernel)]).unwrap();
        [Self { kernel, bundle: None }, Self { kernel, bundle: Some(bundle) }]
    }

    fn launch(&self, device: &Device, x: &Buffer<T>, y: &mut Buffer<T>) -> Result<(), vulp::Error> {
        let call = match &self.bundle {
            Some(bundle) => bundle.kernel("main")?.call([x.into(), y.into()])?,
            None => (self.kernel)(x, y),
        };
        device.launch(x.len(), call)
    }

    fn run(&self, device: &Device, x: &[T]) -> Result<Vec<T>, vulp::Error> {
        let mut y = device.zeros(x.len())?;
        self.launch(device, &device.upload(x)?, &mut y)?;
        y.to_vec()
    }
}

/// Whether a bundle has SPIR-V's `OpDecorate … ArrayStride 16`.
fn has_vectors(bundle: &Bundle) -> bool {
    bundle.as_bytes().windows(16).any(|op| op[..4] == [71, 0, 4, 0] && op[8..] == [6, 0, 0, 0, 16, 0, 0, 0])
}

fn rules_apply(row: &FrontEnd) {
    let device = with_rule().open().unwrap();
    for route in Route::both(row.power, &with_rule()) {
        assert_eq!(route.run(&device, &[-3.0, 2.0]).unwrap(), [-3.0, 2.0]);
    }
    for route in Route::both(row.power, &options()) {
        assert!(route.run(gpu(), &[-3.0]).unwrap()[0].is_nan());
    }
}

fn buffers_of_arrays_move_as_vectors(row: &FrontEnd) {
    let Some(reverse) = row.reverse else { return };
    let x = [[1.0, 2.0, 3.0, 4.0], [5.0, 6.0, 7.0, 8.0], [0.5, 0.0, -1.0, 9.0]];
    let routes = Route::both(reverse, &options());
    for route in &routes {
        assert_eq!(route.run(gpu(), &x).unwrap(), x.map(|[a, b, c, d]| [d, c, b, a]));
    }
    let listing = gpu().inspect(reverse(&gpu().zeros(2).unwrap(), &mut gpu().zeros(2).unwrap())).unwrap();
    assert!(listing.spirv.contains("ArrayStride 16"), "{}", listing.spirv);
    assert!(has_vectors(routes[1].bundle.as_ref().unwrap()));
}

fn buffers_hold_structs(row: &FrontEnd) {
    let Some(gather) = row.gather else { return };
    let x = [Cluster { mass: 1.5, count: 3, charges: [-1, 2] }, Cluster { mass: 0.25, count: 8, charges: [7, 0] }];
    let right = [Cluster { mass: 4.5, count: 4, ..x[0] }, Cluster { mass: 2.0, count: 9, ..x[1] }];
    for route in Route::both(gather, &options()) {
        assert_eq!(route.run(gpu(), &x).unwrap(), right);
    }
}

fn a_long_launch_is_coarsened(row: &FrontEnd) {
    let cache = tempfile::tempdir().unwrap();
    let device = with_rule().cache_dir(cache.path()).open().unwrap();
    // Some elements are left over for the fine form.
    let x = Vec::from_iter((0..(1 << 16) + 7).map(|k| k as f32 - 100.0));
    let routes = Route::both(row.power, &with_rule());
    for route in &routes {
        assert!(route.run(&device, &x).unwrap() == x);
    }
    let forms = cache.path().join("kernels").read_dir().unwrap().count();
    assert_eq!(forms, if row.is_elementwise { 2 } else { 1 });
    // Only a coarse form of this kernel has anything to move as a vector.
    assert_eq!(has_vectors(routes[1].bundle.as_ref().unwrap()), row.is_elementwise);
}

fn a_race_is_refused(row: &FrontEnd) {
    let Some(racy) = row.racy else { return };
    for route in Route::both(racy, &options()) {
        assert_eq!(route.run(gpu(), &[5.0]).unwrap(), [5.0]);
        let error = route.run(gpu(), &[5.0, 6.0]).unwrap_err();
        assert!(
            error.kind() == ErrorKind::InvalidArgument && error.to_string().contains("has a data race at"),
            "{error}"
        );
    }
}

fn a_launch_can_be_recorded(row: &FrontEnd) {
    for route in Route::both(row.power, &options()) {
        let mut x = gpu().zeros(2).unwrap();
        let mut y = gpu().upload(&[7.0; 2]).unwrap();
        let recording = gpu().record(|_| route.launch(gpu(), &x, &mut y)).unwrap();
        assert_eq!(y.to_vec().unwrap(), [7.0; 2]);
        x.write(0, &[4.0, 9.0]).unwrap();
        recording.replay().unwrap();
        assert_eq!(y.to_vec().unwrap(), [4.0, 9.0]);
    }
}

fn setting_a_whole_buffer_lifts_its_marks(row: &FrontEnd) {
    #[kernel]
    fn spoil(first: &mut [f32], second: &mut [f32]) {
        first[global_id() + 9] = 1.0;
        second[global_id() + 9] = 1.0;
    }
    if !row.is_elementwise {
        return;
    }
    let device = options().open().unwrap();
    for route in Route::both(row.power, &options()) {
        let [mut y, mut other] = [(); 2].map(|()| device.zeros(2).unwrap());
        device.launch(1, spoil(&mut y, &mut other)).unwrap();
        route.launch(&device, &device.upload(&[4.0, 9.0]).unwrap(), &mut y).unwrap();
        assert_eq!(y.to_vec().unwrap(), [4.0, 9.0]);
        assert_eq!(other.to_vec().unwrap_err().kind(), ErrorKind::KernelFailed);
    }
}

/// Launches a module as its layout says, with none of vulp but its Vulkan wrapper.
fn run_spirv(compiled: &Compiled, x: [f32; 2]) -> [f32; 2] {
    let layout = serde_json::to_value(compiled.layout()).unwrap();
    let list = |name: &str| layout["kernels"][0][name].as_array().unwrap();
    let mut fields = Vec::new();
    for field in list("fields") {
        let value: u64 = match field["holds"].as_str().unwrap() {
            "invocations" | "length" => 2,
            "groups" => 1,
            "first_invocation" | "zero" => 0,
            other => panic!("{other}"),
        };
        assert_eq!(field["offset"], fields.len());
        fields.extend(&value.to_le_bytes()[..field["bytes"].as_u64().unwrap() as usize]);
    }

    let context = gpu().__context().unwrap();
    let upload = |binding: &Value| {
        let is_input = binding["holds"] == "parameter" && binding["number"] == 0;
        let buffer = context.allocate(8).unwrap();
        context.write(&buffer, 0, cast_slice(&if is_input { x } else { [0.0; 2] })).unwrap();
        buffer
    };
    let buffers = Vec::from_iter(list("bindings").iter().map(upload));
    let writes = list("bindings").iter().map(|binding| binding["written"] != false).collect();
    let bindings = Layout { writes, parameter_bytes: fields.len() as u32, ..Layout::default() };
    let pipeline = context.pipeline(compiled.spirv(), bindings).unwrap();
    let bound = Vec::from_iter(&buffers);
    let dispatch = Dispatch {
        pipeline: &pipeline,
        buffers: &bound,
        parameters: &fields,
        groups: [1; 3],
        notes: &[],
        continues: false,
        replaced: 0,
    };
    context.enqueue(&dispatch).unwrap();
    let mut y = [0.0_f32; 2];
    context.read(&buffers[1], 0, cast_slice_mut(&mut y)).unwrap();
    y
}

fn every_output_is_made_after_the_rules(row: &FrontEnd) {
    let compiled = Compiled::compile_for(&with_rule().open().unwrap(), [definition(row.power)]).unwrap();
    assert_eq!(run_spirv(&compiled, [-3.0, 2.0]), [-3.0, 2.0]);
    for (options, has_root) in [(options(), true), (with_rule(), false)] {
        let compiled = Compiled::compile(&options, [definition(row.power)]).unwrap();
        assert_eq!([compiled.assembly().contains("Sqrt"), compiled.mlir().contains("sqrt")], [has_root; 2]);
        for language in [Language::Wgsl, Language::Msl, Language::Hlsl] {
            let shader = Shader::new(&options, language, definition(row.power)).unwrap();
            assert_eq!(shader.text().to_lowercase().contains("sqrt("), has_root, "{language}");
        }
    }
}

#[test]
fn each_front_end_gets_each_feature() {
    let features: [(_, fn(&FrontEnd)); 8] = [
        ("rules", rules_apply),
        ("vectors", buffers_of_arrays_move_as_vectors),
        ("structs", buffers_hold_structs),
        ("coarsening", a_long_launch_is_coarsened),
        ("the race guard", a_race_is_refused),
        ("recordings", a_launch_can_be_recorded),
        ("marks", setting_a_whole_buffer_lifts_its_marks),
        ("outputs", every_output_is_made_after_the_rules),
    ];
    let mut failed = Vec::new();
    for row in &FRONT_ENDS {
        for (feature, check) in features {
            if std::panic::catch_unwind(|| check(row)).is_err() {
                failed.push(format!("{feature} for {}", row.name));
            }
        }
    }
    assert!(failed.is_empty(), "{failed:?}");
}
