//! Runs the phases in order: from an input to a [`Plan`], and from a plan to bytes.

use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::{FileId, Input, Span, Spanned};
use crate::emit::pack::{self, Packed};
use crate::frontend::detect;
use crate::frontend::expand::{self, Surroundings};
use crate::kubernetes::catalog;
use crate::model::machine::Machine;
use crate::model::options::Options;
use crate::model::spec::{Spec, SystemName};
use crate::model::target::{Format, REVISION, Target};
use crate::syntax::schema::FromYaml;
use crate::syntax::yaml;
use crate::{check, frontend, plan};

/// A checked machine, and where it is going.
#[derive(Clone, Debug)]
pub(crate) struct Plan {
    pub machine: Machine,
    pub target: Target,
    pub image: catalog::ImageChoice,
}

/// Compiles a spec, or a Cluster API or kops file, to user-data. Any error gives `None`.
pub(crate) fn build(input: &Input, options: &Options, cx: &mut Context) -> Option<(Plan, Packed)> {
    let plan = plan(input, options, cx)?;
    let packed = pack::pack(&plan.machine, &plan.target, options.offload_url.as_deref(), cx)?;
    Some((plan, packed)).filter(|_| !cx.has_errors())
}

/// Runs every phase but the last, which emits the bytes. Every error except the size is found here.
pub(crate) fn plan(input: &Input, options: &Options, cx: &mut Context) -> Option<Plan> {
    plan_for(REVISION, input, options, cx)
}

/// The machine that revision 1 of the output had for `input`, unless that revision refuses it.
/// Fingerprints and old golden files are computed from it, so that an upgrade does not change them.
pub(crate) fn in_revision_1(input: &Input, options: &Options, cx: &Context) -> Option<Machine> {
    Some(plan_for(1, input, options, &mut cx.clone())?.machine)
}

fn plan_for(revision: u32, input: &Input, options: &Options, cx: &mut Context) -> Option<Plan> {
    cx.set_root(options.root.as_deref(), input.path.as_deref())?;
    let file = cx.add_text(&input.name, input.path.as_deref(), &input.bytes)?;
    let (kind, _) = detect::detect(&cx.sources[file].text);
    let mut layers = if kind.is_manifest() {
        expand::Layers::of(frontend::to_spec(file, kind, options, cx)?)
    } else {
        detect::expect_spec(file, cx)?;
        if options.select.is_some() || !options.secret.is_empty() {
            let message =
                format!("`--select` and `--secret` have no effect on the spec `{}`", input.name);
            let warning = Diagnostic::warning(Code::CONFLICTING_KEYS, Span::NONE, message);
            cx.report(warning.help("leave them out: they are for Cluster API and kops files"));
        }
        expand_spec(file, &input.name, options, cx)?
    };

    // Snippets depend on the target, which the spec's own files decide.
    let mut spec = read(&layers, options, cx)?;
    let selection = catalog::select(&spec, options, cx);
    let target = Target { revision, ..plan::target(&spec, selection.system, cx) };
    let setup = catalog::setup(&selection, &spec, &target, options, cx);
    if layers.expand_snippets(&setup.snippets, &spec, &target, cx) {
        spec = read(&layers, options, cx)?;
    }

    if spec.jinja.is_some_and(|jinja| *jinja) {
        layers.refuse_jinja_values(cx);
    }

    let applied = match options.offload_url {
        Some(_) => Target { format: target.format.offloaded(), ..target },
        None => target,
    };
    if !applied.format.runs_parts() {
        // This format cannot carry parts, so they become the spec's own keys where possible.
        // A script allows the same parts as Ignition does.
        let parts = plan::parts(&spec, &Target { format: Format::Ignition, ..applied }, cx);
        frontend::absorb_parts(&mut spec, parts, &applied, cx);
    }
    let plan::Planned { machine, before_waiting } =
        plan::machine(&spec, &applied, setup.script.as_ref(), options, cx);
    if revision == REVISION {
        plan::stock_image::check(&spec, &target, cx);
        check::spec(&spec, cx);
        check::machine(before_waiting.as_ref().unwrap_or(&machine), Some(&applied), cx);
    }
    Some(Plan { machine, target, image: setup.image }).filter(|_| !cx.has_errors())
}

