//! Prints RADV's figures for the pairs, for the math functions, or for the kernels that a program has saved.

use std::env;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use clap::Parser;
use vulp::bundle::Target;
use vulp_radv::math::{self, COLUMNS, Cost, MathFunction};
use vulp_radv::pairs::PAIRS;
use vulp_radv::radv::{Radv, Statistics};
use vulp_radv::{Result, modules};

/// Compiles everyday kernels through RADV, AMD's Vulkan driver, beside the same in GLSL. It needs no GPU.
#[derive(Parser)]
struct Arguments {
    /// The GPU to compile for, such as polaris10, vega20 or gfx1100.
    #[arg(long, default_value = "navi21")]
    family: String,
    /// Prints the machine code of this pair or math function, or of each saved kernel whose file's name starts so.
    #[arg(long, value_name = "NAME")]
    assembly: Option<String>,
    /// Compiles the kernels that VULP_SAVE_KERNELS has put there, and not the pairs. It fails if one spills or has
    /// an array in scratch memory.
    #[arg(long, value_name = "FOLDER")]
    saved: Option<PathBuf>,
    /// Measures these math functions, or with no names all of them, and not the pairs.
    #[arg(long, value_name = "NAME", num_args = 0.., conflicts_with = "saved")]
    math: Option<Vec<String>>,
    /// The kind of device that the math functions are compiled for, as in a bundle.
    #[arg(long, default_value = "gpu", requires = "math")]
    target: Target,
    /// RADV's manifest, if it is not the system's.
    #[arg(long, value_name = "FILE")]
    driver: Option<PathBuf>,
    /// The environment selects RADV already.
    #[arg(long, hide = true)]
    is_child: bool,
}

const MANIFESTS: &str = "/usr/share/vulkan/icd.d";
const HEADINGS: &str = "    cost  instructions  registers  spills  scratch";

fn main() -> ExitCode {
    env_logger::init();
    let arguments = Arguments::parse();
    let outcome =
        if arguments.is_child { report(&arguments).map(|()| ExitCode::SUCCESS) } else { run_child(&arguments) };
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::FAILURE
    })
}

/// Runs this program again on RADV, which only the environment can select, and which aborts on what it cannot do.
fn run_child(arguments: &Arguments) -> Result<ExitCode> {
    let manifest = manifest(arguments)?;
    let status = Command::new(env::current_exe()?)
        .arg("--is-child")
        .args(env::args_os().skip(1))
        .env("VK_DRIVER_FILES", &manifest)
        .env("VK_ICD_FILENAMES", &manifest)
        .env("RADV_FORCE_FAMILY", &arguments.family)
        .env("MESA_SHADER_CACHE_DISABLE", "true")
        .status()?;
    match status.code() {
        Some(0) => Ok(ExitCode::SUCCESS),
        Some(_) => Ok(ExitCode::FAILURE),
        None => {
            Err(format!("RADV stopped with {status}, on the kernel above or on the family `{}`", arguments.family)
                .into())
        }
    }
}

/// The file that tells Vulkan's loader where RADV is.
fn manifest(arguments: &Arguments) -> Result<PathBuf> {
    // Later Debian releases drop the architecture from the name.
    let names = [format!("radeon_icd.{}.json", env::consts::ARCH), "radeon_icd.json".to_owned()];
    let paths = match &arguments.driver {
        Some(path) => vec![path.clone()],
        None => names.map(|name| Path::new(MANIFESTS).join(name)).into(),
    };
    let missing = format!("there is no {}: install RADV (Debian: mesa-vulkan-drivers)", paths[0].display());
    Ok(paths.into_iter().find(|path| path.is_file()).ok_or(missing)?)
}

fn report(arguments: &Arguments) -> Result<()> {
    let radv = Radv::open()?;
    println!("Estimates for {}\n", radv.description);
    if let Some(names) = &arguments.math {
        return match &arguments.assembly {
            None => compare_math(&radv, names, arguments.target),
            Some(name) => disassemble_math(&radv, name, arguments.target),
        };
    }
    match (&arguments.saved, &arguments.assembly) {
        (None, None) => compare_pairs(&radv),
        (None, Some(name)) => disassemble_pair(&radv, name),
        (Some(folder), None) => check_saved(&radv, folder),
        (Some(folder), Some(name)) => disassemble_saved(&radv, folder, name),
    }
}

/// A row's figures, under [`HEADINGS`].
fn columns(statistics: Statistics) -> String {
    let Statistics { cost, instructions, registers, spills, scratch_bytes } = statistics;
    format!("{cost:8}{instructions:14}{registers:11}{spills:8}{scratch_bytes:9}")
}

