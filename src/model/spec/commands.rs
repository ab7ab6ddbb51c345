//! Commands, and the steps that wrap them.

use serde_json::{Value as Json, json};

use super::{Duration, NodePath};
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, nearest};
use crate::base::source::Spanned;
use crate::model::machine::VariableValue;
use crate::model::store::Address;
use crate::syntax::schema::{FromYaml, Named, Text, forms, record};
use crate::syntax::shell;
use crate::syntax::yaml::{Node, Value};

/// Bash text, and whether it is a list of words that has been quoted into one command.
#[derive(Clone, Debug, Default)]
pub(crate) struct Command(pub Text, bool);

impl Command {
    /// The text that the node runs, in this revision of the output.
    pub fn bash(&self, revision: u32) -> Text {
        let Self(text, is_list) = self;
        match *is_list && revision > 1 {
            true => text.span.with(shell::without_keyword(text)),
            false => text.clone(),
        }
    }
}

impl FromYaml for Command {
    fn read(node: &Node, cx: &mut Context) -> Option<Self> {
        let text = match &node.value {
            Value::Map(_) => return cx.fail(read_as_map(node, cx)),
            Value::List(words) => {
                if let Some(error) = test_read_as_list(node, cx) {
                    return cx.fail(error);
                }
                let word = |word: &Node| match &word.value {
                    // In a command, `null` and `~` are words like any other.
                    Value::Scalar(text, _) => Some(text.clone()),
                    _ => String::read(word, cx),
                };
                let words: Vec<_> = words.iter().map(word).collect();
                shell::command(words.into_iter().collect::<Option<Vec<_>>>()?)
            }
            _ => String::read(node, cx)?,
        };
        if text.contains('\0') {
            let error = Diagnostic::error(Code::INVALID_VALUE, node.span, "a command holds a NUL");
            return cx.fail(error.help("let `printf '\\0'` write that byte"));
        }
        Some(Self(node.span.with(text), node.as_list().is_some()))
    }

    fn schema() -> Json {
        let word = forms::or_nothing(String::schema());
        json!({"type": ["string", "number", "boolean", "array"], "items": word})
    }
}

/// `- echo a: b` is a map to YAML, and cloud-init would run no command at all.
fn read_as_map(node: &Node, cx: &Context) -> Diagnostic {
    let typed = cx.sources.slice(node.span).lines().next().unwrap_or_default();
    Diagnostic::error(Code::COMMAND_NOT_TEXT, node.span, "YAML reads this command as a map")
        .help(format!("put it in quotes: '{}'", typed.replace('\'', "''")))
}

/// `- [ -f /x ]` is a list of one word to YAML.
fn test_read_as_list(node: &Node, cx: &Context) -> Option<Diagnostic> {
    let [word] = node.as_list()? else { return None };
    let typed = cx.sources.slice(node.span);
    let is_unquoted = cx.sources.slice(word.span) == word.as_str()?;
    (is_unquoted && word.as_str()?.contains(' ') && typed.starts_with('[')).then(|| {
        let message = "YAML reads this command as a list of one word";
        Diagnostic::error(Code::COMMAND_NOT_TEXT, node.span, message)
            .help(format!("separate the words with commas, or quote a shell test: '{typed}'"))
    })
}

record! {
    /// A step with its options. It has exactly one of `run`, `waitFor`, `parallel` and `reboot`.
    struct StepKeys {
        /// What the log and the status call it.
        "name" name: Option<Text>,
        /// Bash text, or one command as a list of words.
        "run" run: Option<Command>,
        /// Waits until a path exists, a unit is active or a port answers, or for a background step.
        "waitFor" wait_for: Option<WaitFor>,
        /// Steps that run side by side. It fails if one of them does.
        "parallel" parallel: Option<Members>,
        /// `true` reboots the node. The next step runs after the reboot.
        "reboot" reboot: Option<Spanned<bool>>,
        /// How many further attempts follow a failure, with a growing pause between them.
        "retries" retries: Option<u32>,
        /// How long one attempt may take, such as `2m`.
        "timeout" timeout: Option<Spanned<Duration>>,
        /// `true` lets the run go on if this step fails.
        "allowFailure" allow_failure: Option<bool>,
        /// `true` lets the run go on at once. kubeadm, a reboot and the end of the run wait for it.
        "background" background: Option<bool>,
        /// Variables for this step alone, each as text or as `{store: ADDRESS}`. They are never saved.
        "env" env: Named<VariableValue>,
    }

    /// A value that the node fetches.
    struct Stored {
        /// Its address, such as `aws-secretsmanager:prod/registry`.
        "store" store: Address,
    }

    /// What to wait for: exactly one of these.
    struct WaitFor {
        /// A path that must exist.
        "path" path: Option<NodePath>,
        /// A systemd unit that must be active.
        "unit" unit: Option<Text>,
        /// `host:port`, which must accept a connection.
        "tcp" tcp: Option<Text>,
        /// The name of an earlier step, which must have ended. If that has failed, the run fails.
        "step" step: Option<Text>,
    }

    /// How a step of a built-in snippet takes part in the one transaction for all packages.
    struct Transaction {
        /// `true` runs the step before that transaction.
        "before" before: Option<bool>,
        /// `true` lets no later step's packages be installed before this step.
        "barrier" barrier: Option<bool>,
        /// Bash that adds a repository, and `set`s the arguments to the packages that are missing.
        /// It is the start of the step's own text too.
        "prepare" prepare: Option<Text>,
    }
}

impl FromYaml for VariableValue {
    fn read(node: &Node, cx: &mut Context) -> Option<Self> {
        match node.as_map() {
            Some(_) => Stored::read(node, cx).map(|it| Self::Stored(it.store.text)),
            None => Text::read(node, cx).map(Self::Text),
        }
    }

    fn schema() -> Json {
        json!({"anyOf": [Text::schema(), Stored::schema()]})
    }
}

/// A command, or a map of [`StepKeys`].
#[derive(Clone, Debug, Default)]
pub(crate) struct Step(pub StepKeys, pub Transaction);

impl Step {
    /// The step that runs `command` and has no options.
    fn running(command: Command) -> Self {
        let keys = StepKeys { span: command.0.span, run: Some(command), ..StepKeys::default() };
        Self(keys, Transaction::default())
    }
}

impl FromYaml for Step {
    fn read(node: &Node, cx: &mut Context) -> Option<Self> {
        let is_step_key = |key: &str| {
            !key.contains(' ') && nearest(key, StepKeys::KEYS.iter().copied()).is_some()
        };
        if node.get("transaction").is_some() && cx.sources.is_built_in(node.span) {
            let mut node = node.clone();
            let transaction = Transaction::read(&node.remove("transaction")?, cx)?;
            return Some(Self(StepKeys::read(&node, cx)?, transaction));
        }
        if node.entries().iter().any(|entry| is_step_key(&entry.key)) {
            return Some(Self(StepKeys::read(node, cx)?, Transaction::default()));
        }
        Command::read(node, cx).map(Self::running)
    }

    fn schema() -> Json {
        json!({"anyOf": [Command::schema(), StepKeys::schema()]})
    }
}

/// The steps of `parallel`. The schema refers to the outer list, or it would never end.
#[derive(Clone, Debug, Default)]
pub(crate) struct Members(pub Vec<Step>);

impl FromYaml for Members {
    fn read(node: &Node, cx: &mut Context) -> Option<Self> {
        Vec::read(node, cx).map(Self)
    }

    fn schema() -> Json {
        json!({"allOf": [{"$ref": "#/properties/preKubeadmCommands"}]})
    }
}
