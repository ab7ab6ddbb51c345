//! Flattens MIME and cloud-config archives to parts, and gives each the type that cloud-init does.

use std::ops::Range;

use super::mime::{self, Entity};
use super::reader::{Reader, first_line};
use super::wrapping::Payload;
use super::{Irregularity, Layer, LossKind, Part, document, encoding};
use crate::base::limits;
use crate::base::source::Span;
use crate::consumer::content_type::{self, ARCHIVE, CLOUD_CONFIG};
use crate::syntax::schema::Text;
use crate::syntax::yaml::Node;

const MERGE_HEADERS: [&str; 2] = ["Merge-Type", "X-Merge-Type"];
const GZIP_TYPES: &[&str] = &[
    "application/gzip",
    "application/gzip-compressed",
    "application/gzipped",
    "application/x-compress",
    "application/x-compressed",
    "application/x-gunzip",
    "application/x-gzip",
    "application/x-gzip-compressed",
];

struct Splitter<'a, 'b> {
    reader: &'a mut Reader<'b>,
    payload: &'a Payload,
    /// The offset of each CRLF in the payload, whose source has LF instead.
    line_ends: Vec<usize>,
    parts: Vec<Part>,
}

pub(super) fn split(payload: &Payload, reader: &mut Reader) -> Option<Vec<Part>> {
    let text = &payload.text;
    let line_ends = text.match_indices("\r\n").map(|(at, _)| at).collect();
    let mut splitter = Splitter { reader, payload, line_ends, parts: Vec::new() };
    let start = text.len() - text.trim_start().len();
    if let Some(content_type) = content_type::sniff(text).filter(|_| !mime::is_announced(text)) {
        let text = with_unix_line_ends(text.clone());
        let is_source = text.len() == payload.span.range().len();
        let span =
            if is_source { payload.span } else { splitter.reader.embed(payload.span, &text) };
        let part =
            Part { content_type: content_type.into(), text: span.with(text), ..Part::default() };
        if content_type != ARCHIVE {
            splitter.reader.enter(content_type, payload.size, payload.depth)?;
        }
        splitter.add_or_open(part, payload.depth)?;
    } else if mime::has_headers(&text[start..]) {
        if start > 0 || !mime::is_announced(text) {
            let (error, help) = match start {
                0 => ("`MIME-Version` is missing", "add the header `MIME-Version: 1.0`"),
                _ => ("blank space comes before the headers", "start with the first header"),
            };
            let line = text[start..].lines().next().unwrap_or_default();
            let span = splitter.span(start..start + line.len());
            let message = format!("cloud-init reads none of this user-data as it stands: {error}");
            splitter.reader.lose(LossKind::Dropped, span, message, help);
        }
        splitter.entity(start..text.len(), payload.depth)?;
    } else {
        // A plain document that only mentions `MIME-Version:` is a message without headers.
        splitter.entity(0..text.len(), payload.depth)?;
    }
    Some(splitter.parts)
}

impl Splitter<'_, '_> {
    fn span(&self, range: Range<usize>) -> Span {
        let shift = |offset: usize| offset - self.line_ends.partition_point(|at| *at < offset);
        Span::new(self.payload.span.file, shift(range.start)..shift(range.end))
    }

    fn entity(&mut self, range: Range<usize>, mut depth: usize) -> Option<()> {
        let text = &self.payload.text;
        let entity = Entity::parse(text, range.clone());
        self.note_irregularities(&entity, range.len() < text.trim().len());
        let Some(kind) = entity.content_type().filter(|kind| kind.starts_with("multipart/")) else {
            if range.len() == text.len() {
                depth = self.reader.enter("MIME message", range.len(), depth)?;
            }
            return self.leaf(&entity, depth);
        };
        let depth = self.reader.enter(&kind, range.len(), depth)?;
        let boundary = entity.parameter("content-type", "boundary");
        let split =
            |(boundary, _): (String, _)| entity.split(text, boundary.trim_end(), limits::PARTS + 1);
        let members = boundary.map(split).unwrap_or_default();
        if members.is_empty() {
            let span = self.span(entity.header("content-type")?.range.clone());
            let message = "cloud-init finds no part here: no line of the body is the boundary";
            let help = "put `--` and the header's `boundary` on a line before each part";
            self.reader.lose(LossKind::Dropped, span, message, help);
        }
        members.into_iter().try_for_each(|member| self.entity(member, depth))
    }

