//! The smallest kernel that runs one op, for measuring and probing that op.

use crate::{Attr, Builder, Function, OpKind, Type};

/// A kernel that applies an elementwise op to values of type `ty`. `None` if `kind` is no such op for that type.
///
/// It takes a buffer for each operand, and then one for the result. Each invocation does one element.
pub fn elementwise_kernel(kind: OpKind, ty: Type) -> Option<Function> {
    let (arity, _) = kind.elementwise().filter(|(_, class)| class.contains(ty))?;
    let mut b = Builder::new(kind.name(), true);
    let id = b.single(OpKind::GlobalId, &[], Attr::None, Type::I64);
    let add_buffer = |b: &mut Builder, ty: Type| {
        let buffer = b.parameter(Type::buffer(ty.stored()));
        let length = b.length(buffer);
        (buffer, b.checked_position(id, length))
    };

    let mut operands = Vec::new();
    for _ in 0..arity {
        let (buffer, position) = add_buffer(&mut b, ty);
        let stored = b.load(buffer, position);
        operands.push(b.unpack(stored, ty));
    }

    let result = b.apply(kind, &operands);
    let result = b.pack(result);
    let stored_type = b.ty(result);
    let (buffer, position) = add_buffer(&mut b, stored_type);
    b.store(result, buffer, position);
    Some(b.finish(&[]))
}
