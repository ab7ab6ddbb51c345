//! Steps in the background. Each test orders its steps by files, never by time.

use super::{JOIN, LOG, System, WORKER, assert_failed, build, container, trace};
use crate::support::Guest;

/// Adds `after NAME`, which ends once the trace has that line, and fails after a minute.
pub(super) fn with_after(guest: Guest) -> Guest {
    let wait =
        r#"until grep -qsx "$1" /var/log/trace; do ((SECONDS < 60)) || exit; sleep 0.05; done"#;
    guest.program("/usr/bin/after", wait)
}

fn the_run_goes_on_and_waits_where_it_must(system: System) {
    let spec = r#"
preKubeadmCommands:
  - kept=first; cd /etc
  - {name: "it's one", run: 'after two; note "one $kept $PWD"; kept=lost', background: true}
  - {name: both, parallel: [after three, after three; note member], background: true}
  - {name: allowed, run: exit 9, background: true, allowFailure: true}
  - {name: retried, run: first try, background: true, retries: 1}
  - kept=second; note two
  - waitFor: {step: "it's one"}
  - waitFor: {step: allowed}
  - waitFor: {step: pre-1}
  - note "kept $kept"; note three
postKubeadmCommands:
  - background: true
    run: |
      after last
      until grep -q post-1 /var/lib/ucc/status; do sleep 0.1; done
      note "$(</var/lib/ucc/status)"
  - note last
"#;
    let node = system.boot(with_after(system.guest()), &format!("{spec}{WORKER}"));
    let expected =
        ["two", "one first /etc", "kept second", "three", "member", JOIN, "last", "running post-1"];
    assert_eq!(trace(&node), expected);
    node.assert_success();
    let log = node.text(LOG);
    for line in [" running both in the background\n", " finished retried\n", "status 9 is allowed"]
    {
        assert!(log.contains(line), "{log}");
    }
}

/// The probe mends one fault after the other.
fn a_failure_names_its_step_and_resume_repeats_no_finished_one(format: &str) {
    let spec = r#"
onFailure: ['note "handler $UCC_STEP $UCC_STATUS"']
preKubeadmCommands:
  - kept=first
  - {name: done, run: note done, background: true}
  - waitFor: {step: done}
  - {name: broken, run: "after goes-on\n[ -e /run/broken ] || exit 7\nnote mended $kept", background: true}
  - kept=second; note goes-on
  - waitFor: {step: broken}
  - {name: slow, run: note $(first slow && echo slow || echo again); after front; note slow-ends, background: true}
  - {name: front, run: "after slow; [ -e /run/front ] || exit 8; after again; note front"}
  - {name: unawaited, run: "[ -e /run/unawaited ] || kill -9 $PPID", background: true}
"#;
    let probe = r#"for name in broken front unawaited; do
        note "$(</var/lib/ucc/status)"
        pgrep -f '/usr/bin/afte[r]'
        touch /run/$name; bash /var/lib/ucc/run resume 2>/dev/null
    done"#;
    let guest = with_after(container()).probe(probe);
    let node = guest.boot(format, build(format, &format!("{spec}{WORKER}")));
    let expected = [
        ["done", "goes-on", "handler broken 7", "failed broken 7"].as_slice(),
        &["mended first", "slow", "handler front 8", "failed front 8"],
        &["again", "front", "slow-ends", "handler unawaited 137", "failed unawaited 137", JOIN],
    ];
    assert_eq!(trace(&node), expected.concat());
    assert_eq!((node.status().as_str(), node.report("probe").as_str()), ("success", ""));
    assert!(node.text(LOG).contains("failed broken 7, line 2:[ -e /run/broken ] || exit 7\n"));
}

fn a_reboot_waits_and_a_power_cut_starts_the_step_again(format: &str) {
    let spec = r#"
preKubeadmCommands:
  - kept=first
  - {name: early, run: after planned; sleep 0.5; note early, background: true}
  - note planned
  - reboot: true
  - {name: cut, run: note cut $kept; first cut && sleep 600; note cut-ends, background: true}
  - kept=second; after 'cut first'; note between
  - if first power; then power-cut; fi; after cut-ends
  - {name: own, run: 'after front; note own; if first own; then reboot; fi', background: true}
  - note front
  - {waitFor: {step: own}, timeout: 1m}
  - note end $kept
"#;
    let node = with_after(container()).boot(format, build(format, spec));
    let mut seen = trace(&node);
    // The machine may reboot before the foreground step is recorded, which then runs twice.
    seen.retain(|line| line != "front");
    let expected = [
        "planned",
        "early",
        "cut first",
        "between",
        "cut first",
        "cut-ends",
        "own",
        "own",
        "end second",
    ];
    assert_eq!(seen, expected);
    assert_eq!((node.status(), node.boots()), ("success".into(), 4));
}

#[test]
#[ignore = "needs container"]
fn a_background_step_that_always_cuts_the_power_ends_in_failed() {
    let spec = "preKubeadmCommands: [{name: again, run: note try; power-cut, background: true}]";
    let node = container().boot("shell", build("shell", spec));
    assert_eq!(trace(&node), ["try"; 6]);
    assert_failed(&node, "failed again 255");
}

#[test]
#[ignore = "needs container"]
fn a_wait_has_a_timeout_and_an_allowed_one_leaves_the_failure_to_kubeadm() {
    let spec = r#"
preKubeadmCommands:
  - {name: slow, run: "[ -e /run/mended ] || sleep 600", background: true}
  - {waitFor: {step: slow}, timeout: 1s, allowFailure: true}
  - note goes-on
  - {name: wait, waitFor: {step: slow}, timeout: 3s}
  - {name: hung, run: sleep 600, timeout: 1s, background: true}
  - {waitFor: {step: hung}, allowFailure: true}
  - note goes-on-again
"#;
    let probe =
        "cat /var/lib/ucc/status; touch /run/mended; bash /var/lib/ucc/run resume 2>/dev/null";
    let node =
        container().probe(probe).boot("ignition", build("ignition", &format!("{spec}{WORKER}")));
    assert_eq!(node.report("probe"), "failed wait 124\n");
    assert_eq!(trace(&node), ["goes-on", "goes-on-again"]);
    assert_failed(&node, "failed hung 124");
}

on_every_system!("needs container": the_run_goes_on_and_waits_where_it_must);
in_every_format!(
    "needs container":
    a_failure_names_its_step_and_resume_repeats_no_finished_one,
    a_reboot_waits_and_a_power_cut_starts_the_step_again,
);
