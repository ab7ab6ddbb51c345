//! Real QEMU on whole images, as a user who is not root: `tests/run --images`.

use std::process::Command;

use serde_json::Value;

use crate::support::tools::tool;
use crate::support::{Project, Run};

/// In a network namespace with nothing but loopback, where two servers stand in for a mirror and
/// for the host's own metadata service.
const AS_NOBODY: &str = r#"
ip link set lo up
ip address add 169.254.169.254/32 dev lo
mkdir -p served/latest/meta-data
echo from the host | tee served/file >served/latest/meta-data/instance-id
python3 -m http.server -d served 80 &>/dev/null &
trap 'kill $!' EXIT
chmod a+rx .
setpriv --reuid=65534 --regid=65534 --clear-groups "$@""#;

/// 10.0.2.2 is the host's loopback.
const ASK_THE_HOST: &str = "curl -sm20 10.0.2.2/file || echo closed; curl -sm20 169.254.169.254/latest/meta-data/instance-id";

fn boot(agent: &str, spec: &str, options: &[&str], input: &str) -> Run {
    let (project, image) = (Project::spec(spec), tool(&format!("image-{agent}")).join("image"));
    let mut command = Command::new("unshare");
    command.args([
        "--net",
        "bash",
        "-ec",
        AS_NOBODY,
        "-",
        env!("CARGO_BIN_EXE_ucc"),
        "boot",
        "spec.yaml",
    ]);
    command
        .args(["--cpus=1", "--memory=1G", "--image"])
        .arg(image)
        .args(options)
        .current_dir(project.path(""));
    let run = Run::of(&mut command, input.as_bytes());
    println!("{}{}", run.stderr, String::from_utf8_lossy(&run.stdout));
    run
}

const GOOD: &str = r#"
os: debian-13
users:
  - name: ops
    groups: [adm]
    sshAuthorizedKeys: [ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIGV4YW1wbGUga2V5LCBub2JvZHkgaG9sZHMgaXQhISEh ops]
files:
  - {path: /etc/zone, content: "${{ instance.zone }}\n", owner: ops, permissions: "0640"}
  - {path: /etc/hosts, content: "192.0.2.9 api\n", append: true}
links: [{path: /etc/link, target: zone}]
units:
  - name: app.service
    enabled: true
    content: "[Service]\nExecStart=sleep infinity\n[Install]\nWantedBy=multi-user.target\n"
"#;

#[test]
#[ignore = "needs images"]
fn a_good_spec_passes_under_cloud_init_and_has_no_way_out() {
    let command = format!("cat /etc/zone; {ASK_THE_HOST}");
    let run = boot(
        "cloud-init",
        GOOD,
        &["--run", &command, "--shell"],
        "echo $((6 * 7)) $(id -un) $(tty)\n",
    );
    assert!(run.stderr.contains("42 root /dev/hvc0"));
    assert_eq!(run.text(), "zone-a\nclosed\ni-0123456789abcdef0");
}

#[test]
#[ignore = "needs images"]
fn a_good_spec_passes_under_ignition_with_a_disk_a_reboot_and_a_network() {
    let rest = "
format: ignition
diskSetup: {filesystems: [{device: /dev/vdb, filesystem: ext4, label: data}]}
mounts: [[LABEL=data, /var/lib/data]]
preKubeadmCommands: [{reboot: true}, findmnt /var/lib/data]";
    let options = ["--disk=64M", "--network", "--json", "--run", ASK_THE_HOST];
    let report: Value = boot("ignition", &format!("{GOOD}{rest}"), &options, "").json();
    assert_eq!((&report["status"], &report["boots"]), (&"success".into(), &2.into()));
    assert_eq!(report["run"]["output"], "from the host\ni-0123456789abcdef0");
}

#[test]
#[ignore = "needs images"]
fn a_failing_step_shows_its_command() {
    let spec =
        "os: debian-13\nformat: shell\npreKubeadmCommands: [\"echo first\\nls /none\\necho last\"]";
    let error = boot("cloud-init", spec, &[], "").refused("boot-failed");
    assert!(error.contains("at its line 2: ls /none") && error.contains("cannot access '/none'"));
}

#[test]
#[ignore = "needs images"]
fn a_machine_that_differs_fails_and_names_each_difference() {
    let rest = "preKubeadmCommands: [{name: edit, run: 'echo >>/etc/zone; rm /etc/link; gpasswd -d ops adm'}]";
    let run = boot("cloud-init", &format!("{GOOD}{rest}"), &[], "");
    assert_eq!(
        (run.status, run.codes()),
        (1, vec!["machine-differs", "changed-afterwards", "changed-afterwards"])
    );
    for said in ["is not in the group `adm`", "during the step `edit`", "was removed afterwards"] {
        assert!(run.stderr.contains(said), "{said}");
    }
}

#[test]
#[ignore = "needs images"]
fn a_hand_written_cloud_config_is_judged_by_cloud_init() {
    let error =
        boot("cloud-init", "#cloud-config\nruncmd: [ls /none]\n", &[], "").refused("boot-failed");
    assert!(
        error.contains("cloud-init's status is `error`") && error.contains("cannot access '/none'")
    );
}

#[test]
#[ignore = "needs images"]
fn a_config_that_ignition_cannot_apply_shows_the_console() {
    let config = r#"{"ignition": {"version": "3.3.0"}, "storage": {"files": [{"path": "/etc/passwd", "contents": {"source": "data:,a"}}]}}"#;
    assert!(boot("ignition", config, &[], "").refused("boot-failed").contains("ignition-files"));
}

#[test]
#[ignore = "needs images"]
fn an_image_for_the_other_agent_is_named() {
    let error = boot("cloud-init", "format: ignition", &[], "").refused("cannot-boot");
    assert!(error.contains("no Ignition read the user-data"));
}
