//! Files and directories with `after: packages`, whose owner or folder a package makes.

use std::collections::BTreeSet;

use crate::base::source::Span;
use crate::model::machine::{Download, Machine, Purpose, Stage, Step};
use crate::model::setup;
use crate::model::spec::Spec;

/// Removes those entries from `machine` and `downloads`. Returns their paths, and the steps that
/// create them.
pub(super) fn delay(
    spec: &Spec,
    machine: &mut Machine,
    downloads: &mut Vec<Download>,
) -> (Vec<String>, Vec<Step>) {
    let files = spec.files.iter().filter(|it| it.after.is_some()).map(|it| &it.path);
    let directories = spec.directories.iter().filter(|it| it.after.is_some()).map(|it| &it.path);
    let late: BTreeSet<&str> = files.chain(directories).map(|path| path.0.as_str()).collect();
    let (mut paths, mut lines) = super::late::take_out(machine, |path| late.contains(path));
    let mut steps = Vec::new();
    if !lines.is_empty() {
        // One of them may be a unit or a drop-in.
        let has_unit = paths.iter().any(|path| path.contains("/systemd/"));
        lines.extend(has_unit.then(|| "systemctl daemon-reload".to_owned()));
        steps.push(Step::generated(Purpose::LateFiles, Span::NONE, lines.join("\n")));
    }
    let is_late = |it: &mut Download| {
        late.contains(it.file.path.as_str())
            && super::downloads::stage(it, Stage::LateFiles) == Stage::LateFiles
    };
    for it in downloads.extract_if(.., is_late) {
        steps.push(setup::fetch_step(&it));
        paths.push(it.file.path.value);
    }
    (paths, steps)
}
