//! The team's codes on written reasons: how far coders agree, and how common each code is.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use sqlx::PgConnection;

use super::data::Data;
use super::load::ItemNumbers;
use super::named::Named;
use super::options::SliceShares;
use super::selection::{Compare, View};
use super::shares::{self, Occurrence, Share};
use super::slices::{NONE, SideBySide};
use super::source::AnswerSource;
use crate::base::error::Result;
use crate::base::prose::count;
use crate::reasons::codebook::{self, Code};
use crate::reasons::coded::{self, CodedReason};
use crate::stats::{self, CodedRating, Figure, Level, Ratings};
use crate::study::Study;

/// The reasons of all judges count together.
pub const JUDGES: &str = "judges";

/// The codebook, and each coded reason with its item's number, sorted by that. It holds no reason's words.
#[derive(Default)]
pub struct CodedReasons {
    codes: Vec<Code>,
    reasons: Vec<(usize, CodedReason)>,
}

#[derive(Serialize)]
pub struct CodesReport {
    pub coders: usize,
    pub reasons: usize,
    /// How many of those are judges'.
    pub by_judges: usize,
    /// The tag that `slices` go by.
    pub tag: Option<String>,
    pub codes: Named<CodeReport>,
}

#[derive(Serialize)]
pub struct CodeReport {
    pub coded_twice: usize,
    pub unsettled: usize,
    pub alpha_nominal: Figure,
    /// By `humans` and `judges`.
    pub sources: Named<CodeCounts>,
}

#[derive(Serialize)]
pub struct CodeCounts {
    #[serde(flatten)]
    pub all: SliceShares,
    pub systems: Named<Share>,
    pub slices: Named<SliceShares>,
}

impl CodedReasons {
    pub async fn read(
        conn: &mut PgConnection,
        study: &Study,
        for_release: bool,
        item_at: &ItemNumbers,
    ) -> Result<Self> {
        let codes = codebook::all(&mut *conn, study).await?;
        let coded = if codes.is_empty() { Vec::new() } else { coded::all(conn, study, for_release).await? };
        let mut reasons: Vec<_> =
            coded.into_iter().filter_map(|reason| Some((*item_at.get(&reason.item_id)? as usize, reason))).collect();
        reasons.sort_by_key(|(item, _)| *item);
        Ok(Self { codes, reasons })
    }
}

impl CodesReport {
    /// `None` until a reason has been coded.
    pub fn new(data: &Data, view: &View, comparison: Option<&SideBySide>) -> Option<Self> {
        let is_selected = |(item, reason): &&(usize, CodedReason)| {
            view.has_item(data, *item) && (reason.by_judge || view.has_group(&reason.group))
        };
        let reasons: Vec<_> = data.coded.reasons.iter().filter(is_selected).collect();
        reasons.first()?;
        let coders: BTreeSet<i32> =
            reasons.iter().flat_map(|(_, reason)| &reason.codings.0).filter_map(|coding| coding.coder).collect();
        let tag = comparison.and_then(|comparison| match &comparison.by {
            Compare::Tag(tag) => Some(tag.clone()),
            Compare::RaterGroups => None,
        });
        let codes =
            data.coded.codes.iter().map(|code| (&code.name, CodeReport::new(data, code, &reasons, tag.as_deref())));
        let by_judges = reasons.iter().filter(|(_, reason)| reason.by_judge).count();
        Some(Self { coders: coders.len(), reasons: reasons.len(), by_judges, codes: codes.collect(), tag })
    }

    /// The reasons that were coded, by whose they are.
    pub fn reasons_in_words(&self) -> String {
        let of = |reasons, whose| (reasons > 0).then(|| format!("{} of {whose}", count(reasons, "written reason")));
        Vec::from_iter(
            [of(self.reasons - self.by_judges, "raters"), of(self.by_judges, "judges")].into_iter().flatten(),
        )
        .join(" and ")
    }
}

impl CodeReport {
    fn new(data: &Data, code: &Code, reasons: &[&(usize, CodedReason)], tag: Option<&str>) -> Self {
        let ratings = reasons.iter().enumerate().flat_map(|(unit, (item, reason))| {
            let cluster = data.dialogues[data.items[*item].dialogue].cluster;
            reason.codings.by_coders(code.id).enumerate().map(move |(rater, applies)| CodedRating {
                cluster,
                unit,
                rater,
                category: applies.into(),
            })
        });
        let raters: BTreeSet<&str> = reasons.iter().map(|(_, reason)| reason.name.as_str()).collect();
        let raters: BTreeMap<&str, usize> = raters.into_iter().zip(0..).collect();
        let sources = [(AnswerSource::Humans.name().to_owned(), false), (JUDGES.to_owned(), true)]
            .into_iter()
            .filter_map(|(source, by_judge)| {
                let own =
                    reasons.iter().filter(|(_, reason)| reason.by_judge == by_judge).filter_map(|(item, reason)| {
                        // Judges are no sample of raters, so they count as one.
                        let rater = if by_judge { 0 } else { raters[reason.name.as_str()] };
                        Some(Occurrence {
                            item: *item,
                            rater,
                            preferred: reason.preferred,
                            value: reason.codings.share(code.id)?,
                            weight: 1.0,
                        })
                    });
                let own: Vec<Occurrence> = own.collect();
                (!own.is_empty()).then(|| (source, CodeCounts::new(data, &own, tag)))
            });
        Self {
            coded_twice: reasons.iter().filter(|(_, reason)| reason.codings.by_coders(code.id).count() >= 2).count(),
            unsettled: reasons.iter().filter(|(_, reason)| reason.codings.is_disputed(code.id)).count(),
            alpha_nominal: stats::alpha(&Ratings::new(2, ratings), Level::Nominal),
            sources: sources.collect(),
        }
    }
}

impl CodeCounts {
    fn new(data: &Data, reasons: &[Occurrence], tag: Option<&str>) -> Self {
        let mut slices = BTreeMap::<&str, Vec<Occurrence>>::new();
        for (reason, tag) in reasons.iter().filter_map(|reason| Some((reason, tag?))) {
            let value = data.dialogues[data.items[reason.item].dialogue].tags.get(tag);
            slices.entry(value.map_or(NONE, String::as_str)).or_default().push(*reason);
        }
        Self {
            all: SliceShares::of(data, reasons),
            systems: shares::by_system(data, reasons),
            slices: slices.into_iter().map(|(value, own)| (value, SliceShares::of(data, &own))).collect(),
        }
    }
}
