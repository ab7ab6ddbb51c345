//! Providers, from `data/providers.yaml`.

use super::{Format, System};
use crate::syntax::schema::{Named, choice, record};

choice! {
    /// What reaches the guest unharmed.
    enum Channel {
        Binary = "binary",
        Text = "text",
        /// Uncompressed MIME and nothing else, since the provider adds a part.
        Multipart = "multipart",
    }

    /// What a provider's limit counts.
    enum Measure {
        Bytes = "bytes",
        Base64 = "base64",
    }
}

record! {
    /// One way to hand user-data to a machine.
    struct Provider {
        "name" name: String,
        "aliases" aliases: Vec<String>,
        /// The limit as the provider states it.
        "limit" stated_limit: Option<u32>,
        "counts" counts: Option<Measure>,
        /// How much of the stated limit is left to others who share it.
        "reserve" reserve: Option<u32>,
        "channel" channel: Channel,
        /// False if the provider does not document the limit, or its documents disagree.
        "confirmed" confirmed: Option<bool>,
        /// The hosts of the metadata service, which no proxy can reach.
        "metadata" metadata: Vec<String>,
        /// The field or metadata key that takes the user-data, if that is not `user_data`.
        "key" key: Option<String>,
        /// Another key, from which an agent of the provider's own runs a script.
        "scriptKey" script_key: Option<String>,
        /// False where Ignition has no such platform.
        "ignition" has_ignition: Option<bool>,
        /// Something rewrites the archive, and keeps no header of a part but `Content-Type`.
        "dropsHeaders" drops_headers: Option<bool>,
        /// The distributions whose images have no cloud-init here.
        "withoutCloudInit" without_cloud_init: Vec<String>,
        /// The distributions whose images have a firewall here that rejects a cluster's ports.
        "withFirewall" with_firewall: Vec<String>,
        /// By distribution, the account that gets the provider's key, where it is not the system's
        /// own. `*` is each one that has cloud-init.
        "defaultUsers" default_users: Named<String>,
        /// Its agent sets the host name again with each DHCP lease.
        "resetsHostname" resets_hostname: Option<bool>,
        "instance" instance: Option<InstanceCommands>,
    }

    /// Bash commands that print facts about the instance. One that is missing cannot be supplied.
    struct InstanceCommands {
        /// Runs first, to define what the others share.
        "prepare" prepare: Option<String>,
        "prepareInRevision1" prepare_in_revision_1: Option<String>,
        "id" id: Option<String>,
        /// cloud-init's availability zone has the same value as `zone`.
        "cloudInitHasZone" cloud_init_has_zone: Option<bool>,
        "zone" zone: Option<String>,
        "region" region: Option<String>,
        "type" machine_type: Option<String>,
        /// What its cloud controller manager expects in a node's `spec.providerID`.
        "providerId" provider_id: Option<String>,
        /// Without it, the address of the default route is taken.
        "privateIp" private_ip: Option<String>,
        /// The default route has a public address, so it cannot stand in for the private one.
        "publicRoute" public_route: Option<bool>,
    }
}

super::data_file!(Provider, "../../../data/providers.yaml");

impl Provider {
    /// The provider of a spec that names none.
    pub fn standard() -> &'static Self {
        &Self::all()[0]
    }

    /// The account of a stock `os` here that gets the provider's key.
    pub fn login(&'static self, os: &'static System) -> &'static str {
        let is_for =
            |name: &str| name == os.distribution() || name == "*" && os.cloud_init.is_some();
        let own = self.default_users.0.iter().find(|(name, _)| is_for(name));
        own.map_or(&os.default_user, |(_, user)| user)
    }

    /// The format that a stock `os` reads here, and the key that it reads it from.
    pub fn agent(&self, os: &System) -> (Format, &str) {
        match &self.script_key {
            Some(key) if self.without_cloud_init.iter().any(|it| it == os.distribution()) => {
                (Format::Shell, key)
            }
            _ => (os.formats[0], self.key.as_deref().unwrap_or("user_data")),
        }
    }

    /// The most bytes of payload that fit.
    pub fn limit(&self) -> Option<usize> {
        let room = (self.stated_limit? - self.reserve.unwrap_or(0)) as usize;
        Some(if self.counts == Some(Measure::Base64) { room / 4 * 3 } else { room })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_on_base64_holds_three_bytes_in_four() {
        let limit = |name| Provider::named(name).unwrap().limit();
        assert_eq!(Provider::standard().limit(), Some(16_384));
        assert_eq!(limit("openstack"), Some(49_149));
        assert_eq!(limit("aws-launch-configuration"), Some(16_383));
        assert_eq!(limit("Tencent"), Some(12_288));
        assert_eq!(limit("nocloud"), None);
    }
}
