//! cloud-init's merge rules, compared with real cloud-init.

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use serde_json::{Value, json};

use super::{assert_same_as, column, inspect};
use crate::common::inputs::mime;
use crate::common::seeded;
use crate::support::cloud_init::CloudInit;

const EARLIER: &str = "{l: [a, b], m: {x: 1, l: [a]}, s: one, n: 1, only: 1}";
const LATER: &str = "l: [c]\nm: {y: 2, l: [c]}\ns: two\nn: 2\n";
const RULES: [&str; 11] = [
    "",
    "dict(replace)+list()+str()",
    "list(append)+dict(no_replace,recurse_list)+str()",
    "list(prepend)+dict(recurse_list)",
    "list(append)+dict(recurse_list,recurse_str)+str()",
    "list(append)+dict(recurse_array,recurse_str)+str(append)",
    "list(append)+dict(replace,recurse_list)+str()",
    "list(append)+dict()+str()",
    "list(append)",
    "LIST(Append) + dict(recurse-list)",
    "list append",
];

fn part(headers: &str, body: &str) -> String {
    format!("Content-Type: text/cloud-config\n{headers}\n{body}")
}

#[test]
#[ignore = "needs cloud-init"]
fn every_rule_merges_as_in_every_release() {
    let releases = CloudInit::all();
    for (cloud_init, rule) in releases.iter().flat_map(|it| RULES.map(|rule| (it, rule))) {
        let in_body = format!("merge_how: '{rule}'\n{LATER}");
        let later_parts = [
            part(&format!("Merge-Type: {rule}\n"), LATER),
            part(&format!("X-Merge-Type: {rule}\n"), LATER),
            part(&format!("merge-type: {rule}\n"), LATER),
            part("", &in_body.replace("merge_how", "merge_type")),
            part("Merge-Type: dict(replace)+list(prepend)+str(append)\n", &in_body),
        ];
        for later in later_parts {
            assert_same_as(cloud_init, mime([part("", EARLIER), later]));
        }
        let entries = json!([EARLIER, {"content": LATER, "Merge-Type": rule}]);
        assert_same_as(cloud_init, format!("#cloud-config-archive\n{entries}"));
    }
}

#[test]
#[ignore = "needs cloud-init"]
fn rules_as_lists_and_json_patches_apply() {
    let cloud_init = CloudInit::newest();
    for rule in [
        "[{name: list, settings: [append]}, {name: dict, settings: [no_replace, recurse_list]}]",
        "[[list, prepend], [dict, recurse_list]]",
        "[{name: dict}]",
    ] {
        let later = part("", &format!("merge_how: {rule}\n{LATER}"));
        assert_same_as(&cloud_init, mime([part("", EARLIER), later]));
    }
    for patch in [
        json!([{"op": "add", "path": "/l/-", "value": "z"}, {"op": "remove", "path": "/m/x"}]),
        json!([{"op": "move", "from": "/l/0", "path": "/a~1b"}, {"op": "copy", "from": "/m", "path": "/l/0"}]),
        json!([{"op": "test", "path": "/n", "value": 1}, {"op": "replace", "path": "/s", "value": [1]}]),
        json!([{"op": "remove", "path": "/s"}, {"op": "test", "path": "/n", "value": 2}]),
        json!([{"op": "replace", "path": "/absent", "value": 1}]),
    ] {
        let later = format!("\n#cloud-config-jsonp\n{patch}");
        assert_same_as(&cloud_init, mime([part("", EARLIER), later]));
    }
}

#[test]
fn an_overwritten_value_is_shown_with_both_places() {
    let blob = mime([part("", "runcmd: [first]\nsame: 1"), part("", "runcmd: [second]\nsame: 1")]);
    let report = inspect(&blob, &["--json"]).json();
    let losses = &report["losses"];
    assert_eq!([column(losses, "at"), column(losses, "winner")], [["blob:7:1"], ["blob:12:1"]]);
    let text = inspect(&blob, &[]).text();
    assert!(text.contains("`runcmd` of part `part-002` replaces the earlier value"), "{text}");
    assert!(!text.contains("first"), "{text}");
}

fn config() -> impl Strategy<Value = Value> {
    let map = |values: BoxedStrategy<Value>| {
        proptest::collection::btree_map("[abc]", values, 1..4).prop_map(Value::from_iter)
    };
    let scalar = select(vec![json!(null), json!(true), json!(1), json!("x"), json!("yz")]);
    map(scalar
        .prop_recursive(2, 8, 3, move |inner| {
            prop_oneof![
                proptest::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
                map(inner)
            ]
        })
        .boxed())
}

fn rule() -> impl Strategy<Value = String> {
    let merger = |name: &'static str, options: &'static str| {
        let options: Vec<_> = options.split(' ').collect();
        let chosen = subsequence(options.clone(), 0..=options.len().min(3));
        proptest::option::weighted(
            0.9,
            chosen.prop_map(move |it| format!("{name}({})", it.join(","))),
        )
    };
    let mergers = [
        merger("dict", "replace no_replace recurse_list recurse_array recurse_str allow_delete"),
        merger("list", "append prepend replace no_replace recurse_list recurse_dict recurse_str"),
        merger("str", "append"),
    ];
    mergers.prop_map(|terms| terms.into_iter().flatten().collect::<Vec<_>>().join("+"))
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    #[ignore = "needs cloud-init"]
    fn generated_archives_merge_as_in_cloud_init(
        parts in proptest::collection::vec((rule(), config()), 2..6),
    ) {
        let cloud_init = CloudInit::newest();
        let part = |(rule, config): &(String, Value)| part(&format!("Merge-Type: {rule}\n"), &config.to_string());
        assert_same_as(&cloud_init, mime(parts.iter().map(part)));
    }
}
