//! A packet filter between the guest and QEMU's user-mode network.
//!
//! QEMU's own `restrict` would leave the guest without the default route that kubeadm needs, and
//! cannot block a single address.

use std::io::{self, Read, Write};
use std::net::Ipv4Addr;
use std::os::unix::net::UnixListener;
use std::path::Path;
use std::thread;

use etherparse::{LinkSlice, NetSlice, PacketBuilder, SlicedPacket, TcpSlice, TransportSlice};

use super::metadata;

/// Frames come from the guest through the first, go on through the second, and back through the third.
const SOCKETS: [&str; 3] = ["from-guest", "to-network", "to-guest"];
const DHCP_PORT: u16 = 67;
/// No frame from QEMU is longer than this.
const LONGEST_FRAME: usize = 70_000;

#[derive(Debug, PartialEq)]
enum Verdict {
    Pass,
    Drop,
    Answer(Vec<u8>),
}

/// Starts the filter, and returns QEMU's arguments for it. If the filter ends, no frame passes.
pub(super) fn start(work: &Path, is_open: bool) -> io::Result<Vec<String>> {
    let [from_guest, to_network, to_guest] =
        SOCKETS.map(|name| UnixListener::bind(work.join(name)));
    let listeners = [from_guest?, to_network?, to_guest?];
    thread::Builder::new().spawn(move || filter(listeners, is_open))?;
    let sockets = SOCKETS.map(|name| format!("-chardev socket,id={name},path={name} ")).concat();
    let words = sockets
        + "-netdev user,id=net,ipv6=off -device virtio-net-pci,netdev=net,romfile= \
           -object filter-redirector,id=out,netdev=net,queue=rx,outdev=from-guest,indev=to-network \
           -object filter-redirector,id=in,netdev=net,queue=tx,indev=to-guest";
    Ok(words.split(' ').map(String::from).collect())
}

fn filter(listeners: [UnixListener; 3], is_open: bool) -> io::Result<()> {
    let [from_guest, to_network, to_guest] =
        listeners.map(|it| it.accept().map(|(stream, _)| stream));
    let (mut from_guest, mut to_network, mut to_guest) =
        (io::BufReader::new(from_guest?), to_network?, to_guest?);
    let with_length = |frame: &[u8]| [&(frame.len() as u32).to_be_bytes(), frame].concat();
    loop {
        let mut length = [0; 4];
        from_guest.read_exact(&mut length)?;
        let mut frame = vec![0; (u32::from_be_bytes(length) as usize).min(LONGEST_FRAME)];
        from_guest.read_exact(&mut frame)?;
        match judge(&frame, is_open) {
            Verdict::Pass => to_network.write_all(&with_length(&frame))?,
            Verdict::Answer(answer) => to_guest.write_all(&with_length(&answer))?,
            Verdict::Drop => {}
        }
    }
}

fn judge(frame: &[u8], is_open: bool) -> Verdict {
    let Ok(packet) = SlicedPacket::from_ethernet(frame) else { return Verdict::Drop };
    let (Some(LinkSlice::Ethernet2(link)), Some(NetSlice::Ipv4(ip))) = (&packet.link, &packet.net)
    else {
        return if matches!(packet.net, Some(NetSlice::Arp(_))) {
            Verdict::Pass
        } else {
            Verdict::Drop
        };
    };
    let (source, destination) = (ip.header().source(), ip.header().destination());
    let address = Ipv4Addr::from(destination);
    let is_metadata = metadata::is_address(address);
    match &packet.transport {
        _ if is_open && !is_metadata => Verdict::Pass,
        // QEMU answers this itself.
        Some(TransportSlice::Udp(udp))
            if udp.destination_port() == DHCP_PORT && address.is_broadcast() =>
        {
            Verdict::Pass
        }
        Some(TransportSlice::Tcp(tcp)) if !tcp.rst() => {
            let head = PacketBuilder::ethernet2(link.destination(), link.source()).ipv4(
                destination,
                source,
                64,
            );
            answer(head, tcp, is_metadata && tcp.destination_port() == 80)
        }
        _ => Verdict::Drop,
    }
}

