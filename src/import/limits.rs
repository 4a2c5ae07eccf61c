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
/// Keys within objects become columns up to this many columns in all, and so many steps deep.
pub const COLUMNS_FOUND_INSIDE: usize = 300;
pub const PATH_STEPS: usize = 6;
/// A file with a row an utterance is held in memory, since a conversation's rows may lie anywhere in it.
pub const UTTERANCE_BYTES: usize = 512 << 20;
/// One group of a Parquet file's rows, unpacked.
pub const ROW_GROUP_BYTES: i64 = 2 << 30;
pub const SAMPLED_DIALOGUES: usize = 100_000;
pub const TURNS: usize = 2_000;
pub const REPLIES: usize = 500;
/// Made by the study's pairing rule.
pub const PAIRS_A_DIALOGUE: usize = 20_000;
pub const ITEMS_AN_IMPORT: u64 = 10_000_000;
