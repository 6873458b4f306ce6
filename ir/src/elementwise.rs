use super::{Attr, Builder, Function, OpKind, Type};

/// A kernel that applies an elementwise op to one buffer for each operand, and stores to a last one.
pub fn elementwise_kernel(kind: OpKind, ty: Type) -> Option<Function> {
    let (arity, _) = kind.elementwise().filter(|(_, class)| class.contains(ty))?;
    let mut b = Builder::new(kind.name(), true);
    let id = b.single(OpKind::GlobalId, &[], Attr::None, Type::I64);
    let element = |b: &mut Builder, ty: Type| {
        let buffer = b.parameter(Type::buffer(ty.stored()));
        let length = b.length(buffer);
        (buffer, b.checked_position(id, length))
    };

    let load = |_| {
        let (buffer, position) = element(&mut b, ty);
        let stored = b.load(buffer, position);
        b.unpack(stored, ty)
    };
    let operands: Vec<_> = (0..arity).map(load).collect();
    let result = b.apply(kind, &operands);
    let result = b.pack(result);
    let stored = b.ty(result);
    let (buffer, position) = element(&mut b, stored);
    b.store(result, buffer, position);
    Some(b.finish(&[]))
}
