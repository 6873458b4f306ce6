//! Small kernels on `u32` words, with one invocation in each workgroup.

use std::sync::Arc;

use spirv_tools::TargetEnv;
use spirv_tools::assembler::{self, Assembler};
use spirv_tools::val::{self, Validator};
use vulp_runtime::{Context, Explain, Layout, Pipeline};

/// Wraps `body`, which sees the invocation `%i`, the bindings `%b0`, `%b1`, … and the push constant `%k`.
fn module(bindings: usize, pushes: bool, body: &str) -> Vec<u32> {
    let each = |line: fn(usize) -> String| (0..bindings).map(line).collect::<String>();
    let decorations = each(|n| format!("OpDecorate %b{n} DescriptorSet 0\nOpDecorate %b{n} Binding {n}\n"));
    let variables = each(|n| format!("%b{n} = OpVariable %buffer_ptr StorageBuffer\n"));
    let parameter = if pushes { "%k_at = OpAccessChain %pushed_ptr %push %zero\n%k = OpLoad %u32 %k_at" } else { "" };
    let text = format!(
        r#"
        OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" %id
        OpExecutionMode %main LocalSize 1 1 1
        OpDecorate %id BuiltIn GlobalInvocationId
        OpDecorate %words ArrayStride 4
        OpDecorate %buffer Block
        OpMemberDecorate %buffer 0 Offset 0
        OpDecorate %constants Block
        OpMemberDecorate %constants 0 Offset 0
        {decorations}
        %void = OpTypeVoid
        %function = OpTypeFunction %void
        %u32 = OpTypeInt 32 0
        %u32x3 = OpTypeVector %u32 3
        %words = OpTypeRuntimeArray %u32
        %buffer = OpTypeStruct %words
        %constants = OpTypeStruct %u32
        %id_ptr = OpTypePointer Input %u32x3
        %buffer_ptr = OpTypePointer StorageBuffer %buffer
        %word_ptr = OpTypePointer StorageBuffer %u32
        %constants_ptr = OpTypePointer PushConstant %constants
        %pushed_ptr = OpTypePointer PushConstant %u32
        %zero = OpConstant %u32 0
        %three = OpConstant %u32 3
        %id = OpVariable %id_ptr Input
        %push = OpVariable %constants_ptr PushConstant
        {variables}
        %main = OpFunction %void None %function
        %entry = OpLabel
        %ids = OpLoad %u32x3 %id
        %i = OpCompositeExtract %u32 %ids 0
        {parameter}
        {body}
        OpReturn
        OpFunctionEnd
        "#
    );
    let environment = Some(TargetEnv::Vulkan_1_1);
    let binary = assembler::create(environment).assemble(&text, Default::default()).unwrap();
    val::create(environment).validate(binary.as_words(), None).unwrap();
    binary.as_words().to_vec()
}

fn load(value: &str, binding: usize, index: &str) -> String {
    format!("{value}_at = OpAccessChain %word_ptr %b{binding} %zero {index}\n{value} = OpLoad %u32 {value}_at\n")
}

fn store(value: &str, binding: usize, index: &str) -> String {
    format!("%to{binding} = OpAccessChain %word_ptr %b{binding} %zero {index}\nOpStore %to{binding} {value}\n")
}

pub(crate) struct Kernel {
    pub(crate) words: Vec<u32>,
    pub(crate) layout: Layout,
}

impl Kernel {
    fn new(name: &str, layout: Layout, body: &str) -> Self {
        let bindings =
            layout.writes.len() + usize::from(layout.parameters_in_buffer) + usize::from(layout.explain.is_some());
        let words = module(bindings, layout.parameter_bytes > 0 && !layout.parameters_in_buffer, body);
        Self { words, layout: Layout { name: name.into(), ..layout } }
    }

    pub(crate) fn on(&self, gpu: &Context) -> Pipeline {
        gpu.pipeline(&self.words, self.layout.clone()).unwrap()
    }
}

/// `y[i] = 3 * x[i] + k`.
pub(crate) fn affine() -> Kernel {
    let body = load("%x", 0, "%i") + "%t = OpIMul %u32 %x %three\n%y = OpIAdd %u32 %t %k\n" + &store("%y", 1, "%i");
    Kernel::new("affine", Layout { writes: vec![false, true], parameter_bytes: 4, ..Layout::default() }, &body)
}

/// What `affine` computes.
pub(crate) fn affine_on_host(x: &[u32], k: u32) -> Vec<u32> {
    x.iter().map(|x| x.wrapping_mul(3).wrapping_add(k)).collect()
}

/// `y[i] = x0[i] + x1[i] + …`.
pub(crate) fn sum(inputs: usize) -> Kernel {
    let mut body = String::from("%s0 = OpCopyObject %u32 %zero\n");
    for n in 0..inputs {
        body += &(load(&format!("%x{n}"), n, "%i") + &format!("%s{} = OpIAdd %u32 %s{n} %x{n}\n", n + 1));
    }
    body += &store(&format!("%s{inputs}"), inputs, "%i");
    Kernel::new("sum", Layout { writes: (0..=inputs).map(|n| n == inputs).collect(), ..Layout::default() }, &body)
}

/// `y[i] = 3 * y[i] + parameters[i]`, with the parameters in a buffer and a status slot that it leaves alone.
pub(crate) fn spilled(words: u32) -> Kernel {
    let body = load("%y", 0, "%i")
        + &load("%p", 1, "%i")
        + "%t = OpIMul %u32 %y %three\n%r = OpIAdd %u32 %t %p\n"
        + &store("%r", 0, "%i");
    let layout = Layout {
        writes: vec![true],
        parameter_bytes: 4 * words,
        parameters_in_buffer: true,
        explain: Some(Arc::new(|_, _| "never".into())),
        ..Layout::default()
    };
    Kernel::new("spilled", layout, &body)
}

/// `y[0] = x[0]`, and fails with the code `k` unless it is 0. It adds to the status, so a stale slot would show.
pub(crate) fn failing() -> Kernel {
    let body = load("%x", 0, "%zero")
        + &store("%x", 1, "%zero")
        + &load("%old", 2, "%zero")
        + "%code = OpIAdd %u32 %old %k\n"
        + &store("%code", 2, "%zero");
    let explain: Explain = Arc::new(|status, _| ["first fault", "second fault"][status[0] as usize - 1].into());
    let explain = Some(explain);
    Kernel::new(
        "failing",
        Layout { writes: vec![false, true], parameter_bytes: 4, explain, ..Layout::default() },
        &body,
    )
}

/// Takes nothing and does nothing.
pub(crate) fn nothing() -> Kernel {
    Kernel::new("nothing", Layout::default(), "")
}
