//! Parts, types, files and run order, compared with real cloud-init's.

use std::fs;

use serde_json::json;

use super::{assert_same_as, column, inspect, report};
use crate::common::inputs::{base64, gzip, mime};
use crate::support::cloud_init::CloudInit;
use crate::support::terraform::Terraform;
use crate::support::{Project, corpus};

const CONFIG: &str = "#cloud-config\nruncmd: [ls]\n";
const SCRIPT: &str = "#!/bin/sh\necho hi\n";

#[test]
#[ignore = "needs cloud-init, corpus"]
fn the_corpus_is_read_as_cloud_init_reads_it() {
    let (files, cloud_init) = (corpus::files("cloud-config"), CloudInit::newest());
    for path in files {
        let blob = fs::read(&path).unwrap();
        if blob.starts_with(b"## template") {
            // cloud-init renders it, which ucc never does.
            assert_eq!(column(&report(&blob)["parts"], "type"), ["text/jinja2"]);
            continue;
        }
        let ours = assert_same_as(&cloud_init, &blob);
        for real in cloud_init.consume(&blob).files {
            let files = ours["machine"]["files"].as_array().unwrap();
            let file = files.iter().find(|file| file["path"] == real.path).unwrap();
            assert_eq!(file["content"].as_str().unwrap().as_bytes(), real.bytes, "{path:?}");
            assert_eq!(file["permissions"], format!("{:04o}", real.mode), "{path:?}");
        }
    }
}

#[test]
#[ignore = "needs cloud-init"]
fn the_output_of_make_mime_is_read() {
    let cloud_init = CloudInit::newest();
    let project = Project::new().file("a.yaml", CONFIG).file("é.sh", "#!/bin/sh\necho é €\n");
    let mut python = cloud_init.python();
    python.current_dir(project.path("")).args(["-m", "cloudinit.cmd.devel.make_mime"]);
    for part in ["a.yaml:cloud-config", "é.sh:x-shellscript", "é.sh:x-shellscript-per-boot"] {
        python.args(["-a", part]);
    }
    let output = python.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let ours = assert_same_as(&cloud_init, output.stdout);
    assert_eq!(ours["parts"][1]["content"], "#!/bin/sh\necho é €\n");
}

#[test]
#[ignore = "needs cloud-init, terraform"]
fn the_output_of_cloudinit_config_is_read() {
    let (terraform, cloud_init) = (Terraform::terraform(), CloudInit::newest());
    let module = r##"
        data "cloudinit_config" "it" {
          part {
            content_type = "text/cloud-config"
            content      = "#cloud-config\nruncmd: [a]\n"
          }
          part {
            filename     = "setup.sh"
            content_type = "text/x-shellscript"
            content      = "#!/bin/sh\necho hi\n"
          }
          part {
            content    = "#cloud-config\nruncmd: [b]\n"
            merge_type = "list(append)+dict(recurse_array)+str()"
          }
        }
        output "it" { value = data.cloudinit_config.it.rendered }
    "##;
    let project = Project::new().file("main.tf", module);
    for step in [&["init"][..], &["apply", "-auto-approve"]] {
        assert!(terraform.command(project.path("")).args(step).output().unwrap().status.success());
    }
    // With its quotes and its line break, as a shell would pipe it.
    let printed =
        terraform.command(project.path("")).args(["output", "it"]).output().unwrap().stdout;
    let ours = report(&printed);
    assert_eq!(column(&ours["layers"], "kind"), ["JSON", "base64", "gzip", "multipart/mixed"]);
    assert_eq!(ours["cloudConfig"], json!({"runcmd": ["a", "b"]}));

    let rendered: String = serde_json::from_slice(&printed).unwrap();
    let blob = base64::Engine::decode(&base64::prelude::BASE64_STANDARD, rendered).unwrap();
    assert_eq!(assert_same_as(&cloud_init, blob)["parts"], ours["parts"]);
}

