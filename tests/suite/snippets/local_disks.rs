//! The snippet `local-disks`, on emulated machines whose disks carry the names of AWS's.

use crate::boot::LOG;
use crate::support::tools::tool;
use crate::support::{Guest, Project, Root, ShellCheck};

const SPEC: &str = "
os: debian-13
include: [{snippet: local-disks, with: {path: /var/lib/my containers}}]
files: [{path: /var/lib/my containers/from-spec, content: kept}]
";

/// As on AWS, each local disk has several links. So has the root disk here, which must survive that.
/// The third disk stands for an attached volume.
const LINKS: &str = r#"
KERNEL=="vd[abd]*|nvme0n1", SYMLINK+="disk/by-id/nvme-Amazon_EC2_NVMe_Instance_Storage_%k"
KERNEL=="vd[abd]*", SYMLINK+="disk/by-id/nvme-Amazon_EC2_NVMe_Instance_Storage_%k-ns-1"
"#;

/// A stand-in that logs the mount point of its folder at each start.
const CONTAINERD: &str = "[Service]
ExecStartPre=/bin/sh -c 'stat -c %%m \"/var/lib/my containers\" >>/var/log/starts'
ExecStart=/bin/sleep infinity
[Install]
WantedBy=multi-user.target
";

fn guest(disks: usize) -> Guest {
    Guest::emulated(Root::Trixie)
        .extra_disks(&vec![64; disks])
        .file("/etc/udev/rules.d/70-aws.rules", LINKS)
        .file("/etc/systemd/system/containerd.service", CONTAINERD)
        .file("/var/lib/my containers/from-image", "kept")
}

#[test]
#[ignore = "needs qemu"]
fn one_empty_disk_is_mounted_and_those_with_data_are_left_alone() {
    let fill = "bootCommands: ['mkfs.ext4 -qL theirs /dev/vda', 'echo raw | dd of=/dev/vdd seek=9', \
        'systemctl start --job-mode=ignore-dependencies containerd']";
    let probe = r#"
        cd '/var/lib/my containers'
        findmnt -no SOURCE,FSTYPE,VFS-OPTIONS "$PWD" | xargs
        cat from-image from-spec; echo
        blkid -po value -s LABEL /dev/vda; wipefs /dev/vdc /dev/vdd; systemctl is-active containerd
        cd /; systemctl stop containerd; umount '/var/lib/my containers'; wipefs -qa /dev/vdb
        bash /etc/ucc/local-disks 2>&1 | tail -n1; echo "${PIPESTATUS[0]}""#;
    let user_data = Project::spec(format!("{SPEC}{fill}")).build(&["--format=shell"]).bytes();
    let node = guest(4).probe(probe).boot("shell", user_data);
    node.assert_success();
    let probed = "/dev/vdb ext4 rw,noatime\nkeptkept\ntheirs\nactive\n\
        found no empty local disk for /var/lib/my containers\n1\n";
    assert_eq!(node.report("probe"), probed);
    assert_eq!(node.text("/var/log/starts"), "/\n/var/lib/my containers\n");
    let log = node.text(LOG);
    for disk in ["nvme0n1", "vda", "vdd"] {
        assert!(log.contains(&format!("leaving /dev/{disk} alone")), "{log}");
    }
}

#[test]
#[ignore = "needs qemu, mdadm"]
fn two_disks_are_striped_and_found_again_after_a_reboot_and_after_a_stop() {
    let steps = "preKubeadmCommands:\n- systemctl enable --now containerd\n\
        - echo new >'/var/lib/my containers/new'\n- {reboot: true}\n- cat '/var/lib/my containers/new'";
    // A stop gives the instance blank disks.
    let probe = r#"
        folder='/var/lib/my containers'
        show() { lsblk -nrso TYPE "$(findmnt -no SOURCE "$folder")" | xargs; ls "$folder" | xargs; }
        show
        array=$(findmnt -no SOURCE "$folder")
        systemctl stop containerd ucc-local-disks; umount "$folder"; mdadm -q --stop "$array"
        for disk in /dev/vd[ab]; do blkdiscard -fz $disk 2>/dev/null; done
        systemctl start containerd; show; wipefs /dev/vdc"#;
    let apt = "[ $1 = update ] || [ ${!#} != mdadm ] || cp -r /opt/mdadm/usr/{sbin,lib} /usr";
    let guest = guest(3).folder("/opt/mdadm", tool("mdadm")).program("/usr/local/bin/apt-get", apt);
    let guest =
        guest.file("/etc/systemd/system-preset/00-off.preset", "disable containerd.service\n");
    let user_data = Project::spec(format!("{SPEC}{steps}")).build(&["--format=ignition"]).bytes();
    let node = guest.probe(probe).boot("ignition", user_data);
    node.assert_success();
    let probed = "raid0 disk disk\nfrom-image from-spec lost+found new\n\
        raid0 disk disk\nfrom-image from-spec lost+found\n";
    assert_eq!((node.report("probe").as_str(), node.boots()), (probed, 2));
    assert_eq!(node.text("/var/log/starts"), "/var/lib/my containers\n".repeat(3));
}

fn with(values: &str) -> Project {
    Project::spec(format!("include: [{{snippet: local-disks, with: {{{values}}}}}]"))
}

#[test]
fn its_steps_come_before_containerds() {
    let node = "kubernetes: {version: 1.34.3, role: init, install: true}";
    let script =
        Project::spec(format!("{SPEC}{node}")).build(&["--format=shell", "--provider=gce"]);
    let steps = crate::kubernetes::steps(&script.text());
    let position = |name: &str| steps.iter().position(|step| step.0.contains(name)).unwrap();
    assert!(position("local-disks") < position("containerd"), "{steps:?}");
}

#[test]
fn what_would_take_the_wrong_disk_or_hide_the_system_is_refused() {
    let error = with("path: /data").build(&["--provider=openstack"]).refused("invalid-value");
    assert!(error.contains("nothing tells a local disk from an empty volume"), "{error}");
    with("path: /data, devices: [vdb]").build(&[]).refused("invalid-value");
    for path in ["data", "/", "/var//lib/", "/var/lib/ucc", "/data/../etc"] {
        with(&format!("path: '{path}'")).build(&[]).refused("invalid-value");
    }
    let own = with("path: /data, devices: ['/dev/vd[b-z]']");
    assert_eq!(own.build(&["--provider=openstack", "--deny-warnings"]).stderr, "");
}

#[test]
#[ignore = "needs shellcheck"]
fn its_script_and_steps_pass_shellcheck_on_every_family() {
    let project = with("path: /a b, filesystem: xfs, required: false");
    for os in ["debian-13", "rocky-9", "flatcar", "fedora-coreos"] {
        let run = project.ucc(["inspect", "spec.yaml", "--json", "--deny-warnings", "--os", os]);
        let machine = &run.json()["machine"];
        let text = |list: &str, key: &str| -> Vec<String> {
            let entries = machine[list].as_array().unwrap().iter();
            entries.filter_map(|it| Some(it[key].as_str()?.to_owned())).collect()
        };
        let scripts = text("files", "content").into_iter().filter(|it| it.starts_with("#!"));
        let scripts: Vec<_> = scripts.chain(text("steps", "run")).collect();
        assert!(scripts.len() > 1, "{machine}");
        scripts.iter().for_each(|script| ShellCheck::find().accept(script));
    }
}
