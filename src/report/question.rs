//! One question's figures. What is common to every kind is computed here, and the rest in `kinds`.

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::Serialize;

use super::assisted::Assistance;
use super::kinds::{KindTerms, ReplyListing};
use super::measure::{Figures, Measure};
use super::named::Named;
use super::options::{self, OptionReport, Profile};
use super::panel::{Judge, QuestionPanel, RatingCounts, by_item, by_rater};
use super::scores::{HumanVsModel, Ranked, Scores, SystemDifference};
use super::source::AnswerSource;
use super::writers::WriterScores;
use crate::stats::{self, Band, Figure, RankCorrelation, RareAnswers, WinRecord};
use crate::study::KindName;

const LOWEST_LISTED: usize = 10;
/// With fewer raters, the interval for other raters is itself uncertain.
const ENOUGH_RATERS: usize = 5;

#[derive(Serialize)]
pub struct QuestionReport {
    pub kind: KindName,
    pub prompt: String,
    pub group: Option<String>,
    pub judges_only: bool,
    pub critical: bool,
    pub counts: RatingCounts,
    /// How often people gave each answer. Its order is that of a confusion table.
    pub answers: Named<usize>,
    /// The answer that a judge's `rare_answers` are not.
    pub common_answer: Option<String>,
    pub warnings: Vec<FigureWarning>,
    pub agreement: Figures,
    pub rater_pairs: Vec<RaterPair>,
    /// The people's biases.
    pub biases: Biases,
    pub judges: Named<JudgeReport>,
    pub scores: Named<Scores>,
    pub differences: Named<Vec<SystemDifference>>,
    /// The source of `head_to_head` and `lowest`, and of the scores in a comparison.
    pub lead_source: AnswerSource,
    pub head_to_head: Vec<HeadToHead>,
    pub human_vs_model: Named<HumanVsModel>,
    pub assisted: Assistance,
    pub writers: Option<WriterScores>,
    pub lowest: Vec<ListedReply>,
    #[serde(skip_serializing_if = "Named::is_empty")]
    pub options: Named<OptionReport>,
    /// By source, and then by system.
    #[serde(skip_serializing_if = "Named::is_empty")]
    pub profiles: Named<Named<Profile>>,
    #[serde(skip)]
    pub terms: KindTerms,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FigureWarning {
    FewDialogues,
    OneAnswerDominates,
    FewRaters,
    MarksAtEnd,
    LateSystem,
}

#[derive(Serialize)]
pub struct RaterPair {
    pub raters: [String; 2],
    /// The raters' numbers, from 1. They stand for the pseudonyms in whatever leaves the installation.
    #[serde(skip)]
    pub numbers: [usize; 2],
    pub items: usize,
    #[serde(flatten)]
    pub figures: Figures,
}

#[derive(Default, Serialize)]
pub struct Biases {
    #[serde(flatten)]
    pub figures: Figures,
    /// How many answers or items each rests on.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub bases: BTreeMap<Measure, usize>,
}

#[derive(Default, Serialize)]
pub struct JudgeReport {
    pub verdicts: usize,
    pub unparsed: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub undecided: Option<usize>,
    pub judged_items: usize,
    pub matched_items: usize,
    #[serde(flatten)]
    pub figures: Figures,
    #[serde(flatten)]
    pub biases: Biases,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub bands: BTreeMap<Measure, IntervalBand>,
    pub alt_passes: Option<bool>,
    pub alt_raters: Vec<AltRaterReport>,
    pub confusion: Vec<Vec<f64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rare_answers: Option<RareAnswers>,
}

#[derive(Serialize)]
pub struct IntervalBand {
    pub band: Option<Band>,
    pub dropped: usize,
}

#[derive(Serialize)]
pub struct AltRaterReport {
    rater: String,
    items: usize,
    p_value: f64,
    pub rejected: bool,
}

/// How the first of two systems fared against the second.
#[derive(Serialize)]
pub struct HeadToHead {
    pub systems: [String; 2],
    pub items: usize,
    pub record: WinRecord,
    pub win_rate: Figure,
}

#[derive(Serialize)]
pub struct ListedReply {
    pub item: String,
    pub system: String,
    pub score: f64,
    pub answers: usize,
}

impl QuestionReport {
    pub fn new(panel: &QuestionPanel) -> Self {
        let QuestionPanel { data, question, method, .. } = panel;
        let sources: Vec<AnswerSource> = panel.sources().collect();
        let lead = panel.lead();
        let score_each_source = || -> Vec<Scores> {
            sources.par_iter().map(|source| method.scores(data, panel.votes_of(source))).collect()
        };
        let measure_agreement = || (method.agreement(panel), rater_pairs(panel));
        let (scores, (agreement, rater_pairs)) = rayon::join(score_each_source, measure_agreement);
        let judges = judge_reports(panel, &scores[0], &scores[1..]);
        let differences: Vec<_> = scores.par_iter().map(|scores| scores.differences(method.terms().score)).collect();
        let names = || sources.iter().map(AnswerSource::name);
        let human_vs_model: Vec<_> =
            sources.iter().map(|source| method.human_vs_model(data, panel.votes_of(source))).collect();
        let assisted = Assistance::new(panel, &scores[0], &differences[0], human_vs_model[0].as_ref());
        let mut scores: Named<Scores> = names().zip(scores).collect();
        scores.values_mut().for_each(Scores::drop_estimates);
        let human_vs_model =
            names().zip(human_vs_model).filter_map(|(name, met)| Some((name, HumanVsModel { estimate: None, ..met? })));
        let mut warnings = warnings(panel, &agreement, scores.get(lead.name()));
        warnings.extend(assisted.given().filter(|own| !own.late_systems.is_empty()).map(|_| FigureWarning::LateSystem));
        let mut report = Self {
            kind: question.kind.name(),
            prompt: question.prompt.clone(),
            group: question.group.clone(),
            judges_only: question.judges_only,
            critical: question.critical,
            common_answer: common_answer(panel).map(|category| method.categories().swap_remove(category)),
            differences: names().zip(differences).collect(),
            counts: panel.counts(),
            answers: answer_counts(panel),
            warnings,
            assisted,
            agreement,
            rater_pairs,
            biases: method.biases(panel, None),
            judges,
            head_to_head: method.head_to_head(data, panel.votes_of(&lead)),
            human_vs_model: human_vs_model.collect(),
            writers: WriterScores::new(panel, panel.votes_of(&lead)),
            lead_source: lead,
            scores,
            lowest: lowest(panel),
            options: OptionReport::all(panel),
            profiles: options::profiles(panel),
            terms: method.terms(),
        };
        if data.hides_scores {
            report.drop_hints();
        }
        report
    }

