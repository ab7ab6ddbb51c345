//! The steps that `ucc boot` lists and skips.

use serde_json::{Value, json};

use super::{boot, project, seed_file};
use crate::common::list;
use crate::support::Run;

/// Boots `spec` on a guest that ends with this status and this log.
fn boot_with_log(spec: &str, status: &str, log: &str) -> Run {
    let answers = json!({"poll": format!("settled\n{status}\n{log}")});
    boot(&project(spec).file("answers.json", answers.to_string()), "--json")
}

/// The name and the seconds of each step, with `&` after a background one.
fn times(run: &Run) -> Vec<String> {
    let report: Value = serde_json::from_slice(&run.stdout).expect(&run.stderr);
    let line = |step: &Value| {
        let mark = if step["background"] == true { " &" } else { "" };
        format!("{} {}{mark}", step["name"].as_str().unwrap(), step["seconds"])
    };
    list(&report["steps"]).iter().map(line).collect()
}

#[test]
fn a_step_s_time_counts_neither_a_new_time_zone_nor_the_wait_for_another_step() {
    let spec = "commands:
  - {name: east, run: x}
  - {name: slow, run: x, background: true}
  - {name: west, run: x}";
    let log = "2026-01-01T23:59:58+00:00 running east
2026-01-02T05:30:01+05:30 running slow in the background
2026-01-02T05:30:01+05:30 running west
2026-01-01T16:00:05-08:00 running slow to its end
2026-01-01T16:09:00-08:00 finished slow
2026-01-01T16:09:00-08:00 success
";
    let run = boot_with_log(spec, "success", log);
    assert_eq!(times(&run), ["east 3", "slow 539 &", "west 4"]);
    let said = "running slow in the background\nrunning west\n  west took 4 s\n\
        waiting for slow\n  slow took 539 s\n";
    assert!(run.stderr.contains(said), "{}", run.stderr);
}

#[test]
fn a_background_step_that_starts_again_and_fails_ends_no_other_step() {
    let spec = "commands: [{name: a b, run: x, background: true}, {name: a, run: x}]";
    let log = "2026-01-01T00:00:00+00:00 running a b in the background
from the first boot
2026-01-01T00:01:00+00:00 running a b in the background
2026-01-01T00:01:00+00:00 running a
from the second boot
2026-01-01T00:01:02+00:00 failed a b 7, line 1:x
2026-01-01T00:01:05+00:00 running a b to its end
2026-01-01T00:01:09+00:00 failed a b 7, line 1:x
";
    let run = boot_with_log(spec, "failed a b 7", log);
    assert_eq!(times(&run), ["a b null &", "a b 2 &", "a 5"]);
    assert!(run.stderr.contains("second boot") && !run.stderr.contains("first"), "{}", run.stderr);
}

#[test]
fn a_member_of_a_parallel_step_can_be_skipped() {
    let project = project(
        "commands:
  - {name: both, parallel: [{name: left, run: echo one}, {name: right, run: echo two}]}
  - echo three",
    );
    let kept = |options| {
        assert_eq!(boot(&project, options).status, 0);
        let user_data = String::from_utf8(seed_file(&project, "user-data")).unwrap();
        ["_step both", "echo one", "echo two", "echo three"].map(|it| user_data.contains(it))
    };
    assert_eq!(kept("--skip=left"), [true, false, true, true]);
    assert_eq!(kept("--skip=left --skip=right"), [false, false, false, true]);
    assert!(boot(&project, "--skip=rigt").refused("invalid-value").contains("mean `right`"));
    assert!(boot(&project, "--skip=setup").refused("invalid-value").contains("cannot be skipped"));
}
