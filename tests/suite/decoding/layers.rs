//! Wrappings, saved forms, damage and limits.

use serde_json::json;

use super::{column, inspect, report};
use crate::common::inputs::{base64, crlf, gzip, mime, utf16, wrapped};

const CONFIG: &str = "#cloud-config\nwrite_files:\n- path: /etc/é\n  content: |\n    a\n    b\n";

#[test]
fn every_wrapping_is_decoded_and_listed() {
    let packed = base64(gzip(CONFIG));
    let cases = [
        (base64(CONFIG), vec!["base64"]),
        (base64(&packed), vec!["base64", "base64", "gzip"]),
        (format!("data:;base64,{packed}"), vec!["data URL", "gzip"]),
        (format!("i-0abc\nUSERDATA\t{packed}\n"), vec!["AWS CLI text", "base64", "gzip"]),
        (
            format!("{:#}\n", json!({"InstanceId": "i-0abc", "UserData": {"Value": packed}})),
            vec!["JSON", "base64", "gzip"],
        ),
    ];
    for (blob, mut kinds) in cases {
        let found = report(&blob);
        kinds.push("text/cloud-config");
        assert_eq!(column(&found["layers"], "kind"), kinds);
        assert_eq!(found["layers"][0]["size"], blob.len());
        assert_eq!(found["layers"][kinds.len() - 1]["size"], CONFIG.len());
        assert_eq!(found["machine"]["files"][0]["content"], "a\nb\n");
    }
}

#[test]
fn every_saved_form_gives_the_same_machine() {
    let ignition = json!({"ignition": {"version": "3.3.0"},
        "storage": {"files": [{"path": "/etc/é", "contents": {"source": "data:,a%0Ab%0A"}}]}});
    let packed = base64(gzip(CONFIG));
    let texts = [
        CONFIG.to_owned(),
        mime([format!("Content-Transfer-Encoding: base64\n\n{}", wrapped(&base64(CONFIG), 20))]),
        format!("{ignition:#}").replace("  ", "\t"),
        wrapped(&packed, 20),
        packed.trim_end_matches('=').to_owned(),
        format!("{:#}", json!({"UserData": {"Value": packed}})),
    ];
    let expected = report(CONFIG)["machine"].clone();
    assert_eq!(expected["files"][0]["path"], "/etc/é");
    for text in texts {
        let forms = [
            format!("{text}\n").into(),
            crlf(&text).into(),
            text.replace('\n', "\r").into(),
            format!("\u{feff}{text}").into(),
            utf16(&crlf(&text), u16::to_le_bytes),
        ];
        for form in forms {
            assert_eq!(report(&form)["machine"], expected, "{}", String::from_utf8_lossy(&form));
        }
    }
}

#[test]
fn what_is_not_user_data_is_refused_with_its_cause() {
    let packed = gzip(CONFIG);
    let cases: [(Vec<u8>, &str, &str); 9] = [
        (format!("```yaml\n{CONFIG}```\n").into(), "not-user-data", "Markdown"),
        (r#"{"UserData": {},}"#.into(), "not-user-data", "trailing comma"),
        ("".into(), "not-user-data", "empty"),
        (r#"{"InstanceId": "i-0abc", "UserData": {}}"#.into(), "not-user-data", "empty"),
        (base64("runcmd: [ls]\n").into(), "not-user-data", "#cloud-config"),
        (packed[..packed.len() - 9].into(), "damaged-user-data", "cut short"),
        (base64(&packed)[..41].into(), "damaged-user-data", "cut short"),
        (mime(["Content-Type: application/gzip\n\nx"]).into(), "damaged-user-data", "gzip part"),
        (b"#cloud-config\na: caf\xe9\n".into(), "bad-text-encoding", "Windows-1252"),
    ];
    for (blob, code, cause) in cases {
        let message = inspect(blob, &[]).refused(code);
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn each_limit_is_named() {
    let megabyte = gzip(vec![b'#'; 1 << 20]);
    let file = format!("- {{path: /a, encoding: gz+b64, content: {}}}\n", base64(&megabyte));
    let nest = |inner: String, level: usize| {
        mime([inner])
            .replace("=B\n", &format!("=L{level}\n"))
            .replace("--B", &format!("--L{level}"))
    };
    let doubling = vec![json!({"op": "copy", "from": "/a", "path": "/a/-"}); 40];
    let cases: [(Vec<u8>, &str); 7] = [
        (megabyte.repeat(17), "decompressed size"),
        (format!("#cloud-config\nwrite_files:\n{}", file.repeat(17)).into(), "decompressed size"),
        ((0..17).fold(CONFIG.into(), |inner, _| gzip(inner)), "16 layers"),
        ((0..17).fold(String::new(), nest).into(), "16 layers"),
        (mime(vec!["\n#!/bin/sh"; 1001]).into(), "1,000 parts"),
        (format!("#cloud-config-archive\n{}", "- a\n".repeat(1001)).into(), "1,000 parts"),
        (
            mime([
                "\n#cloud-config\na: []".into(),
                format!("\n#cloud-config-jsonp\n{}", json!(doubling)),
            ])
            .into(),
            "500,000 values",
        ),
    ];
    for (blob, limit) in cases {
        let message = inspect(blob, &[]).refused("limit-exceeded");
        assert!(message.contains(limit), "{message}");
    }
}
