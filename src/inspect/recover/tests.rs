//! Decoding gives back the machine that was lowered, in every format and wrapping.

use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::edits;
use crate::base::context::{Context, Policy};
use crate::base::source::{Input, Span};
use crate::consumer::content_type as kind;
use crate::emit::pack;
use crate::inspect;
use crate::inspect::difference::{self, Side};
use crate::model::machine::*;
use crate::model::target::{Compression, Format, Provider, REVISION, System, Target};
use crate::syntax::schema::Text;

/// Text that is awkward for YAML, the shell, MIME and the runner.
fn text() -> impl Strategy<Value = String> {
    let pieces = [
        "a",
        " ",
        "\n",
        "\t",
        "'",
        "\"",
        "\\",
        "#",
        ": ",
        "é€😀",
        "\u{1b}",
        "\u{2028}",
        "$x",
        "${#x}",
        "%",
        "=",
        "\nEND\n",
        "\n_step x\n",
        "\n}\n",
        "MIME-Version:",
        "\n--ucc-boundary\n",
        "0644",
    ];
    vec(select(pieces.to_vec()), 0..6).prop_map(|pieces| pieces.concat())
}

fn command() -> impl Strategy<Value = Text> {
    text().prop_map(|text| format!("echo {text}.").into())
}

fn access() -> impl Strategy<Value = (u32, Owner)> {
    let owner = select(vec!["", "", "ops:adm", ":adm", "1234:1234"]).prop_map(Owner::parse);
    (select(vec![0o644, 0o600, 0o755, 0o4755, 0o1777, 0]), owner)
}

fn folder() -> impl Strategy<Value = &'static str> {
    select(vec!["/etc", "/opt/it's é", "/run", "/tmp/a b", "/home/ops"])
}

/// Up to three values, each finished with its index so that no name repeats.
fn some<S: Strategy, T: std::fmt::Debug>(
    each: S,
    finish: fn(usize, S::Value) -> T,
) -> impl Strategy<Value = Vec<T>> {
    vec(each, 0..4).prop_map(move |all| (0..).zip(all).map(|(at, it)| finish(at, it)).collect())
}

fn files() -> impl Strategy<Value = Vec<File>> {
    let content = prop_oneof![3 => text().prop_map(Vec::from), 1 => vec(any::<u8>(), 0..9)];
    some((folder(), content, access(), any::<bool>()), |at, (folder, content, access, append)| {
        File {
            owner: Span::NONE.with(access.1),
            append,
            ..File::new(format!("{folder}/f{at}"), content).with_mode(access.0)
        }
    })
}

fn users() -> impl Strategy<Value = Vec<User>> {
    let gecos = option::of(select(vec!["O'Neil, é", "no"]));
    some((gecos, any::<[bool; 6]>(), 0..3usize), |at, (gecos, has, count)| User {
        name: format!("user{at}").into(),
        gecos: gecos.map(str::to_owned),
        home: has[0].then(|| "/srv/a b".into()),
        shell: has[0].then(|| "/bin/zsh".into()),
        uid: has[1].then_some(2000),
        system: has[2],
        primary_group: has[3].then(|| "staff2".into()),
        groups: ["adm", "new"][..count].iter().map(ToString::to_string).collect(),
        password_hash: has[4].then(|| "$6$a$b".into()),
        unlocked: has[4] && has[5],
        sudo: (0..count).map(|n| format!("ALL=(ALL) NOPASSWD: /bin/{n}").into()).collect(),
        ssh_keys: (0..count).map(|n| format!("ssh-ed25519 AAAA{n} é").into()).collect(),
    })
}

fn units() -> impl Strategy<Value = Vec<Unit>> {
    let dropins =
        some(text(), |at, text| Dropin { name: format!("{at}.conf").into(), content: text.into() });
    some((0..4, option::of(command()), dropins), |at, (state, content, dropins)| Unit {
        name: format!(r"a\x2db@{at}.service").into(),
        enabled: [Some(true), Some(false), None, None][state as usize],
        mask: [None, Some(false), None, Some(true)][state as usize],
        content: content.filter(|_| state != 3),
        dropins,
    })
}

