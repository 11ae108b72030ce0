//! A text as bytes, with the texts that it was pieced together from.
//!
//! The bytes are JSON: a list of [`Entry`], in which each comes after those that it refers to.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ahash::AHashMap;

use super::{ArgumentToken, Origin};
use crate::source::{Source, Span, Text};

/// A source's name, first line and text, its origins, and its argument tokens.
type Entry = (String, usize, String, Vec<Piece>, Vec<[u32; 3]>);

/// Where an origin starts, the entry and the bytes that it is from, and whether it is a copy.
type Piece = (usize, usize, usize, usize, bool);

impl Text {
    /// A snapshot for [`Text::from_bytes`], which keeps all that messages show of the original
    /// files. Saved databases hold these bytes, so later versions of this crate read them too.
    pub fn to_bytes(&self) -> Vec<u8> {
        let (sources, positions) = self.sources();
        let piece = |origin: &Origin| {
            let Span { source, bytes } = &origin.from;
            let position = positions[&Arc::as_ptr(source)];
            (
                origin.start,
                position,
                bytes.start,
                bytes.end,
                origin.is_copy,
            )
        };
        let entry = |source: &Source| {
            let pieces = source.origins.iter().map(piece).collect();
            let token = |ArgumentToken { bytes, offset }: &_| [bytes.start, bytes.end, *offset];
            let tokens = source.argument_tokens.iter().map(token).collect();
            (
                source.name.clone(),
                source.first_line,
                source.text.clone(),
                pieces,
                tokens,
            )
        };
        let entries: Vec<Entry> = sources.into_iter().map(entry).collect();
        serde_json::to_vec(&entries).expect("strings and numbers are JSON")
    }

    /// The text that [`Text::to_bytes`] saved, or `None` if `bytes` are no snapshot.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let mut sources: Vec<Arc<Source>> = Vec::new();
        let entries: Vec<Entry> = serde_json::from_slice(bytes).ok()?;
        for (name, first_line, text, pieces, tokens) in entries {
            let mut source = Source::verbatim(name, None, first_line, text);
            let mut limit = source.text.len();
            for &(start, position, from, to, is_copy) in pieces.iter().rev() {
                let original = sources.get(position)?;
                let (piece, written) =
                    (source.text.get(start..limit)?, original.text.get(from..to)?);
                if is_copy && piece != written {
                    return None;
                }
                let from = Span {
                    source: original.clone(),
                    bytes: from..to,
                };
                source.origins.push(Origin {
                    start,
                    from,
                    is_copy,
                });
                limit = start;
            }
            source.origins.reverse();
            for [start, end, offset] in tokens {
                let copy = source.text.get(start as usize..end as usize)?;
                let call = source.origin(start as usize)?.from.text();
                if !call.get(offset as usize..)?.starts_with(copy) {
                    return None;
                }
                let bytes = start..end;
                source.argument_tokens.push(ArgumentToken { bytes, offset });
            }
            sources.push(Arc::new(source));
        }
        sources.pop().map(Self)
    }

    /// The files that the text was read from, with those that it includes. One may come twice.
    #[doc(hidden)]
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        let (sources, _) = self.sources();
        sources
            .into_iter()
            .filter_map(Source::path)
            .map(Path::to_owned)
    }

    /// Every source behind this text, each after its own origins, and their positions.
    fn sources(&self) -> (Vec<&Source>, AHashMap<*const Source, usize>) {
        let (mut sources, mut positions) = (Vec::new(), AHashMap::new());
        let mut open = vec![(&*self.0, self.0.origins.iter())];
        while let Some((source, origins)) = open.last_mut() {
            let mut originals = origins.map(|origin| &origin.from.source);
            match originals.find(|original| !positions.contains_key(&Arc::as_ptr(original))) {
                Some(original) => open.push((original, original.origins.iter())),
                None => {
                    positions.insert(std::ptr::from_ref(*source), sources.len());
                    sources.push(*source);
                    open.pop();
                }
            }
        }
        (sources, positions)
    }
}