    /// Takes out what could still tell which system is ahead. An item's id may name its systems, `a` may always be the same
    /// one, and so may the longer reply. A figure of all systems together moves with each that is added or retired.
    fn drop_hints(&mut self) {
        self.lowest.clear();
        self.answers = Named::default();
        self.profiles = Named::default();
        self.judges.values_mut().for_each(|judge| judge.confusion.clear());
        for option in self.options.values_mut() {
            (option.overall, option.share) = Default::default();
        }
        if !self.critical {
            self.scores.values_mut().for_each(|scores| scores.systems = Named::default());
            self.common_answer.iter_mut().for_each(|answer| *answer = "the usual answer".into());
        }
        for biases in self.judges.values_mut().map(|judge| &mut judge.biases).chain([&mut self.biases]) {
            for measure in [Measure::LengthBias, Measure::SelfPreference] {
                biases.figures.remove(&measure);
                biases.bases.remove(&measure);
            }
        }
    }

    /// The scores by the lead source.
    pub fn lead_scores(&self) -> Option<&Scores> {
        self.scores.get(self.lead_source.name())
    }

    /// The systems as the lead source ranks them.
    pub fn ranked(&self) -> Ranked<'_> {
        self.lead_scores().map(|scores| scores.ranked(self.terms.score)).unwrap_or_default()
    }

    /// The lead source's difference between two systems, in either order.
    pub fn difference(&self, one: &str, other: &str) -> Option<&SystemDifference> {
        let mut differences = self.differences.get(self.lead_source.name())?.iter();
        differences.find(|each| each.systems == [one, other] || each.systems == [other, one])
    }

    /// Humans against models, by the lead source.
    pub fn lead_human_vs_model(&self) -> Option<&HumanVsModel> {
        self.human_vs_model.get(self.lead_source.name())
    }
}

/// `judges_scores` is in the order of the panel's judges.
fn judge_reports(panel: &QuestionPanel, peoples_scores: &Scores, judges_scores: &[Scores]) -> Named<JudgeReport> {
    let reports = panel.judges.par_iter().zip(judges_scores).map(|(judge, scores)| {
        let terms = panel.method.terms();
        let mut report = match terms.compares_sets() {
            true => JudgeReport { verdicts: judge.answers, unparsed: judge.unparsed, ..JudgeReport::default() },
            false => JudgeReport::by_matches(panel, judge, scores.correlation(peoples_scores, terms.score)),
        };
        panel.method.compare(panel, judge, &mut report);
        (judge.name, report)
    });
    reports.collect::<Vec<_>>().into_iter().collect()
}

/// How often people gave each answer.
fn answer_counts(panel: &QuestionPanel) -> Named<usize> {
    if panel.method.terms().compares_sets() {
        let chose = |option| panel.sets_of(&AnswerSource::Humans).iter().filter(|set| set.has(option)).count();
        return panel.question.kind.options().iter().enumerate().map(|(n, option)| (&option.id, chose(n))).collect();
    }
    let labels = panel.method.categories();
    let mut counts = vec![0; labels.len()];
    for rating in panel.coded() {
        counts[rating.category] += 1;
    }
    labels.into_iter().zip(counts).collect()
}

