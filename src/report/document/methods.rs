//! A methods paragraph, from the study's own settings and counts.

use super::{Block, Writer, distinct, listed};
use crate::base::prose::{count, number};
use crate::report::measure::Measure;
use crate::report::question::JudgeReport;
use crate::report::source::AnswerSource;
use crate::report::wording::with_interval;
use crate::study::{ItemShape, Question};

impl Writer<'_> {
    pub fn methods(&self) -> Vec<Block> {
        if self.report.counts.ratings == 0 && self.judge_names().is_empty() {
            vec![Block::Text("The methods paragraph is written once there are ratings or verdicts.".into())]
        } else {
            let sentences = [
                self.design(),
                self.writer_methods(),
                self.rating(),
                self.judging(),
                self.model_methods(),
                self.analysis(),
            ]
            .concat();
            let rest = "It cannot know who the raters were, how they were recruited and paid, or who approved the \
                        study. Add those, and how any imported ratings were collected.";
            let mut blocks = vec![Block::Passage(sentences.join(" ")), Block::Aside(rest.into())];
            blocks.extend(self.model_prompts());
            blocks
        }
    }

    fn analysis(&self) -> Vec<String> {
        let scored = self
            .questions
            .iter()
            .filter(|question| question.results.scores.values().any(|scores| !scores.systems.is_empty()));
        let mut sentences = distinct(scored.map(|question| question.results.terms.scoring.to_owned()));
        let scores = || {
            self.questions
                .iter()
                .flat_map(|question| question.results.scores.values())
                .flat_map(|scores| scores.systems.values())
        };
        if scores().any(|score| score.value(Measure::EloStrengthWeighted).is_some()) {
            sentences.push("In strength-weighted Elo a win counts up to 0.95 by its strength, in even steps.".into());
        }
        sentences.push(
            "Unless stated otherwise, 95% intervals are clustered by dialogue and treat the raters as fixed: a \
             leave-one-dialogue-out jackknife for coefficients, a sandwich estimator for scores and their paired \
             differences, and Wilson’s interval on the effective sample size for rates."
                .into(),
        );
        if self.report.coverage.variants > 0 {
            sentences.push("A dialogue and its variants were one cluster.".into());
        }
        if scores().flat_map(|score| score.figures.values()).any(|figure| figure.ci95_raters().is_some()) {
            sentences
                .push("Claims about systems and groups rest on intervals that are clustered by rater as well.".into());
        }
        sentences.push(format!("The analysis used blindpair {}.", env!("CARGO_PKG_VERSION")));
        sentences
    }

    /// Each judge's report on each question, without the ensemble's.
    fn single_judges(&self) -> impl Iterator<Item = (&str, &JudgeReport)> {
        let judges = self.questions.iter().flat_map(|question| question.results.judges.iter());
        judges.filter(|(name, _)| AnswerSource::named(name) != AnswerSource::Ensemble)
    }

    fn judge_names(&self) -> Vec<&str> {
        distinct(self.single_judges().map(|(name, _)| name))
    }

    fn design(&self) -> Vec<String> {
        let report = self.report;
        let all = &self.report.coverage.all;
        let mut sentences = Vec::new();
        sentences.extend(report.synthetic.then(|| "The data are synthetic.".to_owned()));
        sentences.extend(report.selection.in_words().map(|only| format!("{only} were analysed.")));
        let item = match report.definition.item_shape() {
            ItemShape::Pair => "two replies to one dialogue",
            ItemShape::Single => "one reply to a dialogue",
        };
        sentences.push(format!(
            "The study had {} from {}, an item being {item}.",
            count(all.planned + all.judges_only, "item"),
            count(report.coverage.systems.len(), "system")
        ));
        if all.judges_only > 0 {
            sentences.push(format!("Of these, {} were set for human raters.", number(all.planned)));
        }
        let asked: Vec<&Question> = report.definition.questions.iter().filter(|question| !question.is_text()).collect();
        let forms = distinct(asked.iter().map(|question| form(question))).into_iter().map(|shared| {
            let alike = asked.iter().filter(|question| form(question) == shared);
            format!(
                "{} ({shared})",
                listed(&alike.map(|question| format!("“{}”", question.prompt)).collect::<Vec<_>>())
            )
        });
        let verb = if asked.len() == 1 { "question was" } else { "questions were" };
        sentences.push(format!("The {verb} {}.", forms.collect::<Vec<_>>().join("; ")));
        sentences
    }

    fn rating(&self) -> Vec<String> {
        let report = self.report;
        let counts = self.report.counts;
        let all = &self.report.coverage.all;
        if counts.ratings == 0 {
            return vec!["No human ratings were analysed.".into()];
        }
        let mut sentences = vec![format!(
            "In all, {} gave {} of {} in {}, against a target of {} an item{}.",
            count(counts.raters, "rater"),
            count(counts.ratings, "rating"),
            count(counts.items, "item"),
            count(counts.dialogues, "dialogue"),
            report.settings.ratings_per_item,
            if all.under_k + all.over_k == 0 || !report.selection.has_every_rater() {
                String::new()
            } else {
                format!(" ({} fell short of it and {} exceeded it)", number(all.under_k), number(all.over_k))
            }
        )];
        sentences.push(self.consent_and_blinding());
        if all.skips + all.retired > 0 {
            sentences.push(format!(
                "We treated {} and {} as missing.",
                count(all.skips, "skip"),
                count(all.retired, "retired item")
            ));
        }
        if let Some(excluded) = &report.exclusions {
            sentences.push(format!(
                "We excluded {}, with {}.",
                count(excluded.raters, "further rater"),
                count(excluded.ratings, "rating")
            ));
        }
        sentences.extend(self.lead_alpha());
        sentences
    }

    fn consent_and_blinding(&self) -> String {
        let order = match self.report.definition.item_shape() {
            ItemShape::Pair => ", and the order of the two replies was randomised and balanced within each item",
            ItemShape::Single => "",
        };
        let imported = self.report.imported;
        let collected = self.report.counts.ratings - imported;
        if imported == 0 {
            format!("Raters gave consent and were not told which system wrote a reply{order}.")
        } else if collected == 0 {
            "All ratings were imported from files.".to_owned()
        } else {
            format!(
                "Of the ratings, {} were imported from files. For the other {}, raters gave consent and were not told \
                 which system wrote a reply{order}.",
                number(imported),
                number(collected)
            )
        }
    }

    /// The sentence on the lead question's alpha; `None` if that is undefined.
    fn lead_alpha(&self) -> Option<String> {
        let results = self.lead.results;
        results.agreement.get(&results.terms.agreement)?.value()?;
        let level = if results.terms.agreement == Measure::AlphaOrdinal { "ordinal" } else { "nominal" };
        let alpha = with_interval(&results.agreement, results.terms.agreement);
        let mut sentence = format!("On “{}”, Krippendorff’s {level} α was {alpha}", results.prompt);
        if results.agreement.contains_key(&Measure::AlphaNominalSym) {
            let symmetrised = with_interval(&results.agreement, Measure::AlphaNominalSym);
            sentence += &format!(", or {symmetrised} when symmetrised over which reply is listed first");
        }
        Some(sentence + ".")
    }

    fn judging(&self) -> Vec<String> {
        let names = self.judge_names();
        if names.is_empty() {
            return Vec::new();
        }
        let answers: usize = self.single_judges().map(|(_, judge)| judge.verdicts).sum();
        let unparsed: usize = self.single_judges().map(|(_, judge)| judge.unparsed).sum();
        let mut sentences = vec![format!(
            "We analysed {} by {} ({}), of which {} held no readable verdict and counted as missing.",
            count(answers, "answer"),
            count(names.len(), "automatic judge"),
            listed(&names),
            number(unparsed)
        )];
        let skipping: Vec<_> = (self.report.definition.judges.iter())
            .filter(|(name, entry)| !entry.skips.is_empty() && names.contains(&name.as_str()))
            .map(|(name, entry)| format!("{name} on {}", listed(&entry.skips)))
            .collect();
        if !skipping.is_empty() {
            sentences.push(format!("We left out the verdicts of {}.", skipping.join("; ")));
        }
        sentences.extend(self.judging_methods());
        sentences
    }

    /// A sentence for each method that was applied to the judges.
    fn judging_methods(&self) -> Vec<String> {
        let settings = &self.report.settings;
        let judges = || self.questions.iter().flat_map(|question| question.results.judges.values());
        let mut sentences = Vec::new();
        if judges().any(|judge| judge.biases.bases.get(&Measure::OrderConsistency).is_some_and(|n| *n > 0)) {
            sentences.push("Where a judge saw both orders, each counted as half of its vote.".into());
        }
        if !settings.ensemble.is_empty() {
            let rule = match self.report.definition.item_shape() {
                ItemShape::Pair => "the side that their mean score favoured",
                ItemShape::Single => "their lower median on a scale, and otherwise their majority",
            };
            sentences.push(format!("An ensemble of {} took {rule}.", count(settings.ensemble.len(), "judge")));
        }
        if judges().any(|judge| judge.matched_items > 0) {
            let sentence = "Judge–rater agreement was compared with rater–rater agreement on the same items, those \
                            with a verdict and at least two ratings.";
            sentences.push(sentence.into());
        }
        if judges().any(|judge| judge.alt_passes.is_some()) {
            sentences.push(format!(
                "We ran the alternative annotator test (Calderon, Reichart and Dror) with ε = {}.",
                settings.alt_test_epsilon
            ));
        }
        if judges().any(|judge| judge.bands.values().any(|banded| banded.band.is_some())) {
            sentences.push(format!(
                "On scales, judges were compared with the raters’ mean by ICC(3,1) and ICC(2,1), over items and over \
                 systems’ means; intervals over systems are percentiles of {} resamples of systems (seed {}), without \
                 those outside 0 to 1.",
                number(settings.bootstrap_resamples),
                settings.bootstrap_seed
            ));
        }
        sentences
    }
}

/// How a question is answered.
fn form(question: &Question) -> String {
    let form = question.kind.in_methods();
    if question.judges_only { format!("{form}, for judges only") } else { form }
}
