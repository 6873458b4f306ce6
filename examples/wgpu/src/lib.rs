//! Has the `vulp` command export a kernel, and launches it under wgpu as its layout says.

use std::error::Error;
use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::Value;
use wgpu::util::{BufferInitDescriptor, DeviceExt};
use wgpu::{BufferUsages, Features};

pub type Result<T> = std::result::Result<T, Box<dyn Error>>;

pub struct Exported {
    pub wgsl: String,
    layout: Value,
}

/// A program would do this once, when it is built. `VULP` may name the command.
pub fn export(mlir: &str, flags: &[&str]) -> Result<Exported> {
    let vulp = std::env::var_os("VULP").unwrap_or("vulp".into());
    let mut command = Command::new(&vulp);
    command.args(["compile", "-", "--emit", "wgsl", "--layout", "-"]).args(flags);
    let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
    let mut child = child.map_err(|error| format!("cannot run {}: {error}", vulp.display()))?;
    child.stdin.take().ok_or("vulp takes no input")?.write_all(mlir.as_bytes())?;
    // The layout follows the shader.
    let output = String::from_utf8(child.wait_with_output()?.stdout)?;
    let (wgsl, layout) = output.split_at(output.rfind("\n{\n").ok_or("vulp exported nothing")?);
    Ok(Exported { wgsl: wgsl.to_owned(), layout: serde_json::from_str(layout)? })
}

fn number(value: &Value) -> usize {
    value.as_u64().expect("the layout has a number here") as usize
}

fn list(value: &Value) -> &[Value] {
    value.as_array().expect("the layout has a list here")
}

impl Exported {
    /// What a binding starts with. `arguments` has the bytes of each parameter.
    fn contents(&self, binding: &Value, invocations: usize, arguments: &[Vec<u8>]) -> Result<Vec<u8>> {
        Ok(match binding["holds"].as_str() {
            Some("parameter") => arguments[number(&binding["number"])].clone(),
            Some("tables") => serde_json::from_value(binding["bytes"].clone())?,
            Some("status") => vec![0; 4],
            Some("fields") => {
                let mut bytes = vec![0; number(&binding["size"])];
                for field in list(&self.layout["fields"]) {
                    let value = self.field(field, invocations, arguments)?;
                    bytes[number(&field["offset"])..][..number(&field["bytes"])].copy_from_slice(&value);
                }
                bytes
            }
            _ => return Err(format!("this example cannot bind {binding}").into()),
        })
    }

    fn field(&self, field: &Value, invocations: usize, arguments: &[Vec<u8>]) -> Result<Vec<u8>> {
        let word = match field["holds"].as_str() {
            Some("parameter") => return Ok(arguments[number(&field["number"])].clone()),
            Some("invocations") => invocations,
            Some("first_invocation" | "zero") => 0,
            Some("length") => {
                let place = number(&field["parameter"]);
                let is_wide =
                    self.layout["parameters"][place]["types"][0].as_str().is_some_and(|ty| ty.ends_with("64"));
                arguments[place].len() / if is_wide { 8 } else { 4 }
            }
            _ => return Err(format!("this example cannot pass {field}").into()),
        };
        Ok(u32::try_from(word)?.to_le_bytes().into())
    }
}

pub struct Gpu {
    pub info: wgpu::AdapterInfo,
    pub has_float64: bool,
    device: wgpu::Device,
    queue: wgpu::Queue,
}

impl Gpu {
    pub fn open() -> Result<Self> {
        let descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        let instance =
            wgpu::Instance::new(wgpu::InstanceDescriptor { flags: wgpu::InstanceFlags::empty(), ..descriptor });
        let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
        // Only a kernel that is exported with `--float64 hardware` needs them.
        let wide_types = Features::SHADER_F64 | Features::SHADER_INT64;
        let required_features = adapter.features() & wide_types;
        let descriptor = wgpu::DeviceDescriptor { required_features, ..Default::default() };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))?;
        Ok(Self { info: adapter.get_info(), has_float64: required_features == wide_types, device, queue })
    }

    /// Runs one dispatch, and updates `arguments`.
    pub fn launch(&self, kernel: &Exported, invocations: usize, arguments: &mut [Vec<u8>]) -> Result<()> {
        let Self { device, queue, .. } = self;
        let bindings = list(&kernel.layout["bindings"]);
        let source = wgpu::ShaderSource::Wgsl(kernel.wgsl.as_str().into());
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
            entry_point: kernel.layout["entry_point"].as_str(),
            compilation_options: Default::default(),
            cache: None,
        });

        let mut bound = Vec::new();
        let mut copies = Vec::new();
        for binding in bindings {
            let contents = &kernel.contents(binding, invocations, arguments)?;
            let buffer = |usage| device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage });
            bound.push(buffer(BufferUsages::STORAGE | BufferUsages::UNIFORM | BufferUsages::COPY_SRC));
            copies.push(buffer(BufferUsages::MAP_READ | BufferUsages::COPY_DST));
        }
        let entries = Vec::from_iter(bindings.iter().zip(&bound).map(|(binding, buffer)| wgpu::BindGroupEntry {
            binding: number(&binding["binding"]) as u32,
            resource: buffer.as_entire_binding(),
        }));
        let layout = &pipeline.get_bind_group_layout(0);
        let group = device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries });

        let mut encoder = device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &group, &[]);
        pass.dispatch_workgroups(invocations.div_ceil(number(&kernel.layout["group_size"])) as u32, 1, 1);
        drop(pass);
        bound.iter().zip(&copies).for_each(|(from, to)| encoder.copy_buffer_to_buffer(from, 0, to, 0, None));
        queue.submit([encoder.finish()]);
        copies.iter().for_each(|copy| copy.map_async(wgpu::MapMode::Read, .., drop));
        device.poll(wgpu::PollType::wait_indefinitely())?;

        for (binding, copy) in bindings.iter().zip(&copies) {
            let bytes = copy.get_mapped_range(..)?.to_vec();
            if binding["holds"] == "parameter" {
                arguments[number(&binding["number"])] = bytes;
            } else if binding["holds"] == "status" && bytes != [0; 4] {
                let code = u32::from_le_bytes(bytes[..].try_into()?) as usize;
                return Err(kernel.layout["failures"][code - 1].as_str().unwrap_or_default().into());
            }
        }
        Ok(())
    }
}