/// Answers as the metadata service if `serves` is set, and otherwise resets the connection. This needs
/// no state: the service's sequence numbers start at 0, and its whole response is one segment.
fn answer(
    head: etherparse::PacketBuilderStep<etherparse::IpHeaders>,
    tcp: &TcpSlice,
    serves: bool,
) -> Verdict {
    let received = tcp.payload().len() as u32 + u32::from(tcp.syn() || tcp.fin());
    if received == 0 {
        return Verdict::Drop;
    }
    let sequence = if tcp.syn() { 0 } else { tcp.acknowledgment_number() };
    let segment = head.tcp(tcp.destination_port(), tcp.source_port(), sequence, u16::MAX);
    let segment = segment.ack(tcp.sequence_number().wrapping_add(received));
    let (segment, body) = if !serves {
        (segment.rst(), String::new())
    } else if tcp.syn() {
        (segment.syn(), String::new())
    } else if sequence == 1 && !tcp.payload().is_empty() {
        (segment.psh().fin(), metadata::response(&String::from_utf8_lossy(tcp.payload())))
    } else {
        (segment, String::new())
    };
    let mut frame = Vec::new();
    segment.write(&mut frame, body.as_bytes()).map_or(Verdict::Drop, |()| Verdict::Answer(frame))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn to(address: [u8; 4]) -> etherparse::PacketBuilderStep<etherparse::IpHeaders> {
        PacketBuilder::ethernet2([2; 6], [4; 6]).ipv4([10, 0, 2, 15], address, 64)
    }

    fn syn(address: [u8; 4], port: u16) -> Vec<u8> {
        let mut frame = Vec::new();
        to(address).tcp(4000, port, 7, 100).syn().write(&mut frame, &[]).unwrap();
        frame
    }

    fn udp(address: [u8; 4], port: u16) -> Vec<u8> {
        let mut frame = Vec::new();
        to(address).udp(68, port).write(&mut frame, &[]).unwrap();
        frame
    }

    /// Whether the answer is a reset, and its text.
    fn answered(verdict: Verdict) -> (bool, String) {
        let Verdict::Answer(frame) = verdict else { panic!("{verdict:?}") };
        let Some(TransportSlice::Tcp(tcp)) = SlicedPacket::from_ethernet(&frame).unwrap().transport
        else {
            panic!()
        };
        (tcp.rst(), String::from_utf8(tcp.payload().into()).unwrap())
    }

    #[test]
    fn a_closed_guest_gets_its_address_and_nothing_else() {
        assert_eq!(judge(&udp([255; 4], 67), false), Verdict::Pass);
        for frame in
            [udp([192, 0, 2, 1], 67), udp([10, 0, 2, 3], 53), udp([255; 4], 53), vec![1; 9]]
        {
            assert_eq!(judge(&frame, false), Verdict::Drop);
        }
        assert!(answered(judge(&syn([10, 0, 2, 2], 80), false)).0);
    }

    #[test]
    fn an_open_guest_reaches_everything_but_a_metadata_service() {
        assert_eq!(judge(&syn([192, 0, 2, 1], 80), true), Verdict::Pass);
        for address in
            [[169, 254, 169, 254], [169, 254, 170, 2], [100, 100, 100, 200], [168, 63, 129, 16]]
        {
            assert!(!answered(judge(&syn(address, 80), true)).0);
            assert!(answered(judge(&syn(address, 443), true)).0);
            assert_eq!(judge(&udp(address, 53), true), Verdict::Drop);
        }
    }

    #[test]
    fn a_request_for_an_instance_value_is_answered() {
        let (mut frame, request) =
            (Vec::new(), b"GET /latest/meta-data/instance-id HTTP/1.1\r\n\r\n");
        to([169, 254, 169, 254]).tcp(4000, 80, 8, 100).ack(1).write(&mut frame, request).unwrap();
        assert!(answered(judge(&frame, false)).1.ends_with(metadata::INSTANCE_ID));
    }
}
