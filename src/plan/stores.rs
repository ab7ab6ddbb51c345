//! The program with which a node reads secret stores, and whether it can sign in to them.

use std::collections::BTreeSet;

use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, quoted_list};
use crate::model::machine::{File, Machine, Source, Step, VariableValue};
use crate::model::setup;
use crate::model::spec::Spec;
use crate::model::store::{Address, PROGRAM_PATH, Program};
use crate::model::target::Target;
use crate::syntax::{jinja, shell};

/// Adds the program, with only the functions that `steps` and the machine's scripts call.
pub(super) fn add_program(machine: &mut Machine, steps: &[Step], cx: &mut Context) {
    let mut program = Program::default();
    for address in variables(steps) {
        program.read_from(&address);
        program.add("variable");
    }
    let scripts = machine.files.iter().filter_map(File::text).filter(|it| shell::is_script(it));
    let texts = steps.iter().flat_map(Step::and_members).filter_map(|it| Some(it.text()?.as_str()));
    let handlers = machine.reporting.on_failure.iter().map(|text| text.as_str());
    for text in texts.chain(handlers).chain(scripts).filter(|text| text.contains(PROGRAM_PATH)) {
        add_calls(text, &mut program);
    }
    if program.is_empty() {
        return;
    }
    // An imported spec has the program as a file of its own, which then stays.
    if let Some(own) = machine.files.iter().find(|file| *file.path == PROGRAM_PATH) {
        if let Some(function) =
            program.functions().find(|it| !own.text().is_some_and(|text| text.contains(it)))
        {
            let message = format!(
                "this file takes the place of the program that fetches secrets, and lacks `{function}`"
            );
            let error = Diagnostic::error(Code::PATH_CONFLICT, own.path.span, message);
            cx.report(error.help("remove this entry, or give it another path"));
        }
        return;
    }
    // A step inherits the proxy's variables, but the timer that stores a token does not.
    let settings = if program.writes() { setup::proxy_exports(steps) } else { String::new() };
    let text = program.text(&settings);
    let literal = machine.jinja && jinja::has_tag(&text);
    machine.files.push(File { literal, ..File::new(PROGRAM_PATH, text).with_mode(0o700) });
}

fn add_calls(bash: &str, program: &mut Program) {
    for command in shell::scan(bash).commands {
        let words = command.words.iter().map(|word| word.value.as_str());
        let call = Vec::from_iter(words.skip_while(|word| *word != PROGRAM_PATH).skip(1));
        let [verb, address, ref rest @ ..] = call[..] else { continue };
        let Some(address) = Address::parse(address.into()) else { continue };
        program.read_from(&address);
        if verb == "put" {
            program.write_to(&address);
        }
        if rest.first() == Some(&"set_token") {
            program.add("token");
        }
    }
}

/// The addresses in the steps' `env`.
fn variables(steps: &[Step]) -> impl Iterator<Item = Address> {
    steps.iter().flat_map(Step::and_members).flat_map(|step| &step.env).filter_map(|it| {
        match &it.1 {
            VariableValue::Stored(address) => Address::parse(address.clone()),
            VariableValue::Text(_) => None,
        }
    })
}

/// Warns of each store to which the provider's machines cannot sign in.
pub(super) fn check_cloud(
    spec: &Spec,
    machine: &Machine,
    steps: &[Step],
    target: &Target,
    cx: &mut Context,
) {
    let of_files = machine.declared.downloads.iter().filter_map(|it| match &it.source {
        Source::Store(address) => Some(address.clone()),
        Source::Url { .. } => None,
    });
    let of_cluster = spec.kubernetes.iter().filter_map(|it| it.store.clone());
    let mut seen = BTreeSet::new();
    for address in of_files.chain(variables(steps)).chain(of_cluster) {
        let (store, provider) = (address.store, &target.provider.name);
        if !store.providers.is_empty()
            && !store.providers.contains(provider)
            && seen.insert(&store.name)
        {
            let message = format!(
                "a machine of the provider `{provider}` has no identity for `{}`",
                store.name
            );
            let help = format!(
                "set `provider` to one of {}, or use a `command:` that signs in",
                quoted_list(&store.providers)
            );
            cx.report(
                Diagnostic::warning(Code::STORE_OF_OTHER_CLOUD, address.span(), message).help(help),
            );
        }
    }
}
