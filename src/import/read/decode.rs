//! Any text encoding to UTF-8, as a stream.

use std::io::{self, BufRead, Read};
use std::sync::{Arc, OnceLock};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{
    Decoder, DecoderResult, Encoding, GBK, ISO_8859_2, ISO_8859_4, ISO_8859_13, UTF_8, UTF_16BE, UTF_16LE,
    WINDOWS_1250, WINDOWS_1252, WINDOWS_1254, WINDOWS_1257, WINDOWS_1258,
};

use crate::import::limits;

const CHUNK: u64 = 128 << 10;
const FEW_BYTES: usize = 48;
/// Stands for bytes that the encoding does not have. It is never valid UTF-8, so its line is refused.
const UNDECODABLE: u8 = 0xff;

/// A file's encoding, shared with its stream. It is unset for as long as the file has held nothing but ASCII.
pub type DetectedEncoding = Arc<OnceLock<&'static Encoding>>;

/// The input as UTF-8.
/// ASCII reads the same in every encoding that needs guessing, so the guess waits for the first other byte.
pub struct Decoded<R> {
    input: R,
    detected: DetectedEncoding,
    decoder: Option<Decoder>,
    taken: u64,
    ended: bool,
    ready: Vec<u8>,
    at: usize,
}

impl<R: Read> Decoded<R> {
    pub fn new(input: R, given: Option<&'static Encoding>) -> (Self, DetectedEncoding) {
        let detected = Arc::new(given.map_or_else(OnceLock::new, OnceLock::from));
        let stream =
            Self { input, detected: detected.clone(), decoder: None, taken: 0, ended: false, ready: Vec::new(), at: 0 };
        (stream, detected)
    }

    fn refill(&mut self) -> io::Result<()> {
        let mut raw = Vec::new();
        self.ended = self.input.by_ref().take(CHUNK).read_to_end(&mut raw)? == 0;
        let mut mark = 0;
        if self.taken == 0 {
            let marked = Encoding::for_bom(&raw).or_else(|| unmarked_utf16(&raw).map(|encoding| (encoding, 0)));
            if let Some((encoding, length)) = marked.filter(|(found, _)| self.detected.get_or_init(|| found) == found) {
                self.decoder = (encoding != UTF_8).then(|| encoding.new_decoder_without_bom_handling());
                mark = length;
            }
        }
        if self.detected.get().is_none() && !raw.is_ascii() {
            self.input.by_ref().take(CHUNK).read_to_end(&mut raw)?;
            self.detected.get_or_init(|| guess(&raw));
        }
        self.taken += raw.len() as u64;
        if self.taken > limits::FILE_BYTES {
            return Err(io::Error::other(format!("it is over {} GiB. Split it", limits::FILE_BYTES >> 30)));
        }
        raw.drain(..mark);
        self.at = 0;
        self.ready = match self.detected.get().filter(|encoding| **encoding != UTF_8) {
            None => raw,
            Some(encoding) => {
                let decoder = self.decoder.get_or_insert_with(|| encoding.new_decoder_without_bom_handling());
                transcode(decoder, &raw, self.ended)
            }
        };
        Ok(())
    }
}

fn transcode(decoder: &mut Decoder, mut raw: &[u8], last: bool) -> Vec<u8> {
    let mut text = Vec::new();
    let mut piece = [0; 8192];
    loop {
        let (result, read, written) = decoder.decode_to_utf8_without_replacement(raw, &mut piece, last);
        text.extend_from_slice(&piece[..written]);
        raw = &raw[read..];
        match result {
            DecoderResult::InputEmpty => return text,
            DecoderResult::OutputFull => {}
            DecoderResult::Malformed(..) => text.push(UNDECODABLE),
        }
    }
}

/// The encoding of UTF-16 that has no byte order mark.
/// A file starts with column names or JSON keys, which in UTF-16 have a zero in every other byte.
fn unmarked_utf16(start: &[u8]) -> Option<&'static Encoding> {
    let units = || start.chunks_exact(2).take(16);
    let zeros = |side: usize| units().filter(|unit| unit[side] == 0 && unit[1 - side] != 0).count();
    let mostly_zeros = |side: usize| zeros(side) * 2 > units().count().max(2);
    if mostly_zeros(1) {
        Some(UTF_16LE)
    } else if mostly_zeros(0) {
        Some(UTF_16BE)
    } else {
        None
    }
}

fn guess(sample: &[u8]) -> &'static Encoding {
    let mut good = 0;
    let mut bad = 0;
    for chunk in sample.utf8_chunks() {
        good += chunk.valid().chars().filter(|c| !c.is_ascii()).count();
        bad += usize::from(!chunk.invalid().is_empty());
    }
    // UTF-8 with a damaged character is still UTF-8: any other reading would garble the rest.
    if good >= bad * 2 {
        return UTF_8;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(sample, false);
    let guessed = detector.guess(None, Utf8Detection::Deny);
    // On a few characters the detector is a toss-up, which goes to the two encodings that users most often have.
    let runs: Vec<&[u8]> = sample.split(u8::is_ascii).filter(|run| !run.is_empty()).collect();
    let high = || runs.iter().copied().flatten();
    let is_hanzi = |pair: &[u8]| matches!(pair, [0xa1..=0xa3 | 0xb0..=0xd7, 0xa1..=0xfe]);
    if high().count() < FEW_BYTES && runs.iter().all(|run| run.chunks(2).all(is_hanzi)) {
        return GBK;
    }
    let read = |encoding: &'static Encoding, byte: u8| encoding.decode_without_bom_handling(&[byte]).0.into_owned();
    let telling = |byte: &&u8| read(guessed, **byte) != read(WINDOWS_1252, **byte);
    let latin = [WINDOWS_1250, WINDOWS_1254, WINDOWS_1257, WINDOWS_1258, ISO_8859_2, ISO_8859_4, ISO_8859_13];
    if latin.contains(&guessed) {
        let telling: Vec<&u8> = high().filter(telling).collect();
        if telling.len() < FEW_BYTES / 4 || telling.iter().all(|byte| *byte == telling[0]) {
            return WINDOWS_1252;
        }
    }
    guessed
}

impl<R: Read> BufRead for Decoded<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.at == self.ready.len() && !self.ended {
            self.refill()?;
        }
        Ok(&self.ready[self.at..])
    }

    fn consume(&mut self, amount: usize) {
        self.at += amount;
    }
}

impl<R: Read> Read for Decoded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let amount = self.fill_buf()?.read(buffer)?;
        self.consume(amount);
        Ok(amount)
    }
}
