//! `target` and `kubernetes`, as expressions see them.
//!
//! The spec that reads them also determines them. So it is expanded with a guess, and again if a
//! value that it read turns out to be wrong.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use minijinja::Value as Datum;
use minijinja::value::{Enumerator, Object};

use crate::model::spec::{Role, Spec};
use crate::model::target::{Target, Version};
use crate::syntax::schema::Text;

/// The two maps, with a record of what has been read from them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Surroundings(Vec<(&'static str, Arc<Facts>)>);

#[derive(Debug)]
struct Facts {
    values: Vec<(&'static str, String)>,
    read: Mutex<BTreeSet<usize>>,
}

impl Object for Facts {
    fn get_value(self: &Arc<Self>, key: &Datum) -> Option<Datum> {
        let index = self.values.iter().position(|(name, _)| Some(*name) == key.as_str())?;
        self.read.lock().ok()?.insert(index);
        Some(self.values[index].1.as_str().into())
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Values(self.values.iter().map(|(name, _)| Datum::from(*name)).collect())
    }
}

impl Surroundings {
    pub fn of(spec: &Spec, target: &Target) -> Self {
        let os = target.os;
        let target = vec![
            ("os", os.name.clone()),
            ("family", os.family.to_string()),
            ("distribution", os.distribution().to_owned()),
            ("codename", os.codename.clone().unwrap_or_default()),
            ("format", target.format.to_string()),
            ("provider", target.provider.name.clone()),
        ];
        let facts = |values| Arc::new(Facts { values, read: Mutex::default() });
        Self(vec![("target", facts(target)), ("kubernetes", facts(kubernetes(spec)))])
    }

    pub(super) fn globals(&self) -> impl Iterator<Item = (&'static str, Datum)> {
        self.0.iter().map(|(name, facts)| (*name, Datum::from_dyn_object(Arc::clone(facts))))
    }

    /// The full name of every value, such as `target.os`.
    pub fn names(&self) -> impl Iterator<Item = String> {
        self.0.iter().flat_map(|(map, facts)| {
            facts.values.iter().map(move |(name, _)| format!("{map}.{name}"))
        })
    }

    pub fn were_read(&self) -> bool {
        self.0.iter().any(|(_, facts)| facts.read.lock().is_ok_and(|read| !read.is_empty()))
    }

    /// The name of a value that was read here, and that differs in `other`.
    pub fn misread(&self, other: &Self) -> Option<String> {
        self.0.iter().zip(&other.0).find_map(|((name, own), (_, other))| {
            let read = own.read.lock().ok()?;
            let index = read.iter().find(|index| own.values[**index] != other.values[**index])?;
            Some(format!("{name}.{}", own.values[*index].0))
        })
    }
}

/// The values of `kubernetes`. One that the spec does not give is empty, and `series` is then 0.
fn kubernetes(spec: &Spec) -> Vec<(&'static str, String)> {
    let block = spec.kubernetes.clone().unwrap_or_default();
    let version = block.version.map(|version| version.value);
    let role = block.roles.iter().map(|role| role.value).find(|role| *role != Role::Worker);
    let role = spec.kubernetes.as_ref().map(|_| role.unwrap_or_default().to_string());
    let text = |text: Option<Text>| text.map(|text| text.value);
    let in_cluster = |path| Some(spec.cluster_configuration.as_ref()?.text_at(path)?.to_owned());
    let values = [
        ("version", version.map(|it| it.to_string())),
        ("minor", version.map(|it| Version { patch: None, ..it }.to_string())),
        ("series", Some(version.map_or(0, |it| it.minor).to_string())),
        ("role", role),
        ("endpoint", text(block.endpoint)),
        ("repository", text(block.repository)),
        ("imageRepository", in_cluster("imageRepository")),
        ("clusterName", text(block.cluster_name).or(in_cluster("clusterName"))),
        ("podSubnet", text(block.pod_subnet).or(in_cluster("networking.podSubnet"))),
        ("serviceSubnet", text(block.service_subnet).or(in_cluster("networking.serviceSubnet"))),
        ("dnsDomain", text(block.dns_domain).or(in_cluster("networking.dnsDomain"))),
    ];
    values.into_iter().map(|(name, value)| (name, value.unwrap_or_default())).collect()
}