fn steps(action: impl Strategy<Value = Action>) -> impl Strategy<Value = Vec<Step>> {
    let options = (0..3u32, option::of(1..99u32), any::<[bool; 2]>());
    some((action, options), |at, (action, (retries, timeout, [allow_failure, background]))| {
        let name: Text = format!("it's {at}").into();
        match action {
            Action::Reboot => Step { action, ..Step::new(name, "") },
            Action::Wait(_) => Step { action, timeout, allow_failure, ..Step::new(name, "") },
            _ => {
                Step { action, retries, timeout, allow_failure, background, ..Step::new(name, "") }
            }
        }
    })
}

fn parts() -> impl Strategy<Value = Vec<Part>> {
    let kinds = vec![
        (kind::SCRIPT, "#!/bin/sh\n"),
        (kind::PER_BOOT, "#!/bin/sh\n"),
        (kind::BOOTHOOK, "#!/bin/sh\n"),
        (kind::CLOUD_CONFIG, "#cloud-config\nruncmd: [ls]\n"),
        (kind::CLOUD_CONFIG, "#cloud-config\nusers: [extra]\nruncmd: [exit]\n"),
    ];
    let each = (select(kinds), select(vec!["a", "z", "é \"x\";"]), text(), any::<bool>());
    let parts = some(each, |at, ((content_type, start), name, text, is_after)| Part {
        name: format!("{name}{at}").into(),
        content_type: content_type.into(),
        content: if content_type == kind::CLOUD_CONFIG {
            start.into()
        } else {
            (start.to_owned() + &text).into()
        },
        phase: if is_after { Phase::After } else { Phase::Before },
        config: PartConfig::None,
    });
    parts.prop_map(|mut parts| {
        for part in &mut parts {
            part.config = crate::consumer::read_part(part, &mut Context::default()).0;
        }
        parts.sort_by_key(|part| part.phase);
        parts
    })
}

prop_compose! {
    fn machine()(
        (users, files, units, parts) in (users(), files(), units(), parts()),
        directories in some((folder(), access()), |at, (folder, (mode, owner))| Directory {
            path: format!("{folder}/d{at}").into(),
            mode: Span::NONE.with(mode),
            owner: Span::NONE.with(owner),
        }),
        links in some(folder(), |at, folder| Link {
            path: format!("{folder}/l{at}").into(),
            target: format!("-{folder}"),
        }),
        boot_commands in vec(command(), 0..3),
        steps in steps(prop_oneof![
            4 => command().prop_map(Action::Run),
            1 => steps(command().prop_map(Action::Run))
                .prop_filter("a parallel step has members", |members| !members.is_empty())
                .prop_map(|members| members.into_iter().map(|it| Step { background: false, ..it }))
                .prop_map(|members| Action::Parallel(members.collect())),
            1 => Just(Action::Wait("it's 0".into())),
            1 => Just(Action::Reboot),
        ]),
        [drops_default_user, allows_failure, is_cluster_api, jinja] in any::<[bool; 4]>(),
        on_failure in vec(command(), 0..2),
        [log_to_console, is_minimal] in any::<[bool; 2]>(),
    ) -> Machine {
        let mut machine = Machine {
            boot_allows_failure: allows_failure && !boot_commands.is_empty(),
            users, drops_default_user, files, directories, links, units, boot_commands, steps, parts, jinja,
            ..Machine::default()
        };
        machine.units.extend(is_cluster_api.then(|| Unit {
            name: "kubeadm.service".into(),
            dropins: vec![Dropin { name: "a.conf".into(), content: "[Unit]\n".into() }],
            ..Unit::default()
        }));
        machine.reporting = Reporting {
            secrets: Vec::from_iter((!machine.steps.is_empty()).then(|| "it's".into())),
            is_minimal: is_minimal && !log_to_console,
            on_failure,
            log_to_console,
        };
        machine.declared.units = machine.units.clone();
        if jinja {
            machine.files.push(File::new("/etc/tag", "{{ ds[\"a\"] }} ${#x}\n"));
            machine.files.push(File { literal: true, ..File::new("/etc/literal", "{{ .Name }}") });
        }
        machine
    }
}

