//! What an import refuses outright. `docs/formats.md` states the same figures.

pub const FILE_BYTES: u64 = 16 << 30;
/// One line of JSON Lines, one element of a JSON array, or one row of a table.
pub const RECORD_BYTES: usize = 16 << 20;
pub const UNPACKED_WORKBOOK_BYTES: u64 = 2 << 30;
/// A workbook's shared texts and styles are held in memory. They may unpack to this, or to so many times its own size.
pub const HELD_WORKBOOK_BYTES: u64 = 24 << 20;
pub const HELD_WORKBOOK_RATIO: u64 = 15;
pub const NESTING: usize = 64;
pub const COLUMNS: usize = 2_000;
pub const TURNS: usize = 2_000;
pub const REPLIES: usize = 500;
/// Made by the study's pairing rule.
pub const PAIRS_A_DIALOGUE: usize = 20_000;
pub const ITEMS_AN_IMPORT: u64 = 10_000_000;