/// Expands the spec in `file`. Its expressions can read `target` and `kubernetes`, which the spec
/// itself sets, so expansion is repeated until the values that were read match the result.
fn expand_spec(
    file: FileId,
    name: &str,
    options: &Options,
    cx: &mut Context,
) -> Option<expand::Layers> {
    const MOST_ROUNDS: usize = 5;
    let surroundings = |layers: &expand::Layers, cx: &mut Context| {
        let spec = read(layers, options, cx).unwrap_or_default();
        let system = catalog::select(&spec, options, cx).system;
        Surroundings::of(&spec, &plan::target(&spec, system, cx))
    };
    let start = cx.clone();
    let mut guess = surroundings(&expand::Layers::default(), &mut cx.trial());
    let mut misread = String::new();
    for _ in 0..MOST_ROUNDS {
        let root = yaml::document(cx, file)?;
        if root.is_null() {
            let error =
                Diagnostic::error(Code::EMPTY_SPEC, root.span, format!("`{name}` is empty"));
            return cx.fail(error.help("`ucc init` writes a spec to start from"));
        }
        let layers = expand::expand(root, &guess, options, cx)?;
        if !guess.were_read() {
            return Some(layers);
        }
        let found = surroundings(&layers, &mut cx.clone());
        let Some(value) = guess.misread(&found) else { return Some(layers) };
        (misread, guess, *cx) = (value, found, start.clone());
    }
    let message =
        format!("`{misread}` depends on itself: it changes each time that `{name}` reads it");
    let help = "set it from a variable, outside any expression or `when` that reads it";
    cx.fail(Diagnostic::error(Code::TEMPLATE_ERROR, Span::NONE, message).help(help))
}

/// `options` for a run over several inputs, in which a `--set` need suit only one of them.
pub(crate) fn for_several(options: Options, inputs: impl IntoIterator<Item = Input>) -> Options {
    if options.set.is_empty() && options.set_file.is_empty() && options.values.is_empty() {
        return options;
    }
    let declared = inputs.into_iter().flat_map(|input| {
        let mut trial = Context::default();
        plan(&input, &options, &mut trial);
        trial.variables
    });
    Options { declared_elsewhere: declared.collect(), ..options.clone() }
}

/// The spec that `layers` add up to, with `options` laid over it.
fn read(layers: &expand::Layers, options: &Options, cx: &mut Context) -> Option<Spec> {
    fn overlay<T>(key: &mut Option<Spanned<T>>, option: Option<T>) {
        *key = option.map(|value| Span::NONE.with(value)).or(key.take());
    }
    let mut spec = Spec::read(&layers.merge(cx), cx)?;
    overlay(&mut spec.format, options.format);
    spec.os = options.os.as_deref().map(|name| SystemName(name.into())).or(spec.os);
    overlay(&mut spec.provider, options.provider);
    overlay(&mut spec.compression, options.compression);
    spec.limit = options.limit.or(spec.limit);
    spec.minify = options.minify.then_some(true).or(spec.minify);

    let names_node = options.kubernetes.is_some() || options.endpoint.is_some();
    if names_node || !options.role.is_empty() || options.secrets.is_some() {
        let kubernetes = spec.kubernetes.get_or_insert_default();
        overlay(&mut kubernetes.version, options.kubernetes);
        overlay(&mut kubernetes.endpoint, options.endpoint.clone());
        if !options.role.is_empty() {
            kubernetes.roles = options.role.iter().map(|role| Span::NONE.with(*role)).collect();
        }
    }
    Some(spec)
}
