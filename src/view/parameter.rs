//! A view as a kernel's parameter: its whole buffer, and then the offset, the extents and the strides as `u32`s.
//!
//! An element's position is checked against the buffer too, since a bundle's caller gives those numbers by hand.

use vulp_lang::__private::{Fields, NodeId, Val, Variant, array, buffer_parameter, parameter, refer, refer_mut};

use super::axes::Axes;
use super::{BufferView, BufferViewMut, View, ViewMut};
use crate::launch::{Parameter, guessed_list, guessed_parameter};
use crate::{Call, Data};

impl<const N: usize> Axes<N> {
    /// An offset or a stride that 32 bits cannot hold is one that no index uses.
    #[inline]
    fn bind(self, call: &mut Call<'_>) {
        call.push_guessed(self.offset as u32, 0);
        call.__value(self.shape.map(|extent| extent as u32));
        let strides = self.strides.map(|stride| stride as u32);
        let Some((&last, outer)) = strides.split_last() else { return };
        // Views with the same strides then share the products in their indices.
        if N > 1 {
            call.push_guessed_list(outer);
        }
        call.push_guessed(last, 1);
    }

    fn trace() -> Val<Self> {
        let offset = guessed_parameter(0).cast_to::<usize>();
        let shape = [(); N].map(|()| parameter::<u32>().cast_to::<usize>());
        let outer = if N > 1 { guessed_list(N - 1) } else { Vec::new() };
        let stride = |axis| if axis == N - 1 { guessed_parameter(1) } else { outer[axis] };
        let strides: [_; N] = std::array::from_fn(|axis| stride(axis).cast_to::<usize>());
        structure(&[offset.id(), array(shape).id(), array(strides).id()])
    }
}

/// The struct that has these `fields`, in their order.
fn structure<T: Fields + vulp_lang::__private::Value>(fields: &[NodeId]) -> Val<T> {
    let fields = Vec::from_iter(T::KEYS[0].iter().copied().zip(fields.iter().copied()));
    Variant::at(0).build(&fields, None)
}

macro_rules! parameters {
    ($($view:ident $argument:ident $refer:ident;)*) => {$(
        impl<T: Data, const N: usize> Parameter for $view<'_, T, N> {
            type Argument<'a> = $argument<'a, T, N>;
            type Traced = $view<'static, T, N>;

            #[inline]
            fn bind<'a>(call: &mut Call<'a>, argument: Self::Argument<'a>) {
                call.__buffer(argument.buffer);
                argument.axes.bind(call);
            }

            fn trace() -> Val<Self::Traced> {
                let elements = $refer(buffer_parameter::<T>());
                structure(&[elements.id(), Axes::<N>::trace().id()])
            }
        }
    )*};
}

parameters! {
    View BufferView refer;
    ViewMut BufferViewMut refer_mut;
}
