//! Stand-in answers for the instance values of every provider.

use std::net::Ipv4Addr;

use crate::model::target::Provider;

pub(super) const INSTANCE_ID: &str = "i-0123456789abcdef0";
const ZONE: &str = "zone-a";
/// What QEMU's user-mode network gives its first guest.
const ADDRESS: &str = "10.0.2.15";

/// Whether the host's own metadata service may be at `address`.
pub(super) fn is_address(address: Ipv4Addr) -> bool {
    let mut known = Provider::all().iter().flat_map(|provider| &provider.metadata);
    address.is_link_local() || known.any(|host| host.parse() == Ok(address))
}

/// The HTTP response to `request`. It goes by the path's last segment, in which providers
/// hardly differ.
pub(super) fn response(request: &str) -> String {
    let path = request.split([' ', '?']).nth(1).unwrap_or_default();
    let body = match path.trim_end_matches('/').rsplit('/').next().unwrap_or_default() {
        "token" => "stand-in".to_owned(),
        "id" | "instance-id" | "vmId" => INSTANCE_ID.to_owned(),
        "zone" | "zone-id" | "region" | "availability-zone" | "availabilityDomain" => {
            ZONE.to_owned()
        }
        "region-id" | "location" | "canonicalRegionName" => "region".to_owned(),
        "instance-type" | "machine-type" | "vmSize" | "shape" => "small".to_owned(),
        "project-id" => "project".to_owned(),
        "resourceId" => "/subscriptions/0/resourceGroups/group/virtualMachines/node".to_owned(),
        "address" | "ip" | "local-ipv4" | "private-ipv4" => ADDRESS.to_owned(),
        "name" | "hostname" | "local-hostname" => "node".to_owned(),
        "private-networks" => format!("- ip: {ADDRESS}\n"),
        "meta_data.json" => {
            format!(r#"{{"uuid": "{INSTANCE_ID}", "availability_zone": "{ZONE}"}}"#)
        }
        _ => return "HTTP/1.0 404 Not Found\r\nContent-Length: 0\r\n\r\n".to_owned(),
    };
    format!("HTTP/1.0 200 OK\r\nContent-Length: {}\r\n\r\n{body}", body.len())
}
