use super::{Attr, Builder, Function, OpKind, Type};

/// A kernel that applies an elementwise op to one buffer for each operand, and stores to a last one.
///
/// A test's result is stored as an `i32` that is 0 or 1.
pub fn elementwise_kernel(kind: OpKind, ty: Type) -> Option<Function> {
    let (arity, _) = kind.elementwise().filter(|(_, class)| class.contains(ty))?;
    let mut b = Builder::new(kind.name(), true);
    let id = b.single(OpKind::GlobalId, &[], Attr::None, Type::I64);
    let element = |b: &mut Builder, ty: Type| {
        let buffer = b.parameter(Type::MemRef(ty.stored(), None));
        let length = b.length(buffer);
        (buffer, b.checked_position(id, length))
    };

    let load = |_| {
        let (buffer, position) = element(&mut b, ty);
        b.load(buffer, position)
    };
    let operands: Vec<_> = (0..arity).map(load).collect();
    let result = b.apply(kind, &operands);
    let stored = b.ty(result).stored().ty();
    let result = b.convert(OpKind::ExtUI, result, stored);
    let (buffer, position) = element(&mut b, stored);
    b.store(result, buffer, position);
    Some(b.finish(&[]))
}