    fn note_irregularities(&mut self, entity: &Entity, is_member: bool) {
        let text = &self.payload.text;
        let body = &text[entity.body.clone()];
        let start = entity.body.start;
        let first = self.span(start..start + body.lines().next().map_or(0, str::len));
        let blank_line = "put an empty line between the headers and the body";
        if let Some(header) = entity.misread_header(text).filter(|_| is_member) {
            let message =
                format!("`{}` is read as a header, so it is missing from the body", header.name);
            let start = header.name.as_ptr().addr() - text.as_ptr().addr();
            let span = self.span(start..start + header.name.len());
            return self.reader.lose(LossKind::Damaged, span, message, blank_line);
        }
        let mut add =
            |span, fault, help| self.reader.irregularities.push(Irregularity { span, fault, help });
        if entity.lacks_blank_line && (is_member || !entity.headers.is_empty()) {
            add(first, "no empty line ends the headers", blank_line);
        }
        let Some((boundary, _)) = entity.parameter("content-type", "boundary") else { return };
        if is_member {
            add(first, "it holds another archive", "list the inner parts in the outer archive");
        } else if !body.lines().any(|line| line.trim_end() == format!("--{boundary}--")) {
            add(
                first,
                "its closing boundary is missing",
                "end it with the boundary, between `--` and `--`",
            );
        }
    }

    /// What the headers of `entity` say about it.
    fn part_from_headers(&self, entity: &Entity) -> Part {
        let value =
            |header: &mime::Header| self.span(header.range.clone()).with(header.value.into());
        // Unlike the others, this header counts only in its exact case, and the last one wins.
        let exactly = |name: &&str| entity.headers.iter().rfind(|header| header.name == *name);
        let declared = entity.header("content-type").map(value).zip(entity.content_type());
        let name = entity.parameter("content-disposition", "filename");
        Part {
            name: name.map(|(name, range)| self.span(range).with(name)).unwrap_or_default(),
            declared_type: declared.map(|(header, name): (Text, _)| header.span.with(name)),
            merge_rule: MERGE_HEADERS
                .iter()
                .filter_map(exactly)
                .map(value)
                .find(|it| !it.is_empty()),
            launch_index: entity.header("launch-index").map(value),
            ..Part::default()
        }
    }

    fn leaf(&mut self, entity: &Entity, mut depth: usize) -> Option<()> {
        let mut part = self.part_from_headers(entity);
        let place = self.span(entity.body.clone());
        let raw = &self.payload.text[entity.body.clone()];
        let transfer = entity.header("content-transfer-encoding");
        let transfer = transfer.map(|header| header.value.to_ascii_lowercase()).unwrap_or_default();
        let mut bytes = match transfer.as_str() {
            "base64" => encoding::python_base64(raw.as_bytes()).map_or(raw.into(), |it| it.0),
            "quoted-printable" => encoding::quoted_printable(&as_python_bytes(raw)),
            _ => as_python_bytes(raw),
        };
        if transfer == "base64" {
            depth = self.reader.enter(Layer::BASE64, raw.len(), depth)?;
        }
        // The text that Python turns into Latin-1 and escapes. Only base64 without gzip is spared.
        let mut unencoded = Some(raw.to_owned()).filter(|_| transfer != "base64");
        let mut declared = part.declared_type.as_deref().map_or("text/plain", |it| it).to_owned();
        let is_compressed = GZIP_TYPES.contains(&declared.as_str());
        if is_compressed {
            depth = self.reader.enter(Layer::GZIP, bytes.len(), depth)?;
            let Ok(plain) = self.reader.budget.gunzip(&bytes) else {
                self.reader.within_budget()?;
                let error = "a gzip part does not unpack, so cloud-init gives up on all parts";
                let help = "compress the part again, and carry it in base64";
                return self.reader.damaged(part.declared_type?.span, error, help);
            };
            (bytes, declared) = (plain, "text/plain".to_owned());
            if let Some(rule) = part.merge_rule.take() {
                let message = "cloud-init forgets the merge rule of a compressed part";
                self.reader.lose(LossKind::Dropped, rule.span, message, "use `merge_how` inside");
            }
        }
        part.content_type =
            content_type::effective(&declared, &String::from_utf8_lossy(&bytes)).to_string();
        if is_compressed && part.content_type != ARCHIVE {
            unencoded = String::from_utf8(bytes.clone()).ok();
            bytes = unencoded.as_deref().map_or(bytes, as_python_bytes);
        }
        let fallback = entity.parameter("content-type", "name");
        if let Some((name, range)) = fallback.filter(|_| part.name.is_empty())
            && (is_compressed || part.content_type == declared)
        {
            part.name = self.span(range).with(name);
        }

        let text = String::from_utf8(bytes);
        part.is_dropped = text.is_err();
        let lossy = |error: std::string::FromUtf8Error| match &unencoded {
            Some(text) if !text.is_ascii() => text.clone(),
            _ => String::from_utf8_lossy(error.as_bytes()).into(),
        };
        let text = with_unix_line_ends(text.unwrap_or_else(lossy));
        let span = match transfer == "base64" || is_compressed {
            true => self.reader.add_decoded(&format!("part {}", self.parts.len() + 1), &text),
            false => self.reader.embed(place, &text),
        };
        part.text = span.with(text);
        let first_non_ascii =
            unencoded.and_then(|text| text.char_indices().find(|it| !it.1.is_ascii()));
        let at = match first_non_ascii.filter(|_| !is_compressed) {
            Some((at, c)) => {
                self.span(entity.body.start + at..entity.body.start + at + c.len_utf8())
            }
            None => first_line(&part.text, span),
        };
        self.note_damage(&part, first_non_ascii.is_some(), at);
        self.add_or_open(part, depth)
    }

