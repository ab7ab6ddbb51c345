//! The user's disk image, and the overlay that takes the guest's writes in its place.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use super::cannot_boot;
use crate::base::context::Context;
use crate::base::source::Span;
use crate::model::target::System;

const QCOW2: &[u8] = b"QFI\xfb";
const SECTOR: usize = 512;
/// Cloud images grow into their disk, and are too small without that.
const SMALLEST_DISK: u64 = 20 << 30;
/// The most that the overlay can map, since its L1 table has one cluster.
const LARGEST_DISK: u64 = 4 << 40;

/// Unsupported formats: the magic bytes, a description, and the command that converts it.
const OTHER_FORMATS: &[(&[u8], &str, &str)] = &[
    (b"\xfd7zXZ", "compressed", "xz -dk"),
    (b"\x1f\x8b", "compressed", "gzip -dk"),
    (b"BZh", "compressed", "bzip2 -dk"),
    (b"\x28\xb5\x2f\xfd", "compressed", "zstd -d"),
    (b"PK\x03\x04", "compressed", "unzip"),
    (b"KDMV", "a VMDK image", "qemu-img convert -O qcow2"),
    (b"vhdxfile", "a VHDX image", "qemu-img convert -O qcow2"),
    (b"conectix", "a VHD image", "qemu-img convert -O qcow2"),
];

pub(super) struct Image {
    path: PathBuf,
    is_qcow2: bool,
    size: u64,
    /// Its first sector holds no code for a BIOS to run.
    pub needs_uefi: bool,
}

impl Image {
    pub fn open(path: Option<&Path>, os: &System, cx: &mut Context) -> Option<Self> {
        let download = format!("download the cloud image of `{}` from {}", os.name, os.download);
        let Some(path) = path else {
            return cx.fail(cannot_boot(
                "there is no image to boot",
                format!("{download}, and pass it with `--image`"),
            ));
        };
        let opened = File::open(path).and_then(|file| {
            let mut start = Vec::new();
            (&file).take(SECTOR as u64).read_to_end(&mut start)?;
            Ok((path.canonicalize()?, file.metadata()?.len(), file, start))
        });
        let (real, length, file, start) = cx.or_report(opened, path, Span::NONE)?;
        let name = path.display();
        if let Some((_, what, command)) = OTHER_FORMATS.iter().find(|it| start.starts_with(it.0)) {
            let help = format!("make a qcow2 or raw image of it with `{command}`");
            return cx.fail(cannot_boot(format!("`{name}` is {what}"), help));
        }
        let is_qcow2 = start.len() == SECTOR && start.starts_with(QCOW2);
        let size = if is_qcow2 { number(&start[24..32]) } else { length };
        if !(is_qcow2 || start.len() == SECTOR && start.ends_with(b"\x55\xaa"))
            || size > LARGEST_DISK
        {
            return cx
                .fail(cannot_boot(format!("`{name}` is not a qcow2 or raw disk image"), download));
        }
        let first_sector = if is_qcow2 { first_sector(&file, &start) } else { Some(start) };
        let needs_uefi = first_sector.is_some_and(|it| it[..440].iter().all(|byte| *byte == 0));
        Some(Self { path: real, is_qcow2, size, needs_uefi })
    }

    /// An empty qcow2 image with this one as its backing file, which QEMU opens read-only.
    pub fn overlay(&self) -> Vec<u8> {
        const CLUSTER: u64 = 1 << 16;
        const NAME_AT: u64 = 512;
        let (name, size) = (self.path.as_os_str().as_bytes(), self.size.max(SMALLEST_DISK));
        let format: &[u8] = if self.is_qcow2 { b"qcow2" } else { b"raw" };
        // Four clusters: the header, the refcount table, one refcount block, and the L1 table.
        let mut bytes = vec![0; 4 * CLUSTER as usize];
        let mut put =
            |at: u64, value: &[u8]| bytes[at as usize..][..value.len()].copy_from_slice(value);
        put(0, QCOW2);
        put(4, &3u32.to_be_bytes());
        put(8, &NAME_AT.to_be_bytes());
        put(16, &(name.len() as u32).to_be_bytes());
        put(20, &CLUSTER.ilog2().to_be_bytes());
        put(24, &size.next_multiple_of(SECTOR as u64).to_be_bytes());
        put(36, &(size.div_ceil(CLUSTER / 8 * CLUSTER) as u32).to_be_bytes());
        put(40, &(3 * CLUSTER).to_be_bytes());
        put(48, &CLUSTER.to_be_bytes());
        put(56, &1u32.to_be_bytes());
        // 16-bit refcounts, the header's length, and the extension with the backing file's format.
        put(96, &[4, 104, 0xe279_2aca, format.len() as u32].map(u32::to_be_bytes).concat());
        put(112, format);
        put(NAME_AT, name);
        put(CLUSTER, &(2 * CLUSTER).to_be_bytes());
        put(2 * CLUSTER, &[1u16; 4].map(u16::to_be_bytes).concat());
        bytes
    }
}

/// The first sector of the disk in a qcow2 `file`, unless it is unallocated or compressed with zstd.
fn first_sector(file: &File, header: &[u8]) -> Option<Vec<u8>> {
    const OFFSET: u64 = 0x00ff_ffff_ffff_fe00;
    const IS_COMPRESSED: u64 = 1 << 62;
    let read = |at: u64, length: usize| {
        let mut bytes = vec![0; length];
        (at != 0 && file.read_at(&mut bytes, at).is_ok()).then_some(bytes)
    };
    let l2_table = number(&read(number(&header[40..48]), 8)?) & OFFSET;
    let entry = number(&read(l2_table, 8)?);
    if entry & IS_COMPRESSED == 0 {
        return read(entry & OFFSET, SECTOR);
    }
    let cluster_bits = Some(number(&header[20..24])).filter(|bits| (9..=21).contains(bits))?;
    let packed = read(entry & ((1 << (70 - cluster_bits)) - 1), 1 << cluster_bits)?;
    let mut sector = vec![0; SECTOR];
    flate2::read::DeflateDecoder::new(io::Cursor::new(packed)).read_exact(&mut sector).ok()?;
    Some(sector)
}

fn number(big_endian: &[u8]) -> u64 {
    big_endian.iter().fold(0, |number, byte| number << 8 | u64::from(*byte))
}
