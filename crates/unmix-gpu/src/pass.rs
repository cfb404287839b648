//! What the passes over dense and sparse data share: the host's side of `kernels/data.wgsl`.

use std::rc::Rc;

use linalg_core::DeviceView;
use wgpu::Buffer;

use crate::factor::DeviceFactor;
use crate::kernel::Kernel;
use crate::stream::{Dispatch, Scratch, Stream, Sums};
use crate::sums::sum_into_pairs;

/// What a pass computes from `X` and the model `Y = left · rightᵀ`. The order is the kernels'.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PassKind {
    /// `X · right`.
    Product,
    /// `(X ⊘ Y) · right`.
    RatioProduct,
    /// The ratio product and the Kullback–Leibler divergence.
    KullbackLeibler,
    /// `‖X − Y‖²`.
    SquaredError,
}

pub struct Pass<'a> {
    pub kind: PassKind,
    pub view: DeviceView,
    /// `None` for [`PassKind::Product`].
    pub left: Option<&'a DeviceFactor>,
    pub right: &'a DeviceFactor,
    /// From the rows and from the columns of the stored matrix, as viewed, to the rows of the factors.
    pub maps: [Option<&'a Buffer>; 2],
}

/// The losses of the workgroups of all the dispatches of a pass.
pub struct Losses {
    buffer: Option<Buffer>,
    /// The workgroups that were dispatched so far.
    workgroup_count: usize,
}

impl Pass<'_> {
    pub fn stream(&self) -> &Stream {
        &self.right.stream
    }

    /// Room for the losses of `workgroup_count` workgroups, if the pass has a loss.
    pub fn allocate_losses(&self, workgroup_count: usize) -> Losses {
        let has_loss = matches!(self.kind, PassKind::KullbackLeibler | PassKind::SquaredError);
        let buffer =
            has_loss.then(|| self.stream().get_scratch(Scratch::Losses, 2 * workgroup_count));
        Losses { buffer, workgroup_count: 0 }
    }

    /// Runs `kernel`, with the parameters and bindings of `data.wgsl` before those of `dispatch`.
    pub fn dispatch(&self, kernel: &Kernel, losses: &mut Losses, dispatch: &Dispatch<'_>) {
        let [left_map, right_map] = self.maps;
        let minimum = if self.view.is_clipped { 0.0 } else { f64::NEG_INFINITY };
        let integers = [
            self.right.vector_count(),
            left_map.is_some().into(),
            right_map.is_some().into(),
            losses.workgroup_count,
        ];
        let inputs = [
            self.left.and_then(DeviceFactor::as_input),
            self.right.as_input(),
            left_map,
            right_map,
        ];
        let combined = Dispatch {
            workgroup_count: dispatch.workgroup_count,
            reals: &[&[1.0, self.view.scale, minimum], dispatch.reals].concat(),
            integers: &[&integers, dispatch.integers].concat(),
            inputs: &[&inputs, dispatch.inputs].concat(),
            outputs: &[&[losses.buffer.as_ref()], dispatch.outputs].concat(),
        };
        self.stream()
            .dispatch(&kernel.clone().with_constant("PASS", self.kind as usize), &combined);
        losses.workgroup_count += dispatch.workgroup_count;
    }

    /// One vector whose elements add up to the loss, if the pass has one.
    pub fn sum_losses(&self, losses: Losses) -> Option<Rc<Sums>> {
        Some(sum_into_pairs(self.stream(), &losses.buffer?, 2 * losses.workgroup_count, 1))
    }
}
