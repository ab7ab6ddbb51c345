//! Cluster API runs all commands as one script. Here each list becomes one step.

use super::Translation;
use crate::base::context::Context;
use crate::frontend::tree::{self, find_text, list, map, text};
use crate::model::spec::{Command, Role};
use crate::model::target::Format;
use crate::syntax::yaml::Node;

/// The script that Cluster API writes under Ignition.
const SCRIPT: &str = "/etc/kubeadm.sh";

impl Translation<'_> {
    /// Under cloud-config a failed command stops nothing, and under Ignition it stops everything.
    /// In both, `exit 1` keeps kubeadm from running, and the last status alone does not. So the
    /// step ends in `true`, which `allowFailure` could not replace.
    pub(super) fn commands(&self, key: &str, cx: &mut Context) -> Option<Node> {
        let span = self.config.get(key)?.span;
        let commands: Vec<Command> = tree::read(self.config, key, cx)?;
        let lines: Vec<_> = commands.iter().map(|it| it.0.trim_end_matches('\n')).collect();
        let body = Some(lines.join("\n")).filter(|body| !body.trim().is_empty())?;
        let script = match self.written_for {
            Format::Ignition if !body.contains("&&") && !body.contains('!') => format!("{body}\n"),
            Format::Ignition => format!("{body}\ntrue\n"),
            _ => format!("set +e\n{body}\ntrue\n"),
        };
        list(span, text(script, span))
    }

    /// Scripts such as kube-vip's look into Cluster API's script to learn the node's role.
    pub(super) fn script_stub(&self, role: Role) -> Option<Node> {
        let mention = find_text(self.config, &|text| text.contains(SCRIPT))?;
        let is_own = |file: &Node| tree::str_at(file, "path") == Some(SCRIPT);
        if !self.format.needs_ignition() || tree::items(self.config, "files").any(is_own) {
            return None;
        }
        let verb = if role == Role::Init { "init" } else { "join" };
        let content = format!("# /var/lib/ucc/run does the work of this script: kubeadm {verb}\n");
        let span = mention.span;
        Some(map(span, [("path", text(SCRIPT, span)), ("content", text(content, span))]))
    }
}