fn compare_pairs(radv: &Radv) -> Result<()> {
    println!("{:22}{HEADINGS}  length   cost", "");
    let mut product = 1.0;
    for pair in PAIRS {
        let module = modules::of_vulp(pair)?;
        let vulp = radv.statistics(&module.words)?;
        let glsl = radv.statistics(&modules::of_glsl(pair)?.words)?;
        let ratio = vulp.cost as f64 / f64::from(module.coarsening) / glsl.cost as f64;
        product *= ratio;
        // A loop's cost is mostly the latency of its loads, which hides what else is in it.
        let length = vulp.instructions as f64 / f64::from(module.coarsening) / glsl.instructions as f64;

        let side = if module.coarsening > 1 { format!("vulp ×{}", module.coarsening) } else { "vulp".to_owned() };
        println!("{:15}{side:7}{}{length:8.2}{ratio:7.2}", pair.name, columns(vulp));
        println!("{:15}{:7}{}", "", "GLSL", columns(glsl));
    }
    let mean = product.powf(1.0 / PAIRS.len() as f64);
    println!("\nThe last two are vulp's instructions and cost over the GLSL's. The costs' geometric mean is {mean:.2}");
    Ok(())
}

fn disassemble_pair(radv: &Radv, name: &str) -> Result<()> {
    let Some(pair) = PAIRS.iter().find(|pair| pair.name == name) else {
        let known = Vec::from_iter(PAIRS.iter().map(|pair| pair.name)).join(", ");
        return Err(format!("there is no pair `{name}`. There are: {known}").into());
    };
    println!("; vulp\n{}", radv.assembly(&modules::of_vulp(pair)?.words)?);
    println!("; GLSL\n{}", radv.assembly(&modules::of_glsl(pair)?.words)?);
    Ok(())
}

/// Prints a table in Markdown, for the manual.
fn compare_math(radv: &Radv, names: &[String], target: Target) -> Result<()> {
    let mut functions = names.iter().map(|name| MathFunction::named(name)).collect::<Result<Vec<_>>>()?;
    if functions.is_empty() {
        functions.extend(math::FUNCTIONS);
    }
    let headings = COLUMNS.map(|(library, ty)| format!("`{library}` {ty}"));
    println!("| Function | OCML f32, f64 | {} |", headings.join(" | "));
    println!("{}|", "| --- ".repeat(2 + COLUMNS.len()));

    let mut ratios = COLUMNS.map(|_| Vec::new());
    for function in functions {
        let ocml = function.ocml.map_or(String::new(), |[single, double]| format!("{single}, {double} "));
        print!("| `{}` | {ocml}|", function.name());
        for ((library, ty), ratios) in COLUMNS.into_iter().zip(&mut ratios) {
            let Cost { slots, has_loop, whole, .. } = math::measure(radv, function, library, ty, target)?;
            let mark = if has_loop { "+" } else { "" };
            print!(" {slots}{mark} / {} / {} |", whole.instructions, whole.registers);
            ratios.extend(function.ocml_slots(ty).map(|peer| f64::from(slots) / f64::from(peer)));
        }
        println!();
    }

    if !ratios[0].is_empty() {
        let means = ratios.map(|ratios| ratios.iter().product::<f64>().powf(1.0 / ratios.len() as f64));
        println!("| Slots over OCML's: geometric mean | | {} |", means.map(|mean| format!("{mean:.2}")).join(" | "));
    }
    println!(
        "\nEach cell is slots / instructions / registers, for the target `{target}`. A + marks a loop, counted once."
    );
    Ok(())
}

fn disassemble_math(radv: &Radv, name: &str, target: Target) -> Result<()> {
    let function = MathFunction::named(name)?;
    for (library, ty) in COLUMNS {
        let cost = math::measure(radv, function, library, ty, target)?;
        println!("; {library} {ty}: {} slots\n{}", cost.slots, cost.assembly);
    }
    Ok(())
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

fn check_saved(radv: &Radv, folder: &Path) -> Result<()> {
    let paths = modules::saved_in(folder)?;
    let width = paths.iter().map(|path| stem(path).len()).max().unwrap_or(0);
    println!("{:width$}{HEADINGS}", "");

    let mut faults = String::new();
    for path in &paths {
        let name = stem(path);
        // The name is out before RADV has its chance to crash.
        print!("{name:width$}");
        io::stdout().flush()?;
        match modules::read(path).and_then(|words| radv.statistics(&words)) {
            Ok(statistics) => {
                println!("{}", columns(statistics));
                if statistics.spills > 0 {
                    faults += &format!("\n  {name} spills {} registers", statistics.spills);
                } else if statistics.scratch_bytes > 0 {
                    faults += &format!("\n  {name} takes {} bytes of scratch memory", statistics.scratch_bytes);
                }
            }
            Err(error) => {
                println!();
                faults += &format!("\n  {name} cannot be compiled: {error}");
            }
        }
    }
    println!("\nKernels checked: {}", paths.len());
    if !faults.is_empty() {
        return Err(format!("not every kernel passes:{faults}").into());
    }
    Ok(())
}

fn disassemble_saved(radv: &Radv, folder: &Path, name: &str) -> Result<()> {
    let mut paths = modules::saved_in(folder)?;
    paths.retain(|path| stem(path).starts_with(name));
    if paths.is_empty() {
        return Err(format!("no kernel in {} has a name that starts with `{name}`", folder.display()).into());
    }
    for path in paths {
        println!("; {}", stem(&path));
        println!("{}", radv.assembly(&modules::read(&path)?)?);
    }
    Ok(())
}
