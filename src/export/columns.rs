//! The bundle's tables and their columns. The files, the codebook and the data package all follow this.

use crate::study::{Study, Task};

pub struct Table {
    pub name: &'static str,
    pub about: &'static str,
    /// The columns in order, in lists that tables share.
    parts: &'static [&'static [Column]],
}

impl Table {
    pub fn columns(&self) -> impl Iterator<Item = &'static Column> + use<> {
        self.parts.iter().copied().flatten()
    }

    pub fn names(&self) -> Vec<&'static str> {
        self.columns().map(|column| column.name).collect()
    }
}

pub struct Column {
    pub name: &'static str,
    /// A Table Schema type.
    pub kind: &'static str,
    pub about: &'static str,
}

const fn column(name: &'static str, kind: &'static str, about: &'static str) -> Column {
    Column { name, kind, about }
}

const ITEM: Column = column("item", "string", "The item's id, as in items.jsonl.");
const RATER: Column = column("rater", "string", "The rater's pseudonym, which is used in this study only.");
const GROUP: Column = column("group", "string", "The group that the rater was enrolled under, if any.");
pub const GUARDED: Column = column(
    "guarded",
    "string",
    "In CSV only: the columns, joined by `;`, whose cell in this row was given a leading `'` so that no spreadsheet runs it as a formula.",
);

const ANSWER: &[Column] = &[
    column("question", "string", "The question's id, as in study.toml."),
    column(
        "answer",
        "string",
        "`a`, `b` or `tie` (the item's replies, never places on the screen); a scale's point; `yes` or `no`; the criteria met or the options chosen, joined by `;`, or `none`; or the text. A judge's may be `unparsed`.",
    ),
    column("strength", "integer", "How strongly the reply was preferred, from 1, where the question asks."),
    column("shown_first", "string", "The reply that was shown first, `a` or `b`. Empty if unknown."),
    column("dialogue", "string", "The dialogue's id."),
    column("system_a", "string", "The system that wrote reply `a`. Empty for a dialogue alone."),
    column("system_b", "string", "The system that wrote reply `b`. Empty for a single reply."),
];

const CIRCUMSTANCES: &[Column] = &[
    GROUP,
    column(
        "seconds",
        "number",
        "From when the item was first shown to the first submit. Empty for an imported rating.",
    ),
    column(
        "consent_version",
        "integer",
        "The consent form under which the rating was given. Empty for an imported rating.",
    ),
    column("instructions_version", "integer", "The instructions under which the rating was given."),
    column("rated_at", "string", "When it was stored, in UTC (ISO 8601). In a release, the day alone."),
];

pub const RATINGS: Table = Table {
    name: "ratings",
    about: "The counted ratings, one answer a row. The report is computed from exactly these.",
    parts: &[&[ITEM, RATER], ANSWER, CIRCUMSTANCES],
};

pub const LEFT_OUT: Table = Table {
    name: "ratings_left_out",
    about: "Consented ratings that the report does not count, one answer a row.",
    parts: &[
        &[ITEM, RATER],
        ANSWER,
        CIRCUMSTANCES,
        &[
            column("version", "integer", "1, or higher for a correction."),
            column(
                "reason",
                "string",
                "`surplus` (the item had no slot left), `excluded` (the rater was), `corrected` (a later version counts), `retired` (the item was), `after_end` (sent after the rater's part had ended), or the item's role: `practice`, `qualification`, `gold` or `attention`.",
            ),
            column("note", "string", "The coordinator's reason for an exclusion. Not in a release."),
        ],
    ],
};

pub const VERDICTS: Table = Table {
    name: "verdicts",
    about: "The judges' verdicts, one answer a row.",
    parts: &[&[ITEM, column("judge", "string", "The judge's name.")], ANSWER],
};

pub const CONSENT: Table = Table {
    name: "consent",
    about: "The latest grant of each rater in this bundle.",
    parts: &[&[
        RATER,
        column(
            "form_version",
            "integer",
            "The form that they agreed to, which is in consent/. Empty for an imported rater.",
        ),
        column("scopes", "string", "What they agreed to, joined by `;`: `take_part`, `release`, `quote`."),
        column("consented_at", "string", "In UTC (ISO 8601). In a release, the day alone."),
        column("form_sha256", "string", "The SHA-256 of that form's text."),
        column("adult", "boolean", "They confirmed being 18 or older. Empty for an imported rater."),
        column("method", "string", "How it was given: `login`, `private_link`, `import` or `admin`."),
        column("basis", "string", "For an imported rater, what the importer relied on."),
        GROUP,
        column("withdrawn", "boolean", "They stopped, and chose to let their ratings stand."),
    ]],
};

pub const REPLIES: Table = Table {
    name: "replies",
    about: "The latest version of each written reply. A release has only those that were accepted.",
    parts: &[&[
        column("dialogue", "string", "The dialogue's id."),
        column("writer", "string", "The writer's pseudonym, which consent.csv has as `rater`."),
        column("text", "string", "The reply. An accepted one has any edit that was made in the rating study."),
        column("standing", "string", "`waiting`, `accepted`, `rejected`, or `set_aside` if it holds no slot."),
        column("reply", "string", "Its id in the rating study, once it is accepted."),
        column(
            "marks",
            "string",
            "Signs that it may not be the writer's own, joined by `;`: `pasted`, `fast`, `like_a_model`, `like_another`.",
        ),
        column("seconds", "number", "From when the dialogue was given out to this version's submit."),
        column("pasted", "integer", "The characters that were pasted. Empty if the browser ran no script."),
        column("unkeyed", "integer", "The characters that were inserted without a key, as by dictation."),
        column("consent_version", "integer", "The consent form under which it was written."),
        column("instructions_version", "integer", "The instructions under which it was written."),
        column("written_at", "string", "When it was stored, in UTC (ISO 8601). In a release, the day alone."),
    ]],
};

pub const CODES: Table = Table {
    name: "codes",
    about: "The study team's codebook for written reasons.",
    parts: &[&[column("code", "string", "Its name."), column("meaning", "string", "When it applies.")]],
};

pub const CODINGS: Table = Table {
    name: "reason_codes",
    about: "Whether a coder gave a code to a written reason. A code that was added after they coded it has no row.",
    parts: &[&[
        ITEM,
        column("rater", "string", "The pseudonym of the rater who wrote the reason. Empty for a judge's."),
        column("judge", "string", "The judge that wrote it. Empty for a rater's."),
        column("shown_first", "string", "The reply that its author was shown first, `a` or `b`. Empty if unknown."),
        column("question", "string", "The question that it answers."),
        column("coder", "string", "Such as `coder-1`, or `settled` for what two coders agreed on afterwards."),
        column("code", "string", "As in codes.csv."),
        column("applies", "boolean", "They gave it the code."),
    ]],
};

pub fn tables(study: &Study, has_codes: bool) -> &'static [&'static Table] {
    match study.definition.task() {
        Task::Rate(_) if has_codes => &[&RATINGS, &LEFT_OUT, &VERDICTS, &CODES, &CODINGS, &CONSENT],
        Task::Rate(_) => &[&RATINGS, &LEFT_OUT, &VERDICTS, &CONSENT],
        Task::Write(_) => &[&REPLIES, &CONSENT],
    }
}
