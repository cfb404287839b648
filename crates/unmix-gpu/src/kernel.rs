//! Assembling and compiling the WGSL in `kernels/`. Each variant is compiled on its first use.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use linalg_core::Real;
use wgpu::{BindGroupLayout, ComputePipeline, Device};

/// The text of `kernels/$name.wgsl`, preceded by the files that it builds on.
macro_rules! include_kernels {
    ($($name:literal),+) => {
        concat!($(include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/src/kernels/", $name, ".wgsl"))),+)
    };
}
pub(crate) use include_kernels;

/// The float type of the data and the factors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Precision {
    F32,
    F64,
}

impl Precision {
    pub fn of<T: Real>() -> Self {
        if size_of::<T>() == size_of::<f32>() { Self::F32 } else { Self::F64 }
    }

    pub fn scalar_bytes(self) -> usize {
        if self == Self::F32 { size_of::<f32>() } else { size_of::<f64>() }
    }

    /// The kernels load four scalars at a time.
    pub fn vector_bytes(self) -> usize {
        4 * self.scalar_bytes()
    }

    pub fn encode(self, values: impl IntoIterator<Item = f64>) -> Vec<u8> {
        let values = values.into_iter();
        match self {
            Self::F32 => values.flat_map(|value| (value as f32).to_ne_bytes()).collect(),
            Self::F64 => values.flat_map(f64::to_ne_bytes).collect(),
        }
    }

    pub fn decode(self, bytes: &[u8]) -> Vec<f64> {
        match self {
            Self::F32 => {
                bytes.as_chunks().0.iter().map(|&bytes| f32::from_ne_bytes(bytes).into()).collect()
            }
            Self::F64 => bytes.as_chunks().0.iter().copied().map(f64::from_ne_bytes).collect(),
        }
    }

    fn format_header(self) -> String {
        // The series for the logarithm gains a factor of 34 with each term.
        let (directive, name, epsilon, min_positive, log_term_count) = match self {
            Self::F32 => ("", f32::NAME, <f32 as Real>::EPSILON, <f32 as Real>::MIN_POSITIVE, 5),
            Self::F64 => ("enable wgpu_f64;", f64::NAME, f64::EPSILON, f64::MIN_POSITIVE, 10),
        };
        format!(
            "{directive}\nalias Real = {name};\nconst EPSILON = {epsilon:e};\n\
             const MIN_POSITIVE = {min_positive:e};\nconst LOG_TERM_COUNT = {log_term_count}u;\n"
        )
    }
}

/// An entry point, with the constants that the host defines for it.
#[derive(Clone)]
pub struct Kernel {
    source: &'static str,
    variant: Variant,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Variant {
    /// Unique among all the kernels.
    entry_point: &'static str,
    workgroup_size: usize,
    definitions: String,
}

impl Kernel {
    pub fn new(source: &'static str, entry_point: &'static str, workgroup_size: usize) -> Self {
        Self {
            source,
            variant: Variant { entry_point, workgroup_size, definitions: String::new() },
        }
    }

    pub fn with_constant(mut self, name: &str, value: usize) -> Self {
        self.variant.definitions += &format!("const {name} = {value}u;\n");
        self
    }

    pub fn with_flag(mut self, name: &str, value: bool) -> Self {
        self.variant.definitions += &format!("const {name} = {value};\n");
        self
    }

    /// The number of workgroups that have at least `thread_count` threads.
    pub fn count_workgroups(&self, thread_count: usize) -> usize {
        thread_count.div_ceil(self.variant.workgroup_size)
    }
}

/// What a kernel is called with. It is the same for every dispatch of one entry point.
pub struct Signature {
    /// Read-only buffers, in bind group 0.
    pub input_count: usize,
    /// Writable buffers, in bind group 1.
    pub output_count: usize,
    pub parameter_bytes: usize,
}

#[derive(Clone)]
pub struct Pipeline {
    pub pipeline: ComputePipeline,
    /// Of the inputs and of the outputs.
    pub layouts: [BindGroupLayout; 2],
}

#[derive(Default)]
pub struct PipelineCache(Mutex<HashMap<(Precision, Variant), Pipeline>>);

impl PipelineCache {
    pub fn get_or_compile(
        &self,
        device: &Device,
        precision: Precision,
        kernel: &Kernel,
        signature: &Signature,
    ) -> Pipeline {
        let mut pipelines = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let entry = pipelines.entry((precision, kernel.variant.clone()));
        entry.or_insert_with(|| compile_kernel(device, precision, kernel, signature)).clone()
    }
}

fn compile_kernel(
    device: &Device,
    precision: Precision,
    kernel: &Kernel,
    signature: &Signature,
) -> Pipeline {
    let Variant { entry_point, workgroup_size, definitions } = &kernel.variant;
    let source = format!(
        "{}const WORKGROUP_SIZE = {workgroup_size}u;\n{definitions}{}{}",
        precision.format_header(),
        include_kernels!("prelude"),
        kernel.source
    );
    let descriptor = wgpu::ShaderModuleDescriptor {
        label: Some(entry_point),
        source: wgpu::ShaderSource::Wgsl(source.into()),
    };
    #[allow(
        unsafe_code,
        reason = "wgpu's loop counters keep compilers from unrolling the products"
    )]
    // SAFETY: every loop is bounded by a count or a shape, and no divisor is zero. Each index is
    // guarded by the shape of its buffer or is a sparse index, which `Matrix` has validated.
    let module = unsafe {
        device.create_shader_module_trusted(descriptor, wgpu::ShaderRuntimeChecks::unchecked())
    };
    let layouts = [
        create_layout(device, signature.input_count, true),
        create_layout(device, signature.output_count, false),
    ];
    let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        label: None,
        bind_group_layouts: &layouts.each_ref().map(Some),
        immediate_size: signature.parameter_bytes as u32,
    });
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: Some(entry_point),
        layout: Some(&layout),
        module: &module,
        entry_point: Some(entry_point),
        // The kernels write workgroup memory before they read it.
        compilation_options: wgpu::PipelineCompilationOptions {
            constants: &[],
            zero_initialize_workgroup_memory: false,
        },
        cache: None,
    });
    Pipeline { pipeline, layouts }
}

fn create_layout(device: &Device, buffer_count: usize, read_only: bool) -> BindGroupLayout {
    let create_entry = |binding| wgpu::BindGroupLayoutEntry {
        binding,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty: wgpu::BindingType::Buffer {
            ty: wgpu::BufferBindingType::Storage { read_only },
            has_dynamic_offset: false,
            min_binding_size: None,
        },
        count: None,
    };
    let entries = Vec::from_iter((0..buffer_count as u32).map(create_entry));
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label: None,
        entries: &entries,
    })
}
