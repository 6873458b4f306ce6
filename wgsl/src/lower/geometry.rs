//! Vectors and matrices as wholes. A matrix is its columns in order, and each sum is taken from its first term on.

use naga::{BinaryOperator, MathFunction as Math, TypeInner};
use vulp_ir::OpKind::{self, *};
use vulp_ir::{Builder, FloatPredicate, Value};

use super::Lanes;
use super::builtins::subtracted_from;
use super::operators::reduced;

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

/// A vector is a row on the left, and a column on the right.
pub(super) fn product(b: &mut Builder, left: &[Value], right: &[Value], inner: usize) -> Vec<Value> {
    let rows = rows(left, left.len() / inner);
    let pairs = right.chunks(inner).flat_map(|column| rows.iter().map(move |row| (row, column)));
    pairs.map(|(row, column)| dot(b, row, column)).collect()
}

fn pairwise(b: &mut Builder, kind: OpKind, x: &[Value], y: &[Value]) -> Vec<Value> {
    x.iter().zip(y.iter().cycle()).map(|(&x, &y)| b.apply(kind, &[x, y])).collect()
}

pub(super) fn dot(b: &mut Builder, x: &[Value], y: &[Value]) -> Value {
    let (multiply, add) = if b.ty(x[0]).is_float() { (MulF, AddF) } else { (MulI, AddI) };
    let terms = pairwise(b, multiply, x, y);
    reduced(b, add, &terms)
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
    let mut sum = None;
    for (place, row) in rows.iter().enumerate() {
        let others = rows[..place].iter().chain(&rows[place + 1..]);
        let minor = determinant(b, &others.map(|other| other[1..].to_vec()).collect::<Vec<_>>());
        let term = b.apply(MulF, &[row[0], minor]);
        sum = Some(sum.map_or(term, |sum| b.apply([AddF, SubF][place % 2], &[sum, term])));
    }
    sum.expect("a matrix has rows")
}

fn refracted(b: &mut Builder, incident: &[Value], normal: &[Value], ratio: Value) -> Vec<Value> {
    let cosine = dot(b, normal, incident);
    let [cosine_squared, ratio_squared] = [cosine, ratio].map(|x| b.apply(MulF, &[x, x]));
    let sine_squared = subtracted_from(b, 1.0, cosine_squared);
    let bent = b.apply(MulF, &[ratio_squared, sine_squared]);
    let k = subtracted_from(b, 1.0, bent);
    let terms = [b.apply(MulF, &[ratio, cosine]), b.apply(Sqrt, &[k])];
    let scale = b.apply(AddF, &terms);
    let along = pairwise(b, MulF, incident, &[ratio]);
    let across = pairwise(b, MulF, normal, &[scale]);
    let is_reflected = b.cmpf_constant(FloatPredicate::OLT, k, 0.0);
    let zero = b.float(b.ty(k), 0.0);
    pairwise(b, SubF, &along, &across).into_iter().map(|lane| b.select(is_reflected, zero, lane)).collect()
}

/// `ty` is that of the first operand. Gives `None` for a built-in of another kind.
pub(super) fn built_in(b: &mut Builder, function: Math, ty: &TypeInner, operands: &[Lanes]) -> Option<Vec<Value>> {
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
            let [first, second] =
                [(x, y), (y, x)].map(|(p, q)| pairwise(b, MulF, &[p[1], p[2], p[0]], &[q[2], q[0], q[1]]));
            pairwise(b, SubF, &first, &second)
        }
        (Math::FaceForward, [x, incident, reference], _) => {
            let cosine = dot(b, incident, reference);
            let faces = b.cmpf_constant(FloatPredicate::OLT, cosine, 0.0);
            let turn = |&lane| {
                let opposite = b.apply(NegF, &[lane]);
                b.select(faces, lane, opposite)
            };
            x.iter().map(turn).collect()
        }
        (Math::Reflect, [incident, normal], _) => {
            let cosine = dot(b, normal, incident);
            let twice = b.apply(AddF, &[cosine, cosine]);
            let across = pairwise(b, MulF, normal, &[twice]);
            pairwise(b, SubF, incident, &across)
        }
        (Math::Refract, [incident, normal, ratio], _) => refracted(b, incident, normal, ratio[0]),
        (Math::Transpose, [matrix], &TypeInner::Matrix { rows: count, .. }) => rows(matrix, count as usize).concat(),
        (Math::Determinant, [matrix], &TypeInner::Matrix { rows: count, .. }) => {
            vec![determinant(b, &rows(matrix, count as usize))]
        }
        _ => return None,
    })
}
