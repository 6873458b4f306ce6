//! The methods of vectors.

use vulp_macros::library;

use super::components::{convert, extended, pack, unpack};
use super::{GlamVector, Plain};
use crate::trace::Preferred;
use crate::{Float, Number, Vector};

#[library(AnyVector, Preferred<_>)]
impl<T: Number, const N: usize, V: GlamVector<Components = Vector<T, N>>> V {
    fn splat(value: T) -> V {
        pack(Vector([value; N]))
    }

    fn from_array(fields: [T; N]) -> V {
        pack(Vector(fields))
    }

    fn to_array(&self) -> [T; N] {
        unpack(*self).0
    }
}

#[library(Vector2, Preferred<_>)]
impl<T: Number, V: GlamVector<Scalar = T, Components = Vector<T, 2>>> V {
    fn new(x: T, y: T) -> V {
        pack(Vector([x, y]))
    }

    fn extend(self, z: T) -> V::Longer {
        extended(self, z)
    }

    fn perp_dot(self, other: V) -> T {
        let (Vector([a, b]), Vector([x, y])) = (unpack(self), unpack(other));
        a * y - b * x
    }

    fn as_vec2(self) -> glam::Vec2 {
        convert(self)
    }

    fn as_dvec2(self) -> glam::DVec2 {
        convert(self)
    }

    fn as_ivec2(self) -> glam::IVec2 {
        convert(self)
    }

    fn as_uvec2(self) -> glam::UVec2 {
        convert(self)
    }
}

#[library(Vector3, Preferred<_>)]
impl<T: Number, V: GlamVector<Scalar = T, Components = Vector<T, 3>>> V {
    fn new(x: T, y: T, z: T) -> V {
        pack(Vector([x, y, z]))
    }

    fn extend(self, w: T) -> V::Longer {
        extended(self, w)
    }

    fn truncate(self) -> V::Shorter {
        convert(self)
    }

    fn cross(self, other: V) -> V {
        pack(unpack(self).cross(unpack(other)))
    }

    fn as_vec3(self) -> glam::Vec3 {
        convert(self)
    }

    fn as_dvec3(self) -> glam::DVec3 {
        convert(self)
    }

    fn as_ivec3(self) -> glam::IVec3 {
        convert(self)
    }

    fn as_uvec3(self) -> glam::UVec3 {
        convert(self)
    }
}

#[library(Vector4, Preferred<_>)]
impl<T: Number, V: GlamVector<Components = Vector<T, 4>>> V {
    fn new(x: T, y: T, z: T, w: T) -> V {
        pack(Vector([x, y, z, w]))
    }

    fn truncate(self) -> V::Shorter {
        convert(self)
    }

    fn as_vec4(self) -> glam::Vec4 {
        convert(self)
    }

    fn as_dvec4(self) -> glam::DVec4 {
        convert(self)
    }

    fn as_ivec4(self) -> glam::IVec4 {
        convert(self)
    }

    fn as_uvec4(self) -> glam::UVec4 {
        convert(self)
    }
}

#[library(PlainVector, Preferred<_>)]
impl<T: Number, const N: usize, V: Plain<Components = Vector<T, N>>> V {
    fn element_sum(self) -> T {
        unpack(self).sum()
    }

    fn dot(self, other: V) -> T {
        unpack(self).dot(unpack(other))
    }

    fn length_squared(self) -> T {
        unpack(self).length_squared()
    }

    fn distance_squared(self, other: V) -> T {
        (unpack(self) - unpack(other)).length_squared()
    }

    fn min(self, other: V) -> V {
        let (own, mut least) = (unpack(self), unpack(other));
        for k in 0..N {
            least[k] = if own[k] < least[k] { own[k] } else { least[k] };
        }
        pack(least)
    }

    fn max(self, other: V) -> V {
        let (own, mut most) = (unpack(self), unpack(other));
        for k in 0..N {
            most[k] = if own[k] > most[k] { own[k] } else { most[k] };
        }
        pack(most)
    }
}

#[library(FloatVector, Preferred<_>)]
impl<T: Float, const N: usize, V: Plain<Components = Vector<T, N>>> V {
    fn length(self) -> T {
        unpack(self).length_squared().sqrt()
    }

    fn length_recip(self) -> T {
        T::ONE / unpack(self).length_squared().sqrt()
    }

    fn distance(self, other: V) -> T {
        (unpack(self) - unpack(other)).length_squared().sqrt()
    }

    fn normalize(self) -> V {
        let own = unpack(self);
        pack(own * (T::ONE / own.length_squared().sqrt()))
    }

    fn normalize_or_zero(self) -> V {
        let own = unpack(self);
        let factor = T::ONE / own.length_squared().sqrt();
        pack(if factor.is_finite() && factor > T::ZERO { own * factor } else { Vector([T::ZERO; N]) })
    }

    fn lerp(self, other: V, weight: T) -> V {
        pack(unpack(self) * (T::ONE - weight) + unpack(other) * weight)
    }

    fn abs(self) -> V {
        pack(unpack(self).abs())
    }

    fn floor(self) -> V {
        let mut fields = unpack(self);
        for k in 0..N {
            fields[k] = fields[k].floor();
        }
        pack(fields)
    }
}
