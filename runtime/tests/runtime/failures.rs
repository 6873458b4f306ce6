use vulp_runtime::{Buffer, Context, Error, Pipeline};

use crate::{bytes, download, in_every_mode, kernels, upload};

struct Bench {
    gpu: Context,
    failing: Pipeline,
    input: Buffer,
}

impl Bench {
    /// Launches a kernel that fails with `code`, and gives the buffer that it writes.
    fn launch(&self, code: u32) -> Buffer {
        let output = self.gpu.allocate(4).unwrap();
        self.gpu.dispatch(&self.failing, &[&self.input, &output], &bytes(&[code]), 1).unwrap();
        output
    }

    fn read(&self, buffer: &Buffer) -> Result<(), Error> {
        self.gpu.read(buffer, 0, &mut [0; 4])
    }
}

fn on_a_bench(test: impl Fn(&Bench)) {
    let failing = kernels::failing();
    in_every_mode(|gpu| test(&Bench { failing: failing.on(&gpu), input: upload(&gpu, &[7]), gpu }));
}

fn failed(message: &str) -> Result<(), Error> {
    Err(Error::KernelFailed(message.into()))
}

fn elsewhere<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| scope.spawn(work).join().unwrap())
}

#[test]
fn a_failure_is_reported_once_and_the_context_lives_on() {
    on_a_bench(|bench| {
        bench.launch(2);
        assert_eq!(bench.gpu.sync(), failed("second fault"));
        assert_eq!(bench.gpu.sync(), Ok(()));

        let output = bench.launch(1);
        assert_eq!(bench.read(&output), failed("first fault"));
        assert_eq!(bench.read(&output), Ok(()));

        assert_eq!(bench.gpu.read(&bench.launch(1), 0, &mut []), failed("first fault"));
        assert_eq!(download(&bench.gpu, &bench.launch(0)), [7]);
        assert_eq!(bench.gpu.sync(), Ok(()));
    });
}

#[test]
fn several_failures_give_the_first_and_a_count() {
    on_a_bench(|bench| {
        for code in [0, 2, 0, 1] {
            bench.launch(code);
        }
        assert_eq!(bench.gpu.sync(), failed("second fault (and 1 more failed launch)"));
        for _ in 0..1000 {
            bench.launch(1);
        }
        assert_eq!(bench.gpu.sync(), failed("first fault (and 999 more failed launches)"));
        assert_eq!(bench.gpu.sync(), Ok(()));
    });
}

#[test]
fn the_owner_hears_on_reading_any_buffer() {
    on_a_bench(|bench| {
        bench.launch(1);
        assert_eq!(bench.read(&bench.launch(0)), failed("first fault"));
    });
}

#[test]
fn a_stranger_hears_only_on_reading_a_written_buffer() {
    on_a_bench(|bench| {
        let output = bench.launch(1);
        elsewhere(|| {
            assert_eq!(bench.read(&bench.launch(0)), Ok(()));
            assert_eq!(bench.read(&bench.input), Ok(()));
            assert_eq!(bench.read(&output), failed("first fault"));
        });
        assert_eq!(bench.gpu.sync(), Ok(()));
    });
}

#[test]
fn a_failure_follows_later_copies_only() {
    on_a_bench(|bench| {
        let gpu = &bench.gpu;
        for finish_first in [false, true] {
            let [output, before, middle, after] = [(); 4].map(|()| upload(gpu, &[0]));
            gpu.copy(&output, 0, &before, 0, 4).unwrap();
            elsewhere(|| gpu.dispatch(&bench.failing, &[&bench.input, &output], &bytes(&[1]), 1).unwrap());
            if finish_first {
                assert_eq!(bench.read(&bench.launch(0)), Ok(()));
            }
            gpu.copy(&output, 0, &middle, 0, 4).unwrap();
            gpu.copy(&middle, 0, &after, 0, 4).unwrap();
            drop((output, middle));
            assert_eq!(bench.read(&before), Ok(()));
            assert_eq!(bench.read(&after), failed("first fault"));
        }
    });
}

#[test]
fn a_new_buffer_does_not_inherit_a_dropped_ones_failure() {
    on_a_bench(|bench| {
        elsewhere(|| drop(bench.launch(1)));
        assert_eq!(bench.read(&bench.launch(0)), Ok(()));
        assert_eq!(bench.gpu.sync(), failed("first fault"));
    });
}

#[test]
fn a_strangers_sync_hears_once_and_leaves_the_failure_pending() {
    on_a_bench(|bench| {
        let sync_elsewhere = |output: &Buffer| {
            elsewhere(|| {
                assert_eq!(bench.gpu.sync(), failed("first fault"));
                assert_eq!(bench.gpu.sync(), Ok(()));
                assert_eq!(bench.read(output), Ok(()));
            })
        };
        sync_elsewhere(&bench.launch(1));
        assert_eq!(bench.gpu.sync(), failed("first fault"));

        let output = bench.launch(1);
        sync_elsewhere(&output);
        assert_eq!(elsewhere(|| bench.read(&output)), failed("first fault"));
        assert_eq!(bench.gpu.sync(), Ok(()));
    });
}

#[test]
fn sync_leads_with_the_threads_own_failure() {
    on_a_bench(|bench| {
        elsewhere(|| bench.launch(1));
        bench.launch(2);
        assert_eq!(bench.gpu.sync(), failed("second fault (and 1 more failed launch)"));
    });
}

#[test]
fn racing_threads_each_get_their_own_failures() {
    on_a_bench(|bench| {
        std::thread::scope(|scope| {
            for (code, expected) in [(0, Ok(())), (1, failed("first fault")), (2, failed("second fault"))] {
                scope.spawn(move || {
                    for _ in 0..60 {
                        assert_eq!(bench.read(&bench.launch(code)), expected);
                    }
                });
            }
        });
        assert_eq!(bench.gpu.sync(), Ok(()));
    });
}
