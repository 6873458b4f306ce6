//! How a side of the comparison talks with `compare/`, a line at a time. It first prints its device's name.
//!
//! | Request | Answer |
//! | --- | --- |
//! | `load NAME SIDE FOLDER` | The labels of its ways to do that job, with tabs between them. It may have none. |
//! | `run WAY` | The seconds that one run takes, from launch to completion |
//! | `save WAY` | An empty line, once that way's result is in `FOLDER/result` |

use std::path::PathBuf;
use std::time::{Duration, Instant};

/// How many launches `queue` and `wait` time. Each adds its first input to its second, which have one element.
pub(crate) const LAUNCHES: usize = 200;
/// The `a` of `saxpy`.
pub(crate) const FACTOR: f32 = 1.5;

pub(crate) struct Job {
    pub name: String,
    /// The length of a row, for `softmax` and `matmul`.
    pub side: usize,
    /// The bytes of each. `saxpy` changes the second.
    pub inputs: [Vec<u8>; 2],
}

pub(crate) struct Way {
    pub label: String,
    pub run: Box<dyn FnMut() -> Duration>,
    pub result: Box<dyn Fn() -> Vec<u8>>,
}

pub(crate) fn timed(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

pub(crate) fn serve(device: &str, load: impl Fn(&Job) -> Vec<Way>) {
    println!("{device}");
    let mut ways = Vec::new();
    let mut folder = PathBuf::new();
    for request in std::io::stdin().lines().map(Result::unwrap) {
        let number = |word: &str| word.parse::<usize>().unwrap();
        match Vec::from_iter(request.splitn(4, ' '))[..] {
            ["load", name, side, path] => {
                folder = path.into();
                let inputs = ["first", "second"].map(|file| std::fs::read(folder.join(file)).unwrap());
                ways = load(&Job { name: name.to_owned(), side: number(side), inputs });
                println!("{}", Vec::from_iter(ways.iter().map(|way| &way.label[..])).join("\t"));
            }
            ["run", way] => println!("{}", (ways[number(way)].run)().as_secs_f64()),
            ["save", way] => {
                std::fs::write(folder.join("result"), (ways[number(way)].result)()).unwrap();
                println!();
            }
            _ => panic!("unknown request: {request}"),
        }
    }
}