#[test]
#[ignore = "needs cloud-init"]
fn mime_is_split_where_python_splits_it() {
    let cloud_init = CloudInit::newest();
    let typed = |kind: &str, body: &str| format!("Content-Type: {kind}\n\n{body}");
    let encoded =
        |transfer: &str, body: &str| format!("Content-Transfer-Encoding: {transfer}\n\n{body}");
    let named = |name: &str| format!("Content-Disposition: attachment; {name}\n\n{SCRIPT}");
    let zipped = |body: &str| {
        let headers = "Content-Type: application/x-gzip\nMerge-Type: list(append)\n";
        headers.to_owned() + &encoded("base64", &base64(gzip(body)))
    };
    let archive = "#cloud-config-archive\n- '#!/bin/sh'\n- 'a: é'\n- {type: text/plain, content: '#!x'}\n\
        - {filename: z, content: 'b: [1]', Merge-Type: dict(recurse_list)+list(append)}\n";
    let nested = mime([format!("\n{CONFIG}")]).replace('B', "Inner");
    let blobs = [
        mime([format!("\n{SCRIPT}--Bogus\n--B-x\n"), format!("\n{CONFIG}")]),
        mime([format!("\n{SCRIPT}")]).replace("--B--\n", ""),
        mime([format!("\n{SCRIPT}"), format!("\n{CONFIG}")]).replace("--B\n", "--B \t\n"),
        mime([format!("\n{SCRIPT}"), format!("\n{CONFIG}")]).replace('\n', "\r\n"),
        mime([format!("\n{SCRIPT}")]).replace("--B\n", "preamble\n--B\n--B\n") + "epilogue\n",
        mime([format!("\n{SCRIPT}")]).replace("; boundary=B", ";\n\tBOUNDARY=\"B\""),
        mime([format!("\n{SCRIPT}")]).replace("boundary=B", "boundary=C"),
        mime([SCRIPT, CONFIG, "", "\n"]),
        mime([nested, format!("\n{SCRIPT}")]),
        mime([encoded("base64", base64("#!/bin/sh\né €").trim_end_matches('='))]),
        mime([encoded("Quoted-Printable", "#!/bin/sh\na=3Db =C3=A9=\nc\nd=x\n")]),
        mime([typed("text/x-shellscript", CONFIG), typed("text/cloud-boothook", CONFIG)]),
        mime([typed("TEXT/Cloud-Config; charset=x", "a: 1"), typed("nonsense", SCRIPT)]),
        mime([typed("text/x-shelscript", SCRIPT), typed("text/plain", "words")]),
        mime([typed("text/cloud-config", "a: €"), typed("text/cloud-config", "b: é")]),
        mime(
            ["per-instance", "per-boot", "per-once"]
                .map(|it| typed(&format!("text/x-shellscript-{it}"), SCRIPT)),
        ),
        mime(
            ["filename=9", "filename=10", "filename=\"a;b \\\"c\"", "filename=\"x/y\""].map(named),
        ),
        mime([
            named("filename*=utf-8''%C3%A9t.sh"),
            named("filename=runcmd"),
            format!("\n{CONFIG}"),
        ]),
        mime([
            typed("text/x-shellscript; name=kept", SCRIPT),
            typed("text/plain; name=lost", SCRIPT),
        ]),
        mime([zipped(CONFIG), zipped("#cloud-config\nruncmd: [€]\n"), zipped(archive)]),
        archive.to_owned(),
        format!("MIME-Version: 1.0\n{}", typed("text/cloud-config", "a: 1\n")),
        "#cloud-config\n# MIME-Version: 1.0\na: €\n".to_owned(),
        "\n  #CLOUD-CONFIG\na: é\n".to_owned(),
    ];
    for blob in blobs {
        assert_same_as(&cloud_init, blob);
    }
}

