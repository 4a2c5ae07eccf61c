//! The ids of rows, a type for each table, so that one cannot be passed for another.

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident($inner:ty);)+) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize, sqlx::Type)]
        #[sqlx(transparent)]
        pub struct $name(pub $inner);

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.0.fmt(f)
            }
        }

        impl std::str::FromStr for $name {
            type Err = <$inner as std::str::FromStr>::Err;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                text.parse().map(Self)
            }
        }
    )+};
}

ids! {
    AccountId(i64);
    /// A random id, and the only one that a participant's browser receives.
    AssignmentId(uuid::Uuid);
    CodeId(i64);
    ConsentId(i64);
    DialogueId(i64);
    EventId(i64);
    ExportId(i64);
    FindingId(i64);
    ImportId(i64);
    ItemId(i64);
    JobId(i64);
    ModelSetupId(i64);
    ParticipantId(i64);
    PoolId(i64);
    /// One version of a rating, or of a written reply.
    RatingId(i64);
    ReplyId(i64);
    RunId(i64);
    StudyId(i64);
    TokenId(i64);
    UploadId(uuid::Uuid);
}
