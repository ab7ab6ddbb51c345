//! First lines, MIME, encodings and size.

use super::*;
use crate::common::inputs::{base64, mime};

/// An archive of parts, each a type, a name and a text.
fn archive(parts: &[(&str, &str, &str)]) -> String {
    mime(parts.iter().map(|(kind, name, text)| {
        format!("Content-Type: {kind}\nContent-Disposition: attachment; filename={name}\n\n{text}")
    }))
}

#[test]
fn first_lines() {
    finds("# cloud-config\npackages: [jq]\n", &["error[dropped-at-boot] # cloud-config"]);
    finds("# ours\n#cloud-config\nruncmd: [a]\n", &["error[dropped-at-boot] # ours"]);
    finds("runcmd: [a]\n", &["error[dropped-at-boot] runcmd"]);
    finds("\u{feff}#cloud-config\nruncmd: [a]\n", &["error[dropped-at-boot]"]);
    finds("  #!/bin/sh\n  sync\n", &["error[bad-shebang] #!"]);
    finds(&archive(&[("text/x-shellscript", "a", "sync")]), &["warning[bad-shebang] sync"]);
    passes("#cloud-config\r\nruncmd: [a]\r\n");
    passes("#!/bin/sh\r\nif a; then b; fi\r\n");
}

#[test]
fn parts_that_are_skipped() {
    let script = ("text/x-shellscript", "a", "#!/bin/sh");
    finds(
        &archive(&[script, ("text/x-shelscript", "b", "#!/bin/sh")]),
        &["error[dropped-at-boot]"],
    );
    finds(&archive(&[script, ("application/json", "b", "{}")]), &["warning[dropped-at-boot]"]);
    finds(
        &archive(&[("text/x-shellscript", "a", "#!/bin/sh\necho café")]),
        &["error[dropped-at-boot] é"],
    );
}

#[test]
fn parts_that_overwrite_each_other() {
    let two = |a, b| archive(&[("text/cloud-config", "a", a), ("text/cloud-config", "b", b)]);
    finds(&two("runcmd: [a]", "runcmd: [b]"), &["error[part-conflict]"]);
    finds(&two("runcmd:\n  - a", "runcmd:\n  - b"), &["error[part-conflict]"]);
    finds(&two("hostname: a", "hostname: b"), &["warning[part-conflict]"]);
    passes(&two("runcmd: [a]", "merge_how: list(append)+dict(recurse_list)\nruncmd: [b]"));
}

#[test]
fn scripts_run_in_the_order_of_their_names() {
    let named = |a, b| archive(&[a, b].map(|name| ("text/x-shellscript", name, "#!/bin/sh")));
    finds(&named("z.sh", "a.sh"), &["warning[script-order]"]);
    finds(&named("2-x", "10-x"), &["warning[script-order]"]);
    finds(&named("a.sh", "a.sh"), &["error[part-conflict]"]);
    passes(&named("a.sh", "z.sh"));
    passes(&named("20-x", "10-x"));
}

#[test]
fn base64_is_undone_once() {
    let once = base64("#cloud-config\nruncmd: [a]\n");
    passes(&once);
    finds(&base64(once), &["error[dropped-at-boot]"]);
}

#[test]
fn size_is_an_error_once_the_provider_is_known() {
    let script = format!("#!/bin/sh\n#{}", "a".repeat(16_384 - 11));
    finds_with(&script, &["--provider", "aws"], &[]);
    let project = Project::new().file("big", script + "\n");
    project.ucc(["check", "big", "--provider", "aws"]).refused("over-limit");
    assert_eq!(project.ucc(["check", "big", "--provider", "gce"]).stderr, "");
    let unknown = project.ucc(["check", "big"]);
    assert_eq!((unknown.status, unknown.codes()), (0, vec!["over-limit"]));
}

#[test]
fn two_parts_in_base64_are_not_base64_twice() {
    let script = base64("#!/bin/sh\n");
    let parts = ["a", "b"].map(|name| ("text/x-shellscript", name, script.as_str()));
    let encoded = "Content-Transfer-Encoding: base64\nContent-Disposition";
    passes(&archive(&parts).replace("Content-Disposition", encoded));
}

#[test]
fn a_leading_carriage_return_is_no_byte_order_mark() {
    passes("\r#cloud-config\rhostname: a\r");
}
