//! The products and built-in functions that take a vector or a matrix as a whole.
//!
//! A matrix is in column-major order, and each sum is taken from its first term on.

use naga::{BinaryOperator, MathFunction as Math, TypeInner};
use vulp_ir::OpKind::{self, *};
use vulp_ir::{Builder, FloatPredicate, Value};

use super::Scalars;
use super::builtins::subtract_from;
use super::operators::reduce;

/// How many terms each sum has, if the operator is a product of matrices, or of a matrix and a vector.
pub(super) fn inner_dimension(operator: BinaryOperator, left: &TypeInner, right: &TypeInner) -> Option<usize> {
    match (left, right) {
        _ if operator != BinaryOperator::Multiply => None,
        (&TypeInner::Matrix { columns: size, .. }, TypeInner::Matrix { .. } | TypeInner::Vector { .. })
        | (&TypeInner::Vector { size, .. }, TypeInner::Matrix { .. }) => Some(size as usize),
        _ => None,
    }
}

/// The rows of a matrix that has `count` of them.
fn rows(matrix: &[Value], count: usize) -> Vec<Vec<Value>> {
    (0..count).map(|row| matrix[row..].iter().step_by(count).copied().collect()).collect()
}

/// The matrix product. A vector is a row on the left, and a column on the right.
pub(super) fn product(b: &mut Builder, left: &[Value], right: &[Value], inner: usize) -> Vec<Value> {
    let rows = rows(left, left.len() / inner);
    let mut results = Vec::new();
    for column in right.chunks(inner) {
        for row in &rows {
            results.push(dot(b, row, column));
        }
    }
    results
}

/// Applies `kind` to each component of `x` and that of `y`, which is broadcast if it is a scalar.
fn pairwise(b: &mut Builder, kind: OpKind, x: &[Value], y: &[Value]) -> Vec<Value> {
    x.iter().zip(y.iter().cycle()).map(|(&x, &y)| b.apply(kind, &[x, y])).collect()
}

pub(super) fn dot(b: &mut Builder, x: &[Value], y: &[Value]) -> Value {
    let (multiply, add) = if b.ty(x[0]).is_float() { (MulF, AddF) } else { (MulI, AddI) };
    let terms = pairwise(b, multiply, x, y);
    reduce(b, add, &terms)
}

fn length(b: &mut Builder, x: &[Value]) -> Value {
    if x.len() == 1 {
        return b.apply(AbsF, x);
    }
    let square = dot(b, x, x);
    b.apply(Sqrt, &[square])
}

/// By cofactors of the first column.
fn determinant(b: &mut Builder, rows: &[Vec<Value>]) -> Value {
    if let [only] = rows {
        return only[0];
    }
    let term = |b: &mut Builder, index: usize| {
        let other_rows = rows[..index].iter().chain(&rows[index + 1..]);
        let submatrix: Vec<_> = other_rows.map(|row| row[1..].to_vec()).collect();
        let minor = determinant(b, &submatrix);
        b.apply(MulF, &[rows[index][0], minor])
    };

    let mut sum = term(b, 0);
    for index in 1..rows.len() {
        let term = term(b, index);
        sum = b.apply(if index % 2 == 0 { AddF } else { SubF }, &[sum, term]);
    }
    sum
}

/// ratio·incident − (ratio·cos + √k)·normal, where k is 1 − ratio²·(1 − cos²). It is zero if k is negative.
fn refract(b: &mut Builder, incident: &[Value], normal: &[Value], ratio: Value) -> Vec<Value> {
    let cosine = dot(b, normal, incident);
    let cosine_squared = b.apply(MulF, &[cosine, cosine]);
    let ratio_squared = b.apply(MulF, &[ratio, ratio]);
    let sine_squared = subtract_from(b, 1.0, cosine_squared);
    let bent = b.apply(MulF, &[ratio_squared, sine_squared]);
    let k = subtract_from(b, 1.0, bent);

    let scaled_cosine = b.apply(MulF, &[ratio, cosine]);
    let root = b.apply(Sqrt, &[k]);
    let scale = b.apply(AddF, &[scaled_cosine, root]);
    let along = pairwise(b, MulF, incident, &[ratio]);
    let across = pairwise(b, MulF, normal, &[scale]);

    let is_reflected = b.cmpf_constant(FloatPredicate::OLT, k, 0.0);
    let zero = b.float(b.ty(k), 0.0);
    let refracted = pairwise(b, SubF, &along, &across);
    refracted.into_iter().map(|component| b.select(is_reflected, zero, component)).collect()
}

/// `ty` is that of the first operand. Gives `None` for a built-in of another kind.
pub(super) fn built_in(b: &mut Builder, function: Math, ty: &TypeInner, operands: &[Scalars]) -> Option<Vec<Value>> {
    Some(match (function, operands, ty) {
        (Math::Dot, [x, y], _) => vec![dot(b, x, y)],
        (Math::Length, [x], _) => vec![length(b, x)],
        (Math::Distance, [x, y], _) => {
            let difference = pairwise(b, SubF, x, y);
            vec![length(b, &difference)]
        }
        (Math::Normalize, [x], _) => {
            let length = length(b, x);
            pairwise(b, DivF, x, &[length])
        }
        (Math::Cross, [x, y], _) => {
            let first = pairwise(b, MulF, &[x[1], x[2], x[0]], &[y[2], y[0], y[1]]);
            let second = pairwise(b, MulF, &[y[1], y[2], y[0]], &[x[2], x[0], x[1]]);
            pairwise(b, SubF, &first, &second)
        }
        (Math::FaceForward, [x, incident, reference], _) => {
            let cosine = dot(b, incident, reference);
            let faces = b.cmpf_constant(FloatPredicate::OLT, cosine, 0.0);
            let turn = |&component| {
                let opposite = b.apply(NegF, &[component]);
                b.select(faces, component, opposite)
            };
            x.iter().map(turn).collect()
        }
        (Math::Reflect, [incident, normal], _) => {
            let cosine = dot(b, normal, incident);
            let twice = b.apply(AddF, &[cosine, cosine]);
            let across = pairwise(b, MulF, normal, &[twice]);
            pairwise(b, SubF, incident, &across)
        }
        (Math::Refract, [incident, normal, ratio], _) => refract(b, incident, normal, ratio[0]),
        (Math::Transpose, [matrix], &TypeInner::Matrix { rows: count, .. }) => rows(matrix, count as usize).concat(),
        (Math::Determinant, [matrix], &TypeInner::Matrix { rows: count, .. }) => {
            vec![determinant(b, &rows(matrix, count as usize))]
        }
        _ => return None,
    })
}
