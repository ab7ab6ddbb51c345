//! Commands that parse, and still do not do what they seem to.

use super::*;
use crate::kubernetes::node;

#[test]
fn a_hash_cuts_an_unquoted_command() {
    finds("preKubeadmCommands:\n  - echo build #7\n", &["warning[command-cut-at-hash] #7"]);
    finds("bootCommands:\n  - echo \"a # b\" >/c\n", &["error[command-cut-at-hash] # b"]);
    finds_in_config("runcmd:\n  - sed -i 's/a/ #a/' /b\n", &["error[command-cut-at-hash] #a/"]);
    passes(
        "preKubeadmCommands:\n  - echo a # it's a note\n  - sync #flush\n  - 'echo a' #7\n  - echo a#b\n",
    );
}

#[test]
fn pasted_characters_are_found_outside_quotes() {
    finds(&steps(&["echo “a b”"]), &["warning[lookalike-in-command] “a"]);
    finds(&steps(&["curl –fsS a"]), &["warning[lookalike-in-command] –fsS"]);
    finds(&runcmd(&["ls\u{a0}-l"]), &["warning[lookalike-in-command] \u{a0}-l"]);
    passes(&steps(&["echo '“a”' \"b – c\" it’s – é # “note”"]));
}

#[test]
fn a_false_test_would_fail_its_step() {
    finds(&steps(&["[ -f /a ] && rm /a"]), &["warning[test-fails-step] [ -f"]);
    finds(&steps(&["sync\n[[ $(id -u) = 0 ]] && { a; b; }"]), &["warning[test-fails-step] [[ $("]);
    finds(&steps(&["grep -q a /b && c"]), &["warning[test-fails-step] grep"]);
    passes(&steps(&[
        "[ -f /a ] && rm /a || true",
        "[ -f /a ] && rm /a\nsync",
        "[ -f /a ] && [ -f /b ]",
    ]));
    passes(&steps(&["make && make install", "[ -f /a ] && b\nif c; then d; fi"]));
    passes("preKubeadmCommands: [{run: 'test -f /a && b', allowFailure: true}]");
    passes(&runcmd(&["[ -f /a ] && rm /a"]));
}

#[test]
fn options_and_functions_end_with_their_step() {
    finds(&steps(&["set -euo pipefail", "a"]), &["warning[lost-shell-state] set"]);
    finds(&steps(&["greet() { :; }", "greet you"]), &["warning[lost-shell-state] greet you"]);
    passes(&steps(&["set -e", "set -x\na", "f() { :; }; f", "f() { :; }; f"]));
    passes(&runcmd(&["set -eu", "f() { :; }", "f"]));
}

#[test]
fn a_bare_reboot_is_reported_where_it_loses_something() {
    for reboot in ["reboot", "sudo shutdown -r now", "systemctl reboot", "/sbin/init 6"] {
        finds(&steps(&[reboot]), &[&format!("warning[bare-reboot] {reboot}")]);
    }
    finds_in_config("runcmd: [reboot, touch /done]", &["warning[bare-reboot] reboot"]);
    finds("bootCommands: [reboot]", &["warning[bare-reboot] reboot"]);
    passes(&runcmd(&["touch /done", "sudo reboot"]));
    passes(&steps(&["echo reboot", "shutdown -r +5"]));
    passes("preKubeadmCommands: [a, {reboot: true}, b]");
}

#[test]
fn tracing_near_a_secret() {
    finds(&steps(&["set -x\nT=$(get-token)"]), &["warning[traced-secret] T="]);
    finds(&runcmd(&["set -ex", "join abcdef.0123456789abcdef"]), &["warning[traced-secret] join"]);
    finds("#!/bin/bash -x\nlogin \"$DB_PASSWORD\"\n", &["warning[traced-secret] login"]);
    let spec = "vars: {k: {secret: true, default: hunter22}}\n".to_owned()
        + &steps(&["set -x\nuse ${{ k }}"]);
    finds(&spec, &["warning[traced-secret]"]);
    passes(&steps(&[
        "set -x\na\nset +x\nT=$(get-token)",
        "set -x\nTOKEN_FILE=/a\ncat $TOKEN_FILE",
    ]));
    passes(&steps(&["set -x\na", "T=$(get-token)"]));
}

#[test]
fn a_command_that_ucc_runs_already() {
    let spec = "include: [{snippet: disable-swap}]\n".to_owned() + &steps(&["sudo swapoff -a"]);
    finds(&spec, &["warning[repeated-command] sudo swapoff"]);
    passes(&steps(&["swapoff -a"]));
    let node = node("worker", "1.34.3", "");
    finds(
        &(node.clone() + &steps(&["kubeadm join --config /a"])),
        &["warning[repeated-command] kubeadm"],
    );
    passes(&(node + &steps(&["kubeadm config images pull"])));
}

#[test]
fn package_commands_wait_for_the_lock_and_ask_nothing() {
    let racing = ["apt-get update", "apt-get install -y jq", "apt-get -y upgrade"];
    finds(&steps(&racing), &["warning[package-lock] apt-get install"]);
    finds(&runcmd(&["dnf install jq"]), &["warning[interactive-command] dnf"]);
    passes(&steps(&["apt-get -o DPkg::Lock::Timeout=60 install -qy jq"]));
    passes(&steps(&["until apt-get install --yes jq; do sleep 1; done", "apt install -y jq"]));
    passes("packages: [jq]");
}

#[test]
fn cloud_init_sets_no_home() {
    finds(&runcmd(&["mkdir $HOME/.kube"]), &["warning[unset-home] $HOME"]);
    passes(&runcmd(&["export HOME=/root", "mkdir $HOME/.kube"]));
    passes(&steps(&["mkdir $HOME/.kube"]));
}

#[test]
fn a_no_proxy_list_with_only_localhost() {
    let environment =
        |list: &str| file("/etc/environment", &format!("http_proxy=http://p\nno_proxy={list}"));
    finds(&environment("localhost,127.0.0.1"), &["warning[proxy-takes-all] localhost"]);
    passes(&environment("localhost,169.254.169.254,.svc"));
}

#[test]
fn a_traced_secret_is_reported_even_if_secrets_are_shown() {
    let script = runcmd(&["set -x", "join abcdef.0123456789abcdef"]);
    finds_with(&script, &["--show-secrets"], &["warning[traced-secret] join"]);
}
