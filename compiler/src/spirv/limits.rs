//! Those of SPIR-V's universal limits that a kernel within vulp's own can pass. A driver may crash past them.

use rspirv::dr;
use rspirv::spirv::Op;

const MAX_NAME_BYTES: usize = 65_535;
const MAX_ID_BOUND: usize = 4_194_303;
const MAX_GLOBAL_VARIABLES: usize = 65_535;
const MAX_MEMBERS: usize = 16_383;

fn within(count: usize, limit: usize, what: &str) -> Result<(), String> {
    if count <= limit { Ok(()) } else { Err(format!("SPIR-V allows {limit} {what}, but this takes {count}")) }
}

pub(super) fn check_name(name: &str) -> Result<(), String> {
    if name.contains('\0') {
        return Err("the name of a SPIR-V entry point cannot hold a zero byte".to_owned());
    }
    within(name.len(), MAX_NAME_BYTES, "bytes in a kernel's name")
}

pub(super) fn check_module(module: &dr::Module) -> Result<(), String> {
    let globals = |op| module.types_global_values.iter().filter(move |global| global.class.opcode == op);
    let members = globals(Op::TypeStruct).map(|block| block.operands.len()).max().unwrap_or(0);
    within(members, MAX_MEMBERS, "scalar parameters, or tables, in a kernel")?;
    within(globals(Op::Variable).count(), MAX_GLOBAL_VARIABLES, "buffers and shared arrays in a module")?;
    within(module.header.as_ref().map_or(0, |header| header.bound as usize), MAX_ID_BOUND, "ids in a module")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_and_variables_are_counted() {
        let module = |bound, variables| dr::Module {
            header: Some(dr::ModuleHeader::new(bound)),
            types_global_values: vec![dr::Instruction::new(Op::Variable, None, None, Vec::new()); variables],
            ..dr::Module::new()
        };
        check_module(&module(0x3f_ffff, 0xffff)).unwrap();
        assert!(check_module(&module(0x40_0000, 1)).unwrap_err().contains("ids in a module"));
        assert!(check_module(&module(1, 0x1_0000)).unwrap_err().contains("buffers and shared arrays"));
    }
}
