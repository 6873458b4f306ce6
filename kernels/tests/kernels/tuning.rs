use vulp::{Error, ErrorKind};

use crate::options;

#[test]
fn a_choice_is_timed_once_and_one_past_the_limits_is_passed_over() {
    let folder = tempfile::tempdir().unwrap();
    let open = || options().device("interp").cache_dir(folder.path()).open().unwrap();
    let only_two = |choice| if choice == 2 { Ok(()) } else { Err(Error::new(ErrorKind::Unsupported, "too large")) };
    assert_eq!(open().tune("work", &[1, 2, 3], only_two), Ok(2));
    assert_eq!(open().tune("work", &[1, 2, 3], |_| unreachable!("the answer is on disk")), Ok(2));
    assert_eq!(open().tune("work", &[1, 3], only_two).unwrap_err().to_string(), "too large");
}
