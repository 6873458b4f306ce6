use std::process::{Child, Command, Stdio};

use super::*;

const DAY: Duration = Duration::from_secs(86_400);

/// About two blocks of the disk.
fn value(key: u32) -> Vec<u8> {
    (0..6000).map(|place| (place * (key + 1) % 251) as u8).collect()
}

/// Checks the value for `key`, and says whether it had to be made.
fn misses(cache: &Cache, key: u32) -> bool {
    let mut made = false;
    let make = || {
        made = true;
        Ok(value(key))
    };
    assert_eq!(cache.slot("kernels", key).get_or_make(make).unwrap(), value(key));
    made
}

fn path(cache: &Cache, key: u32) -> PathBuf {
    cache.slot("kernels", key).path.unwrap()
}

fn age(path: &Path, by: Duration) {
    fs::File::options().write(true).open(path).unwrap().set_modified(SystemTime::now() - by).unwrap();
}

fn sizes(folder: &Path) -> Vec<u64> {
    fs::read_dir(folder.join("kernels")).unwrap().map(|file| file.unwrap().metadata().unwrap().len()).collect()
}

#[test]
fn it_stays_within_its_limit_and_keeps_what_is_in_use() {
    let folder = tempfile::tempdir().unwrap();
    let limit = 100_000;
    let cache = Cache::new(Some(folder.path().into())).with_limit(limit);
    for key in 0..100 {
        assert!(misses(&cache, key));
        age(&path(&cache, key), (200 - key) * DAY);
        assert!(!misses(&cache, 0), "at {key}");
        assert!(sizes(folder.path()).iter().sum::<u64>() <= limit);
    }
    assert_eq!([1, 50, 98].map(|key| path(&cache, key).exists()), [false, false, true]);
}

#[test]
fn it_removes_only_its_own_files() {
    let folder = tempfile::tempdir().unwrap();
    let hash = "0".repeat(32);
    let theirs = ["notes.txt", "kernels/notes.txt", "kernels/.vulp-busy", &hash].map(|name| folder.path().join(name));
    let ours = ["kernels/.vulp-abandoned", &format!("probes/{hash}"), &format!("libclc-{hash}.vulp")];
    let ours = ours.map(|name| folder.path().join(name));
    for file in theirs.iter().chain(&ours) {
        fs::create_dir_all(file.parent().unwrap()).and_then(|()| fs::write(file, [0; 50_000])).unwrap();
    }
    theirs[..2].iter().chain(&ours).for_each(|file| age(file, DAY));
    misses(&Cache::new(Some(folder.path().into())).with_limit(20_000), 0);
    assert!(theirs.iter().all(|file| file.exists()) && !ours.iter().any(|file| file.exists()));
}

#[test]
fn an_entry_under_the_wrong_name_or_of_the_wrong_kind_is_a_miss() {
    let folder = tempfile::tempdir().unwrap();
    let cache = Cache::new(Some(folder.path().into()));
    misses(&cache, 0);
    fs::copy(path(&cache, 0), path(&cache, 1)).unwrap();
    assert_eq!([misses(&cache, 1), misses(&cache, 1)], [true, false]);
    // It can be neither read nor replaced.
    fs::create_dir(path(&cache, 2)).unwrap();
    assert_eq!([misses(&cache, 2), misses(&cache, 2), misses(&cache, 0)], [true, true, false]);
}

const CHILD: &str = "VULP_TEST_CACHE_CHILD";

/// Runs the test `name` again in another process, after the shell's commands `setup`, with `folder` in `CHILD`.
fn child(name: &str, setup: &str, folder: &Path) -> Child {
    let mut command = Command::new("sh");
    command
        .arg("-c")
        .arg(format!("{setup} exec \"$0\" --exact cache::tests::{name}"))
        .arg(std::env::current_exe().unwrap());
    command.env(CHILD, folder).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn assert_passes(child: Child) {
    let output = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    assert!(output.contains("ok. 1 passed"), "{output}");
}

/// A limit on the size of files makes a write fail part of the way through, as a full disk does, and binds root too.
#[cfg(unix)]
#[test]
fn a_full_or_read_only_cache_serves_what_it_has() {
    if let Some(folder) = std::env::var_os(CHILD) {
        let cache = Cache::new(Some(folder.into()));
        return assert_eq!([0, 1, 1].map(|key| misses(&cache, key)), [false, true, true]);
    }
    let folder = tempfile::tempdir().unwrap();
    misses(&Cache::new(Some(folder.path().into())), 0);
    for blocks in [0, 2] {
        let setup = format!("trap '' XFSZ; ulimit -f {blocks};");
        assert_passes(child("a_full_or_read_only_cache_serves_what_it_has", &setup, folder.path()));
        assert_eq!(sizes(folder.path()).len(), 1);
    }
}

#[cfg(unix)]
#[test]
fn processes_write_read_and_trim_one_cache_at_once() {
    if let Some(folder) = std::env::var_os(CHILD) {
        let cache = Cache::new(Some(folder.into())).with_limit(60_000);
        let hits = (0..600).filter(|round| !misses(&cache, round / 3 % 12)).count();
        return assert!(hits > 0);
    }
    let folder = tempfile::tempdir().unwrap();
    let children = [(); 3].map(|()| child("processes_write_read_and_trim_one_cache_at_once", "", folder.path()));
    children.into_iter().for_each(assert_passes);
    assert!(sizes(folder.path()).iter().all(|&bytes| bytes > 6000));
}
