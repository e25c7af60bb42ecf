//! The PTX text that the driver is given.

use shcore::Result;

use crate::Form;
use crate::machine::Optimized;

/// The module's PTX, without `neg.s16` and `abs.s16`: NVIDIA's assembler does not wrap their results.
pub fn ptx(module: &Optimized<'_, '_>) -> Result<String> {
    let line = |line| wrapping(line).unwrap_or_else(|| format!("{line}\n"));
    Ok(module.text(Form::Assembly)?.lines().map(line).collect())
}

fn wrapping(line: &str) -> Option<String> {
    let (instruction, operands) = line.trim().strip_suffix(';')?.split_once(' ')?;
    let (result, operand) = operands.trim().split_once(", ")?;
    let last = match instruction {
        "neg.s16" => format!("mov.b16 {result}, negated"),
        "abs.s16" => format!("max.s16 {result}, negated, {operand}"),
        _ => return None,
    };
    Some(format!(
        "\t{{ .reg .b16 negated; not.b16 negated, {operand}; add.s16 negated, negated, 1; {last}; }}\n"
    ))
}