/// The category of the answer that dominates. On a critical question it is the passing one, however rare.
fn common_answer(panel: &QuestionPanel) -> Option<usize> {
    let (commonest, share) = panel.ratings.commonest().filter(|_| !panel.method.terms().compares_sets())?;
    panel.method.passing_answer().or((share >= panel.method.common_share()).then_some(commonest))
}

fn warnings(panel: &QuestionPanel, agreement: &Figures, lead_scores: Option<&Scores>) -> Vec<FigureWarning> {
    let mut warnings = Vec::new();
    if agreement.values().any(Figure::has_few_clusters) || lead_scores.is_some_and(Scores::has_few_dialogues) {
        warnings.push(FigureWarning::FewDialogues);
    }
    if panel.ratings.is_lopsided() && !panel.method.terms().compares_sets() {
        warnings.push(FigureWarning::OneAnswerDominates);
    }
    if (1..ENOUGH_RATERS).contains(&panel.counts().raters) {
        warnings.push(FigureWarning::FewRaters);
    }
    if panel.method.crowds_an_end(panel.data, panel.votes_of(&panel.lead())) {
        warnings.push(FigureWarning::MarksAtEnd);
    }
    warnings
}

fn rater_pairs(panel: &QuestionPanel) -> Vec<RaterPair> {
    if panel.method.terms().compares_sets() {
        return Vec::new();
    }
    let weighted = panel.method.terms().pair == Measure::KappaQuadratic;
    let pairs = stats::rater_pairs(&panel.ratings).into_iter().map(|pair| RaterPair {
        raters: pair.raters.map(|rater| panel.data.raters[rater].pseudonym.clone()),
        numbers: pair.raters.map(|rater| rater + 1),
        items: pair.items,
        figures: std::iter::once((Measure::Kappa, pair.kappa))
            .chain(weighted.then_some((Measure::KappaQuadratic, pair.kappa_quadratic)))
            .collect(),
    });
    pairs.collect()
}

fn lowest(panel: &QuestionPanel) -> Vec<ListedReply> {
    let data = panel.data;
    let mut items: Vec<(f64, _)> = by_item(panel.votes_of(&panel.lead()))
        .filter_map(|votes| Some((panel.method.merit(data, votes)?, votes)))
        .collect();
    items.sort_by(|x, y| x.0.total_cmp(&y.0));
    match panel.method.terms().listing {
        ReplyListing::Lowest => items.truncate(LOWEST_LISTED),
        ReplyListing::AnyNo => items.retain(|(share_of_yes, _)| *share_of_yes < 1.0),
    }
    let listed = items.into_iter().filter_map(|(score, votes)| {
        let item = &data.items[votes[0].item()];
        let answers = by_rater(votes).count();
        Some(ListedReply { item: item.name.clone(), system: data.systems[item.a?.system].name.clone(), score, answers })
    });
    listed.collect()
}

impl JudgeReport {
    /// What follows from counting the votes that match the raters'.
    fn by_matches(panel: &QuestionPanel, judge: &Judge, ranks: RankCorrelation) -> Self {
        let data = panel.data;
        let method = &panel.method;
        let verdicts = panel.verdicts(judge);
        let compared = stats::compare_judge(&panel.ratings, &verdicts);
        let alt = stats::alt_test(&panel.ratings, &verdicts, method.scoring(), data.definition.alt_test_epsilon);
        Self {
            verdicts: judge.answers,
            unparsed: judge.unparsed,
            undecided: judge.undecided,
            rare_answers: common_answer(panel).map(|common| stats::rare_answers(&panel.ratings, &verdicts, common)),
            judged_items: compared.judged_units,
            matched_items: compared.matched_units,
            figures: Figures::from([
                (Measure::HhMatched, compared.hh_matched),
                (Measure::JhMatched, compared.jh_matched),
                (Measure::Gap, compared.gap),
                (Measure::JhKappa, compared.jh_kappa),
                (Measure::HhPooled, compared.hh_pooled),
                (Measure::JhPooled, compared.jh_pooled),
                (Measure::JhKappaPooled, compared.jh_kappa_pooled),
                (Measure::VsMajority, compared.vs_majority),
                (Measure::AltWinningRate, alt.winning_rate),
                (Measure::AltAdvantage, alt.advantage),
                (Measure::KendallTau, ranks.kendall_tau_b),
                (Measure::Spearman, ranks.spearman),
            ]),
            biases: method.biases(panel, Some(judge)),
            bands: BTreeMap::new(),
            alt_passes: alt.passes(),
            alt_raters: (alt.raters.iter())
                .map(|each| AltRaterReport {
                    rater: data.raters[each.rater].pseudonym.clone(),
                    items: each.units,
                    p_value: each.p_value,
                    rejected: each.rejected,
                })
                .collect(),
            confusion: compared.confusion,
        }
    }
}
