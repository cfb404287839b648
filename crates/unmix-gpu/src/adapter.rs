//! Listing the adapters, and selecting one.

use std::sync::LazyLock;
use std::{env, fmt};

use linalg_core::DeviceError;
use wgpu::{Backends, DeviceType, Features};

/// The environment variable that holds the index of the default adapter.
pub const ADAPTER_VARIABLE: &str = "UNMIX_GPU_ADAPTER";

/// An allocation past this percentage of the driver's memory budget fails, instead of being paged out.
const MEMORY_BUDGET_PERCENT: u8 = 95;

/// One for the process: some drivers crash when instances are created and destroyed concurrently.
static INSTANCE: LazyLock<wgpu::Instance> = LazyLock::new(|| {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    // A debug build would otherwise load the validation layers, and embed the source in each shader.
    descriptor.flags = wgpu::InstanceFlags::empty();
    descriptor.memory_budget_thresholds.for_resource_creation = Some(MEMORY_BUDGET_PERCENT);
    wgpu::Instance::new(descriptor)
});

/// A GPU, or a driver that emulates one on the processor.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Adapter {
    /// Its index in [`list_adapters`]: the N of `gpu:N`.
    pub index: usize,
    /// The name that the driver reports.
    pub name: String,
    /// Whether it is emulated on the processor.
    pub is_software: bool,
    /// Whether its memory is the host's.
    pub shares_host_memory: bool,
    /// Whether it can fit `f64` data.
    pub has_f64: bool,
    /// Whether it has subgroup operations, which sparse data need.
    pub has_subgroups: bool,
}

impl Adapter {
    /// What to tell a user who fits on this adapter, if anything.
    pub fn warning(&self) -> Option<String> {
        let advice = "it is meant for tests, and device `cpu` is far faster";
        self.is_software.then(|| format!("{self} emulates a GPU on the processor; {advice}"))
    }
}

impl fmt::Display for Adapter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = if self.is_software { ", software" } else { "" };
        write!(formatter, "gpu:{} ({}{kind})", self.index, self.name)
    }
}

/// The adapters of this machine: discrete GPUs first, then integrated ones, and software ones last.
pub fn list_adapters() -> Vec<Adapter> {
    enumerate_adapters().0
}

fn enumerate_adapters() -> (Vec<Adapter>, Vec<wgpu::Adapter>) {
    let mut adapters = pollster::block_on(INSTANCE.enumerate_adapters(Backends::all()));
    adapters.sort_by_key(|adapter| match adapter.get_info().device_type {
        DeviceType::DiscreteGpu => 0,
        DeviceType::IntegratedGpu => 1,
        DeviceType::VirtualGpu | DeviceType::Other => 2,
        DeviceType::Cpu => 3,
    });
    let describe = |(index, adapter): (usize, &wgpu::Adapter)| {
        let wgpu::AdapterInfo { name, device_type, .. } = adapter.get_info();
        Adapter {
            index,
            name,
            is_software: device_type == DeviceType::Cpu,
            shares_host_memory: matches!(device_type, DeviceType::Cpu | DeviceType::IntegratedGpu),
            has_f64: adapter.features().contains(Features::SHADER_F64),
            has_subgroups: adapter.features().contains(Features::SUBGROUP),
        }
    };
    (adapters.iter().enumerate().map(describe).collect(), adapters)
}

pub fn read_default_index() -> Result<Option<usize>, DeviceError> {
    let Some(value) = env::var_os(ADAPTER_VARIABLE).filter(|value| !value.is_empty()) else {
        return Ok(None);
    };
    let reason = format!("{ADAPTER_VARIABLE} must be the index of an adapter, got {value:?}");
    value.to_string_lossy().parse().map(Some).map_err(|_| DeviceError::Unavailable { reason })
}

/// The adapter with this `index`, or without one the first hardware adapter.
pub fn select_adapter(index: Option<usize>) -> Result<(Adapter, wgpu::Adapter), DeviceError> {
    let (descriptions, mut adapters) = enumerate_adapters();
    let selected = find_adapter(&descriptions, index)?;
    Ok((selected.clone(), adapters.swap_remove(selected.index)))
}

fn find_adapter(adapters: &[Adapter], index: Option<usize>) -> Result<&Adapter, DeviceError> {
    let selected = match index {
        Some(index) => adapters.get(index),
        None => adapters.iter().find(|adapter| !adapter.is_software),
    };
    selected.ok_or_else(|| {
        let list = Vec::from_iter(adapters.iter().map(ToString::to_string)).join(", ");
        let reason = match index {
            _ if adapters.is_empty() => {
                "no Vulkan or Metal adapter was found; install the GPU's driver, and on Linux the \
                 Vulkan loader (libvulkan1)"
                    .into()
            }
            Some(index) => format!("there is no gpu:{index}; the adapters are {list}"),
            None => format!(
                "the only adapters are software ones, which are far slower than device `cpu` and \
                 must be selected by index: {list}"
            ),
        };
        DeviceError::Unavailable { reason }
    })
}

#[test]
fn a_software_adapter_is_selected_only_by_index() {
    let create_adapter = |index, is_software| Adapter {
        index,
        name: "test".into(),
        is_software,
        shares_host_memory: is_software,
        has_f64: true,
        has_subgroups: true,
    };
    let get_message = |adapters, index| find_adapter(adapters, index).unwrap_err().to_string();

    let both = [create_adapter(0, false), create_adapter(1, true)];
    assert_eq!(find_adapter(&both, None), Ok(&both[0]));
    assert_eq!(find_adapter(&both, Some(1)), Ok(&both[1]));
    assert!(get_message(&both, Some(2)).ends_with("are gpu:0 (test), gpu:1 (test, software)"));

    let software = [create_adapter(0, true)];
    assert_eq!(find_adapter(&software, Some(0)), Ok(&software[0]));
    assert!(get_message(&software, None).ends_with("selected by index: gpu:0 (test, software)"));
    assert!(get_message(&[], None).contains("no Vulkan or Metal adapter"));
}
