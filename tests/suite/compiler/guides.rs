//! The README and the guides work as they are written, and the command reference is the help.

use std::env;
use std::fs;
use std::path::Path;
use std::process::Command;

use super::pinned::is_blessed;
use crate::common::docs::{blocks, subcommands};
use crate::support::tools::{repository, tool};
use crate::support::{Project, Terraform, Verdict};

/// Saves each block that starts with a file's name, and runs each `sh` block, in the page's order.
/// `prepare` is bash that runs first. A command for which `is_wanted` is false is left out.
/// Returns the standard output.
fn follow(
    page: &str,
    mut command: Command,
    prepare: &str,
    is_wanted: impl Fn(&str) -> bool,
) -> String {
    let project = Project::new();
    let mut script = format!("cp -r \"$0/terraform\" ucc\n{prepare}\n");
    for (language, body) in blocks(&fs::read_to_string(repository(page)).unwrap()) {
        let (first, rest) = body.split_once('\n').unwrap();
        if language == "sh" {
            script.extend(body.split_inclusive('\n').filter(|line| is_wanted(line)));
        } else if let Some(name) = first.strip_prefix("# ") {
            script += &format!("cat >{name} <<'END'\n{rest}END\n");
        }
    }
    command.args(["-exc", &script]).arg(repository("")).current_dir(project.path(""));
    let run = Verdict::of(&mut command).success();
    assert!(!run.stderr.contains("warning["), "{}", run.stderr);
    run.stdout
}

/// Bash with `folders` and ucc at the front of its `PATH`.
fn bash(folders: &[&Path]) -> Command {
    let ucc = Path::new(env!("CARGO_BIN_EXE_ucc")).parent().unwrap();
    let own = folders.iter().chain([&ucc]).map(|folder| folder.to_path_buf());
    let path = env::join_paths(own.chain(["/usr/bin".into(), "/bin".into()]));
    let mut bash = Command::new("bash");
    bash.env("PATH", path.unwrap());
    bash
}

#[test]
fn the_readme_works() {
    let calls_ucc = |line: &str| line.starts_with("ucc ");
    assert!(follow("README.md", bash(&[]), "", calls_ucc).contains("file /etc/motd"));
}

#[test]
#[ignore = "needs terraform"]
fn the_tutorial_works() {
    let terraform = Terraform::terraform().command(".");
    let mut bash = bash(&[Path::new(terraform.get_program()).parent().unwrap()]);
    let settings = terraform.get_envs().filter(|(name, _)| *name != "PATH");
    bash.envs(settings.map(|(name, value)| (name, value.unwrap())));
    let printed = follow("docs/guides/tutorial.md", bash, "", |line| !line.starts_with("ucc boot"));
    for text in
        ["no difference", "refused with status 1", "Good morning", "the machine would change"]
    {
        assert!(printed.contains(text), "{text}: {printed}");
    }
}

#[test]
#[ignore = "needs images"]
fn the_tutorial_boots() {
    // Root may open /dev/kvm, and on some hosts KVM stalls in the boot loader.
    let prepare = format!(
        r#"ln -s '{}' debian-13.qcow2; ucc() {{ command ucc "$@" --emulate; }}"#,
        tool("image-cloud-init").join("image").display()
    );
    let printed =
        follow("docs/guides/tutorial.md", bash(&[]), &prepare, |it| it.starts_with("ucc boot"));
    assert!(printed.contains("<h1>Hello from "), "{printed}");
}

#[test]
fn the_guides_for_a_cluster_for_secrets_and_for_migrating_work() {
    let follow = |name: &str| follow(&format!("docs/guides/{name}.md"), bash(&[]), "", |_| true);
    assert_eq!(follow("aws-cluster").matches("16,384").count(), 3);
    let moved = follow("move-secrets");
    assert!(moved.contains("refused") && moved.contains("they differ") && !moved.contains("dummy"));
    assert!(follow("migrate").contains("no difference"));
}

#[test]
#[ignore = "needs git"]
fn the_guide_for_an_upgrade_works() {
    // The guide expects the old spec in git, so the first call of ucc commits it.
    let prepare = r#"ucc secrets secrets; git init -q
        ucc() { [ -e .git/index ] || { git add -f .; git -c user.name=a -c user.email=a@example.com commit -qm old; }; command ucc "$@"; }"#;
    let printed = follow("docs/guides/upgrade-kubernetes.md", bash(&[]), prepare, |_| true);
    assert!(printed.contains("v1.34") && printed.contains("the machine changes"), "{printed}");
}

/// The help of the command at `path`, and that of each command below it.
fn reference(path: &[&str]) -> String {
    let help = Project::new().ucc(path.iter().chain(&["-h"])).text();
    let below = subcommands(&help).into_iter().map(|name| reference(&[path, &[name]].concat()));
    let title = [&["ucc"], path].concat().join(" ");
    // The groups of options that commands share are printed only under `ucc build`.
    let is_repeated = |section: &&str| {
        let is_shared =
            ["Target:", "Values:", "Node:", "Cluster API and kops files:", "Diagnostics:"]
                .iter()
                .any(|it| section.starts_with(it));
        is_shared && path != ["build"]
    };
    let (repeated, own): (Vec<_>, Vec<_>) = help.trim_end().split("\n\n").partition(is_repeated);
    let groups = Vec::from_iter(repeated.iter().filter_map(|it| it.split(':').next())).join("; ");
    let note = format!(
        "\nIt also takes options of [`ucc build`](#ucc-build) from these groups: {groups}.\n"
    );
    let note = if groups.is_empty() { "" } else { &note };
    format!(
        "\n## {title}\n\n```text\n{}\n```\n{note}{}",
        own.join("\n\n"),
        String::from_iter(below)
    )
}

#[test]
fn the_command_reference_is_the_help() {
    let page = format!(
        "# Commands\n\nThis page is generated from the help of each command.\n{}",
        reference(&[])
    );
    if is_blessed("commands") {
        fs::write(repository("docs/commands.md"), &page).unwrap();
    }
    let published = fs::read_to_string(repository("docs/commands.md")).unwrap();
    assert!(published == page, "run again with UCC_BLESS=commands");
}
