//! Every user is created, whichever names and groups of the image it clashes with.

use std::fs;

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use super::machine;
use crate::support::tools::repository;
use crate::support::{Guest, Project, Root};

pub const KEY: &str =
    "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIGV4YW1wbGUga2V5LCBub2JvZHkgaG9sZHMgaXQhISEh ops";
const HASH: &str = "$6$salt$IxDD3jeSOb5eB1CX5LBsqZFVkJdido3OUILO5Ifz5iwMuTS4XMS130MTSuDDl3aCI6WouIL9AjRbLCelDCy.g.";

#[test]
#[ignore = "needs container"]
fn names_that_the_image_has_too_give_the_right_accounts() {
    let spec = format!(
        "users:
          - {{name: operator, sshAuthorizedKeys: ['{KEY}']}}
          - {{name: ops, groups: [debian]}}
          - {{name: app, primaryGroup: apps}}
          - {{name: debian, passwd: '{HASH}', shell: /bin/sh}}
preKubeadmCommands: ['true']"
    );
    let probe = "for user in operator ops app; do id -Gn $user; done
        getent shadow debian | cut -d: -f2; getent passwd debian | cut -d: -f7
        cat ~operator/.ssh/authorized_keys; sudo -lU debian 2>&1 | grep -c NOPASSWD";
    for (root, os) in [(Root::Trixie, "debian-13"), (Root::Bullseye, "debian-11")] {
        for format in ["cloud-config", "shell"] {
            let options = ["--os", os, "--provider", "nocloud", "--format", format];
            let built = Project::spec(&spec).build(&options).bytes();
            let node = Guest::container(root).probe(probe).boot(format, built);
            node.assert_success();
            // Only cloud-init gives the default user the image's own sudo rule.
            let rules = u8::from(format == "cloud-config");
            let expected = format!("users\nops debian\napps\n{HASH}\n/bin/sh\n{KEY}\n{rules}\n");
            assert_eq!(node.report("probe"), expected, "{os} {format}");
        }
    }
}

/// One system for each set of stock accounts, with the formats that make its users.
const SYSTEMS: [(&str, &[&str]); 5] = [
    ("ubuntu-24.04", &["cloud-config", "shell"]),
    ("debian-13", &["cloud-config", "ignition", "shell"]),
    ("rocky-9", &["cloud-config", "shell"]),
    ("flatcar", &["ignition", "shell"]),
    ("fedora-coreos", &["ignition"]),
];
const CASES_FOR_EACH: usize = 20;

/// Up to three users. Few names are in play at once, so that they clash with each other too.
fn users(stock: Vec<String>, default: String) -> impl Strategy<Value = Vec<Value>> {
    subsequence(stock, 3).prop_flat_map(move |mut names| {
        names.retain(|name| *name != default);
        names.extend([default.clone(), "ops".into(), "apps".into()]);
        let groups =
            (subsequence(names.clone(), 0..3), proptest::option::of(select(names.clone())));
        let all = (subsequence(names, 1..4).prop_shuffle(), proptest::collection::vec(groups, 3));
        all.prop_map(|(names, groups)| {
            let user = |(name, (groups, primary)): (String, (Vec<String>, Option<String>))| {
                match primary {
                    Some(primary) => {
                        json!({"name": name, "groups": groups, "primaryGroup": primary})
                    }
                    None => json!({"name": name, "groups": groups}),
                }
            };
            names.into_iter().zip(groups).map(user).collect()
        })
    })
}

#[test]
#[ignore = "needs lookalike"]
fn no_spec_that_builds_loses_an_account() {
    let mut data: serde_yaml::Value =
        serde_yaml::from_slice(&fs::read(repository("data/systems.yaml")).unwrap()).unwrap();
    // Each round resolves one level of `<<`.
    (0..4).for_each(|_| data.apply_merge().unwrap());
    let data = serde_json::to_value(data).unwrap();
    let (mut runner, mut cases) = (TestRunner::deterministic(), Vec::new());
    for (os, formats) in SYSTEMS {
        let system = data.as_array().unwrap().iter().find(|it| it["name"] == os).unwrap();
        let words =
            |key: &str| Some(Vec::from_iter(system[key].as_str()?.split(' ').map(String::from)));
        let default = system["defaultUser"].as_str().unwrap().to_owned();
        let strategy = users(words("groups").unwrap(), default.clone());
        for format in formats.iter().flat_map(|it| [it; CASES_FOR_EACH]) {
            let wanted = strategy.new_tree(&mut runner).unwrap().current();
            let spec =
                json!({"os": os, "format": format, "provider": "openstack", "users": wanted})
                    .to_string();
            let [mut groups, mut users] = ["groups", "users"].map(|key| words(key).unwrap());
            let mut local = words("localGroups").unwrap_or(groups.clone());
            // Only cloud-init makes the default user itself.
            for list in [&mut groups, &mut local, &mut users] {
                list.extend(
                    (*format != "cloud-config" && !list.contains(&default))
                        .then(|| default.clone()),
                );
            }
            cases.push(json!({
                "os": os, "format": format, "wanted": wanted, "defaultUser": default,
                "groups": groups, "localGroups": local, "users": users,
                "userData": Project::spec(&spec).build(&[]).text(),
                "step": machine(&spec, "")["steps"][0]["run"].as_str().unwrap_or_default(),
            }));
        }
    }
    let guest = Guest::container(Root::Lookalike)
        .file("/srv/cases.json", json!(cases).to_string())
        .file("/srv/accounts.py", include_str!("accounts.py"))
        .probe("cp -a /etc /srv/etc; python3 /srv/accounts.py; cp -a /srv/etc/{passwd,group,nsswitch.conf} /etc");
    let report = guest.boot("shell", "#!/bin/sh\n").report("probe");
    assert!(report == format!("{} cases\n", cases.len()), "{report}");
}