#[test]
#[ignore = "needs cloud-init"]
fn yaml_that_cloud_init_refuses_is_dropped() {
    let cloud_init = CloudInit::newest();
    let refused = [
        "a: =",
        "a: <<",
        "a: 2024-13-45",
        "a: b\tc",
        "a: \x07",
        "a: !x y",
        "a: 1\n---\nb: 2",
        "- a",
        "",
        "a: [",
        "a: @x",
    ];
    for text in refused {
        let ours = assert_same_as(&cloud_init, format!("#cloud-config\n{text}\n"));
        assert_eq!(column(&ours["losses"], "kind"), ["dropped"], "{text}");
    }
    for (text, kind) in [("a: ! grep x", "damaged"), ("a: 1\na: 2", "duplicate-key")] {
        let ours = assert_same_as(&cloud_init, format!("#cloud-config\n{text}\n"));
        assert_eq!(column(&ours["losses"], "kind"), [kind], "{text}");
    }
}

#[test]
#[ignore = "needs cloud-init"]
fn files_are_decoded_as_write_files_decodes_them() {
    let cloud_init = CloudInit::newest();
    let zipped = base64(gzip("zipped"));
    let blob = format!(
        "#cloud-config\nwrite_files:\n\
        - {{path: /a, permissions: 644, content: a}}\n\
        - {{path: /b/../c, permissions: 0600, encoding: ' B64', content: \"aG\\nk=\"}}\n\
        - {{path: /d, permissions: '0000', encoding: gz+b64, content: {zipped}}}\n\
        - {{path: /e, permissions: '0o755', encoding: gzip, content: !!binary {zipped}}}\n\
        - {{path: /f, encoding: rot13, content: as is}}\n\
        - {{path: /g}}\n"
    );
    let ours = report(&blob);
    let files = ours["machine"]["files"].as_array().unwrap();
    let real = cloud_init.consume(&blob).files;
    assert_eq!((files.len(), real.len()), (6, 6));
    for (file, real) in files.iter().zip(real) {
        assert_eq!(file["path"], real.path);
        assert_eq!(file["content"].as_str().unwrap().as_bytes(), real.bytes);
        let mode = if real.mode == 0 { 0o644 } else { real.mode };
        assert_eq!(file["permissions"], format!("{mode:04o}"));
    }
}

#[test]
#[ignore = "needs cloud-init"]
fn a_module_that_gives_up_is_named() {
    let cloud_init = CloudInit::newest();
    for (text, warning) in [
        ("write_files: [{path: /a, encoding: b64, content: aGk}]", "write_files failed"),
        ("runcmd:\n- ls\n- echo a: b", "runcmd is not written"),
        ("runcmd: [true]", "runcmd is not written"),
    ] {
        let blob = format!("#cloud-config\n{text}\n");
        assert!(cloud_init.consume(&blob).warnings.concat().contains(warning), "{text}");
        assert_eq!(column(&assert_same_as(&cloud_init, &blob)["losses"], "kind"), ["module-fails"]);
    }
}

#[test]
#[ignore = "needs cloud-init"]
fn what_makes_cloud_init_ignore_everything_is_named_and_still_shown() {
    let cloud_init = CloudInit::newest();
    let archive = mime([format!("\n{CONFIG}")]);
    let cases = [
        (gzip(gzip(CONFIG)), "compressed twice"),
        ([gzip(CONFIG), b"\n".into()].concat(), "follow the gzip data"),
        (format!("\u{feff}{CONFIG}").into(), "byte-order mark"),
        (archive.replace("MIME-Version: 1.0\n", "").into(), "`MIME-Version` is missing"),
        (format!("\n{archive}").into(), "before the headers"),
    ];
    for (blob, cause) in cases {
        assert!(cloud_init.consume(&blob).scripts.is_empty(), "{cause}");
        let text = inspect(&blob, &[]).text();
        assert!(text.contains(cause) && text.contains("  | ls\n"), "{text}");
    }
    let members = [gzip("#cloud-config\n"), gzip("runcmd: [ls]\n"), vec![0; 3]].concat();
    assert_eq!(assert_same_as(&cloud_init, members)["losses"], json!([]));
}
