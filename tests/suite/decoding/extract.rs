//! `ucc inspect --extract`

use std::fs;

use serde_json::json;

use crate::common::inputs::mime;
use crate::support::{Project, Run};

const TWO_FILES: &str =
    "#cloud-config\nwrite_files: [{path: /a, content: new}, {path: /etc/b, content: new}]\n";

fn extract(project: &Project) -> Run {
    project.ucc(["inspect", "blob", "--extract", "below/out"])
}

fn names_in(project: &Project, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(project.path(folder)).unwrap();
    let mut names: Vec<_> =
        entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn files_parts_and_steps_are_written_as_they_end_up() {
    let config = "\n#cloud-config\nruncmd: [ls]\nwrite_files:\n- {path: /etc/a, content: one}\n\
        - {path: /etc/a, content: two, append: true}\n- {path: /bin, encoding: b64, content: AP8=}";
    let script = "Content-Disposition: attachment; filename=\"../../x.sh\"\n\n#!/bin/sh";
    let project = Project::new().file("blob", mime([config, script]));
    extract(&project).bytes();
    let read = |name: &str| fs::read(project.path(&format!("below/out/{name}"))).unwrap();
    assert_eq!(read("etc/a"), b"onetwo");
    assert_eq!(read("bin"), [0, 255]);
    assert_eq!(read("_parts/01-.._.._x.sh"), b"#!/bin/sh");
    assert_eq!(read("_steps/01-pre-1"), b"ls\n");
}

#[test]
fn dots_and_links_in_the_blob_stay_below_the_folder() {
    let project = Project::new().file("outside/kept", "");
    let outside = project.path("outside");
    let file = |path: &str| json!({"path": path, "contents": {"source": "data:,x"}});
    let config = json!({"ignition": {"version": "3.3.0"}, "storage": {
        "links": [{"path": "/link", "target": outside}],
        "directories": [{"path": "/../folder"}],
        "files": [file("/../../up"), file("../beside"), file("/link/through"), file("/up/under")],
    }});
    let project = project.file("blob", config.to_string());
    let run = extract(&project);
    assert_eq!((run.status, run.codes()), (0, vec!["not-extracted"; 2]));
    assert_eq!(names_in(&project, ""), ["below", "blob", "outside"]);
    assert_eq!(names_in(&project, "below"), ["out"]);
    assert_eq!(names_in(&project, "outside"), ["kept"]);
    assert_eq!(names_in(&project, "below/out"), ["beside", "folder", "link", "up"]);
}

#[test]
fn nothing_is_written_if_one_file_exists() {
    let project = Project::new().file("blob", TWO_FILES).file("below/out/etc/b", "old");
    assert!(extract(&project).refused("unwritable-file").contains("exists"));
    assert_eq!(fs::read(project.path("below/out/etc/b")).unwrap(), b"old");
    assert_eq!(names_in(&project, "below/out"), ["etc"]);
}

#[cfg(unix)]
#[test]
fn a_link_in_the_folder_is_not_followed() {
    for (link, target) in [("below/out/etc", "outside"), ("below/out/a", "outside/new")] {
        let project = Project::new().file("blob", TWO_FILES).file("outside/kept", "");
        fs::create_dir_all(project.path("below/out")).unwrap();
        std::os::unix::fs::symlink(project.path(target), project.path(link)).unwrap();
        assert!(extract(&project).refused("unwritable-file").contains("is a link"));
        assert_eq!(names_in(&project, "outside"), ["kept"]);
    }
}

#[cfg(unix)]
#[test]
fn the_folder_is_private_and_no_file_is_setuid() {
    use std::os::unix::fs::PermissionsExt;
    let blob = "#cloud-config\nwrite_files: [{path: /a, permissions: '4777'}]\n";
    let project = Project::new().file("blob", blob);
    extract(&project).bytes();
    let mode = |name| fs::metadata(project.path(name)).unwrap().permissions().mode();
    assert_eq!((mode("below/out") & 0o777, mode("below/out/a") & 0o7722), (0o700, 0o700));
}

#[test]
fn an_unknown_key_does_not_stop_extraction_and_a_remote_file_is_reported() {
    let blob = "#cloud-config\nwrite_files:\n- {path: /a, permission: '0600', content: x}\n\
        - {path: /b, source: {uri: 'https://example.invalid/b'}}\n";
    let project = Project::new().file("blob", blob);
    assert_eq!(extract(&project).codes(), ["not-extracted"]);
    assert_eq!(names_in(&project, "below/out"), ["a"]);
}