    fn note_damage(&mut self, part: &Part, has_raw_non_ascii: bool, at: Span) {
        let encode = "carry the part uncompressed in base64 or quoted-printable, or keep to ASCII";
        let (kind, message, help) = match (part.is_dropped, has_raw_non_ascii) {
            (true, true) => (
                LossKind::Dropped,
                "cloud-init drops this part: inside MIME, it cannot take an accented letter",
                encode,
            ),
            (false, true) => (
                LossKind::Damaged,
                "inside MIME, cloud-init turns what is not ASCII into text such as `\\u20ac`",
                encode,
            ),
            (true, false) => (
                LossKind::Dropped,
                "cloud-init drops this part: it is not UTF-8 text",
                "save the part as UTF-8",
            ),
            (false, false) => return,
        };
        self.reader.lose(kind, at, message, help);
    }

    fn add_or_open(&mut self, part: Part, depth: usize) -> Option<()> {
        if part.content_type != ARCHIVE {
            return self.add(part);
        }
        self.reader.enter(ARCHIVE, part.text.len(), depth)?;
        let Some(archive) = document::load(&part.text, "the archive", self.reader)? else {
            return Some(());
        };
        match archive.as_list().filter(|_| !part.is_dropped) {
            Some(entries) => entries.iter().try_for_each(|entry| self.archive_entry(entry))?,
            None if part.is_dropped => {}
            None => {
                let message = format!("cloud-init drops the archive: it is {}", archive.kind());
                self.reader.lose(LossKind::Dropped, archive.span, message, "make it a list");
            }
        }
        Some(())
    }

    fn archive_entry(&mut self, entry: &Node) -> Option<()> {
        let content = if entry.as_map().is_some() { entry.get("content") } else { Some(entry) };
        let Some(bytes) = content.map_or(Some(Vec::new()), document::bytes) else {
            let message =
                "cloud-init cannot use this entry of the archive: its content is not text";
            let help = "write the content as a block, after `|`";
            self.reader.lose(LossKind::Dropped, entry.span, message, help);
            return Some(());
        };
        let text = with_unix_line_ends(String::from_utf8_lossy(&bytes).into());
        let field = |key: &str| entry.get(key)?.spanned().filter(|value| !value.is_empty());
        let bare = |name: String| name.split(';').next().unwrap_or_default().trim().to_lowercase();
        let declared_type = field("type").map(|name| name.map(bare));
        let content_type = match &declared_type {
            Some(declared) => declared,
            None => content_type::sniff(&text).unwrap_or(CLOUD_CONFIG),
        };
        let part = Part {
            name: field("filename").unwrap_or_default(),
            content_type: content_type.to_owned(),
            declared_type,
            text: self.reader.embed(content.unwrap_or(entry).span, &text).with(text),
            merge_rule: MERGE_HEADERS.into_iter().find_map(field),
            launch_index: field("launch-index"),
            ..Part::default()
        };
        self.add(part)
    }

    fn add(&mut self, mut part: Part) -> Option<()> {
        if self.parts.len() >= limits::PARTS {
            return self.reader.too_many_parts();
        }
        if part.name.is_empty() {
            let name = format!("part-{:03}", self.parts.len() + 1);
            part.name = first_line(&part.text, part.text.span).with(name);
        }
        self.parts.push(part);
        Some(())
    }
}

/// The bytes that Python makes of an unencoded MIME body: Latin-1, and escapes for the rest.
fn as_python_bytes(text: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    for code in text.chars().map(u32::from) {
        match code {
            ..=0xff => bytes.push(code as u8),
            0x100..=0xffff => bytes.extend(format!("\\u{code:04x}").bytes()),
            _ => bytes.extend(format!("\\U{code:08x}").bytes()),
        }
    }
    bytes
}

/// cloud-init converts a script whose first line ends in CRLF. To YAML, it makes no difference.
fn with_unix_line_ends(text: String) -> String {
    let is_dos = text.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
    if is_dos { text.replace("\r\n", "\n") } else { text }
}