fn target() -> impl Strategy<Value = Target> {
    let os = select(System::all().iter().collect::<Vec<_>>());
    let provider =
        select(vec!["aws", "gce", "eks", "karpenter"]).prop_map(|it| Provider::named(it).unwrap());
    (os, provider, any::<bool>()).prop_map(|(os, provider, is_plain)| Target {
        format: Format::CloudConfig,
        os,
        provider,
        // Far over this limit, the packer takes its quick gzip and does not search.
        limit: Some(1),
        revision: REVISION,
        compression: if is_plain { Compression::None } else { Compression::Gzip },
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::with_cases(200)
    })]

    #[test]
    fn own_output_decodes_to_the_lowered_machine(mut machine in machine(), target in target()) {
        for format in [Format::CloudConfig, Format::Ignition, Format::Shell] {
            if format != Format::CloudConfig {
                machine = Machine { parts: Vec::new(), jinja: false, ..machine };
            }
            let bytes = pack::unchecked(&machine, &Target { format, ..target }, None).bytes;
            let mut cx = Context::new(Policy { show_secrets: true, ..Policy::default() });
            let input = Input { name: "blob".into(), path: None, bytes };
            let decoded = crate::inspect::decode(&input, &mut cx).unwrap();
            let about = format!("{format}:\n{}", String::from_utf8_lossy(&input.bytes));

            let [lowered, found] = [&machine, &decoded.machine].map(|it| inspect::view(it, &cx.secrets));
            let difference = inspect::unified_diff(&lowered, &found, "lowered", "decoded");
            prop_assert!(difference.is_empty(), "{difference}\n{about}");
            prop_assert_eq!(inspect::fingerprint(&machine), inspect::fingerprint(&decoded.machine));
            prop_assert_eq!((&machine.users, &machine.steps), (&decoded.machine.users, &decoded.machine.steps));
            prop_assert_eq!((decoded.format, &decoded.unmatched), (format, &Machine::default()));
            prop_assert!(decoded.leftovers.entries.is_empty(), "{:?}\n{about}", decoded.leftovers);
            prop_assert!(decoded.losses.is_empty(), "{:?}\n{about}", decoded.losses);
        }
    }

    #[test]
    fn every_edit_to_own_output_is_a_difference(
        (machine, target) in (machine(), target()),
        edits in vec(any::<(Index, Index, bool)>(), 2),
    ) {
        let machine = Machine { parts: Vec::new(), jinja: false, ..machine };
        let provider = Provider::standard();
        for format in [Format::CloudConfig, Format::Ignition, Format::Shell] {
            let target = Target { format, provider, compression: Compression::None, ..target };
            let text = String::from_utf8(pack::unchecked(&machine, &target, None).bytes).unwrap();
            for edited in edits.iter().filter_map(|edit| edits::edited(&text, format, edit)) {
                let mut cx = Context::default();
                let mut side = |text: &str| {
                    let input = Input { name: "blob".into(), path: None, bytes: text.into() };
                    let decoded = inspect::decode(&input, &mut cx)?;
                    Some(Side { name: input.name, decoded, is_spec: false })
                };
                let Some((old, new)) = side(&text).zip(side(&edited.text)) else { continue };
                let (_, is_same) = difference::of_items(&old, &new, &cx.secrets, false);
                prop_assert!(!is_same, "{format}: {}", edited.description);
            }
        }
    }

    #[test]
    fn a_changed_blob_is_decoded_or_refused_with_a_reason(
        (machine, target) in (machine(), target()),
        format in select(vec![Format::CloudConfig, Format::Ignition, Format::Shell]),
        edits in vec((any::<prop::sample::Index>(), 0..9usize, text()), 1..4),
    ) {
        let machine = Machine { parts: machine.parts.iter().filter(|_| format == Format::CloudConfig).cloned().collect(), ..machine };
        let target = Target { format, compression: Compression::None, ..target };
        let mut bytes = pack::unchecked(&machine, &target, None).bytes;
        for (at, length, text) in edits {
            let start = at.index(bytes.len() + 1);
            bytes.splice(start..bytes.len().min(start + length), text.bytes());
        }
        let (input, mut cx) = (Input { name: "blob".into(), path: None, bytes }, Context::default());
        let report = crate::inspect::decode(&input, &mut cx).map(|it| inspect::report::text(&input, &it, &cx));
        prop_assert_eq!(report.is_none(), cx.has_errors());
        prop_assert!(!report.unwrap_or_default().contains(|c: char| c.is_control() && !"\n\t".contains(c)));
    }
}
