//! Units that are misread, cannot start, or hang the boot.

use super::*;

fn unit(name: &str, text: &str) -> String {
    format!("units:\n  - name: {name}\n    content: {}", block(text, 6))
}

fn service(lines: &str) -> String {
    unit("a.service", &format!("[Service]\nExecStart=/bin/a\n{lines}"))
}

#[test]
fn lines_that_systemd_ignores_or_misreads() {
    let lines = [
        "just words",
        "[Instal]",
        "WantedBy=multi-user.target",
        "After=network.target",
        "Restrat=always",
        "user=ops",
        "Restart=yes",
        "Type=onshot",
        "Environment=P=http://a%40b@c",
        "ExecStartPre=/bin/date +%s",
        "ExecStartPre=/bin/a | /bin/b",
    ];
    for line in lines {
        finds(&service(line), &[&format!("warning[bad-unit-line] {line}")]);
    }
    passes(&service(
        "; a\nExecStartPre=-/bin/sh -c 'a | b' \\\n# note\n  more %i 5%%\nProtectHome=yes\nCPUQuota=20%\n[X-Own]\na=b",
    ));
    let as_file = file("/etc/systemd/system/a.service.d/b.conf", "Nice=1");
    finds(&as_file, &["warning[bad-unit-line] Nice"]);
}

#[test]
fn units_that_cannot_start() {
    let cases = [
        ("a.service", "[Unit]\nDescription=a\n[Service]\nUser=a", "[Service]"),
        ("a.service", "[Service\nExecStart=/a", "[Service"),
        ("a.service", "[Service]\nExecStart=./a", "ExecStart"),
        ("a.service", "[Service]\nExecStart=/a\nExecStart=/b", "ExecStart=/b"),
        ("a.service", "[Service]\nType=oneshot\nExecStart=/a\nRestart=always", "Restart"),
        ("a.timer", "[Timer]\nPersistent=true", "[Timer]"),
        ("a.socket", "[Socket]\nAccept=yes", "[Socket]"),
        ("data.mount", "[Mount]\nWhat=/dev/sdb\nWhere=/var/data", "Where"),
    ];
    for (name, text, place) in cases {
        let found = diagnostics(&Project::spec(unit(name, text)), &["spec.yaml"]);
        let error = found.iter().find(|it| it["code"] == "unit-cannot-start").expect(text);
        let line = text.lines().position(|line| line.starts_with(place)).unwrap() + 4;
        assert_eq!((&error["severity"], &error["line"]), (&"error".into(), &line.into()), "{text}");
    }
    passes(&unit("a.service", "[Service]\nType=oneshot\nExecStart=a\nExecStart=/b"));
    passes(&unit(r"var-my\x2ddata.mount", "[Mount]\nWhat=/dev/sdb\nWhere=/var/my-data"));
    let dropin = |lines| file("/etc/systemd/system/kubelet.service.d/a.conf", lines);
    finds(&dropin("[Service]\nExecStart=/a"), &["warning[unit-cannot-start] ExecStart"]);
    passes(&dropin("[Service]\nExecStart=\nExecStart=/a"));
}

#[test]
fn enabling_needs_an_install_section() {
    finds(&(service("") + "    enabled: true\n"), &["warning[unit-not-installable] a.service"]);
    finds(
        &(service("") + &steps(&["systemctl enable a"])),
        &["warning[unit-not-installable] systemctl"],
    );
    passes(&(service("[Install]\nWantedBy=multi-user.target") + "    enabled: true\n"));
    passes("units: [{name: kubelet.service, enabled: true}]");
}

#[test]
fn an_order_after_cloud_final_is_a_cycle() {
    let wanted =
        |by: &str| service(&format!("[Unit]\nAfter=cloud-final.service\n[Install]\nWantedBy={by}"));
    finds(&wanted("multi-user.target"), &["warning[ordering-cycle] After="]);
    passes(&wanted("cloud-init.target"));
}

#[test]
fn starting_a_unit_that_waits_for_the_caller_is_a_deadlock() {
    let after =
        |unit: &str, step: &str| service(&format!("[Unit]\nAfter={unit}")) + &steps(&[step]);
    finds(&after("cloud-final.service", "systemctl start a"), &["error[boot-deadlock] systemctl"]);
    finds(&after("ucc.service", "service a restart"), &["error[boot-deadlock] service"]);
    passes(&after("cloud-final.service", "systemctl --no-block start a"));
    passes(&after("multi-user.target", "systemctl start a"));
    finds_with(&after("cloud-final.service", "systemctl start a"), &["--format", "ignition"], &[]);

    let pulling = "  - {name: b.target, content: \"[Unit]\\nWants=a.service\\nAfter=a.service\"}\n";
    let spec = service("[Unit]\nAfter=cloud-init.target")
        + pulling
        + &steps(&["systemctl start b.target"]);
    finds(&spec, &["error[boot-deadlock] systemctl"]);

    // The steps run in `kubeadm.service` if the spec names that unit.
    let with_kubeadm_unit =
        service("[Unit]\nAfter=kubeadm.service") + "  - name: kubeadm.service\n";
    finds(
        &(with_kubeadm_unit + &steps(&["systemctl start a"])),
        &["error[boot-deadlock] systemctl"],
    );

    finds_in_config("runcmd: [cloud-init status --wait]", &["error[boot-deadlock] cloud-init"]);
    finds_in_config("bootcmd: [systemctl restart docker]", &["warning[boot-deadlock] systemctl"]);
    finds_in_config("bootcmd: [systemctl restart systemd-networkd]", &[]);
}

#[test]
fn a_long_script_is_searched_once_for_a_units_other_name() {
    let script = format!("#!/bin/bash\n{}", "systemctl start a\n".repeat(20_000));
    finds_with(&script, &["--os", "ubuntu-24.04", "--limit", "1000000"], &[]);
}
