//! Runs a probe as a user's kernel is run, to show that nothing of its fault is left.

use vulp_compiler::Target;

use crate::Probe;

/// Runs `probe` with the workarounds that `target` has, and describes each result that is wrong all the same. `apply` must
/// give the results on the device of the probe's [program](Probe::program) for the target given.
pub fn recheck<E>(
    probe: &Probe,
    target: &Target,
    apply: impl FnOnce(&Target) -> Result<Vec<u64>, E>,
) -> Result<Vec<String>, E> {
    let got = apply(target)?;
    if probe.shows_repair(&got) {
        return Ok(Vec::new());
    }

    let rows = probe.rows();
    let expected = probe.expected();
    let describe = |row: usize| {
        let formula = probe.formula(&rows[row]);
        format!("{formula} gives {}, and should give {}", probe.show(got[row]), probe.show(expected[row]))
    };
    Ok(probe.wrong_rows(&got).into_iter().map(describe).collect())
}
