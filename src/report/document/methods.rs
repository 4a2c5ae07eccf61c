//! A methods paragraph, from the study's own settings and counts.

use super::{Block, Writer, distinct, listed};
use crate::base::prose::{count, number};
use crate::report::measure::Measure;
use crate::report::question::JudgeReport;
use crate::report::source::AnswerSource;
use crate::report::wording::with_interval;
use crate::stats::SHUFFLES;
use crate::study::{ItemShape, Question};

impl Writer<'_> {
    pub fn methods(&self) -> Vec<Block> {
        if self.report.counts.ratings == 0 && self.judge_names().is_empty() {
            vec![Block::Text("The methods paragraph is written once there are ratings or verdicts.".into())]
        } else {
            let mut blocks = vec![Block::Passage(self.paragraphs().join(" ")), Block::Aside(self.unknowns())];
            blocks.extend(self.model_prompts());
            blocks
        }
    }

    /// On the material, the raters, the judges and models, and the analysis.
    pub fn paragraphs(&self) -> Vec<String> {
        let paragraphs = [
            [self.design(), self.thread_methods(), self.writer_methods()].concat(),
            self.registration().into_iter().chain(self.hiding()).collect(),
            self.rating(),
            [self.judging(), self.model_methods()].concat(),
            self.analysis(),
        ];
        paragraphs.iter().filter(|sentences| !sentences.is_empty()).map(|sentences| sentences.join(" ")).collect()
    }

    /// What the methods cannot say, for their author to add.
    pub fn unknowns(&self) -> String {
        let unknown = [
            self.sources().is_none().then_some("where the dialogues came from"),
            self.report.provenance.draws.is_empty().then_some("how the dialogues were chosen"),
            Some("who the raters were"),
            Some("their pay"),
            (self.report.imported > 0).then_some("how the imported ratings were collected"),
            Some("who approved the study"),
        ];
        format!("The study does not record {}. Add that.", listed(&Vec::from_iter(unknown.into_iter().flatten())))
    }

    /// The sentences on choices and coded reasons.
    fn labelling(&self) -> Vec<String> {
        let choices =
            || self.questions.iter().map(|question| question.results).filter(|results| !results.options.is_empty());
        let sentences = [
            (choices().next().is_some() && self.report.definition.deciding_question().is_some())
                .then(|| "The options behind a system’s wins are those ticked in the votes that preferred it.".to_owned()),
            choices().any(|results| results.terms.compares_sets() && results.counts.pairable_items > 0)
                .then(|| "Agreement on sets of options is Krippendorff’s α with the MASI distance.".to_owned()),
            choices().any(|results| results.judges.values().any(|judge| judge.judged_items > 0)).then(|| {
                format!(
                    "A judge’s options were set against each rater’s in turn, by micro and macro F1 and by the Jaccard index, whose \
                     chance level is its mean over {SHUFFLES} shuffles of the judge’s answers among items."
                )
            }),
            choices().any(|results| !results.profiles.is_empty())
                .then(|| "A system’s variety is one over the sum of its options’ squared shares of all that were chosen.".to_owned()),
            choices().any(|results| results.options.get("realization").and(results.options.get("neutral")).is_some() && results.options.len() == 28)
                .then(|| "The emotions are the 27 of GoEmotions, and neutral.".to_owned()),
            self.report.reason_codes.as_ref().map(|codes| {
                format!(
                    "With the systems hidden, {} applied {} to {} in random order, up to two coding each; no coder saw another’s codes before giving their own.",
                    count(codes.coders, "coder"),
                    count(codes.codes.values().filter(|code| !code.sources.is_empty()).count(), "code"),
                    codes.reasons_in_words()
                )
            }),
        ];
        sentences.into_iter().flatten().collect()
    }

    pub fn analysis(&self) -> Vec<String> {
        let scored = self.questions.iter().filter(|question| {
            !question.results.options.is_empty()
                || question.results.scores.values().any(|scores| !scores.systems.is_empty())
        });
        let mut sentences = distinct(scored.map(|question| question.results.terms.scoring.to_owned()));
        sentences.extend(self.labelling());
        let scores = || {
            self.questions
                .iter()
                .flat_map(|question| question.results.scores.values())
                .flat_map(|scores| scores.systems.values())
        };
        if scores().any(|score| score.value(Measure::EloStrengthWeighted).is_some()) {
            sentences.push("In strength-weighted Elo a win counts up to 0.95 by its strength, in even steps.".into());
        }
        sentences.extend(self.assistance());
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
        sentences.extend(self.sources().into_iter().chain(self.draws()));
        let variants = report.coverage.variants;
        sentences.extend(
            (variants > 0).then(|| format!("The material included {} of other dialogues.", count(variants, "variant"))),
        );
        let items = count(all.planned + all.judges_only, "item");
        let systems = count(report.coverage.systems.len(), "system");
        sentences.push(match report.definition.item_shape() {
            ItemShape::Pair => {
                format!("The study had {items} from {systems}, an item being two replies to one dialogue.")
            }
            ItemShape::Single => {
                format!("The study had {items} from {systems}, an item being one reply to a dialogue.")
            }
            ItemShape::Dialogue => format!("The study had {items}, an item being a dialogue with no reply."),
        });
        if all.judges_only > 0 {
            sentences.push(format!("Of these, {} were set for human raters.", number(all.planned)));
        }
        sentences.extend(self.item_sampling());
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
        let unanswered = self.questions.iter().map(|question| question.results);
        let unanswered = unanswered.filter(|results| results.counts.ratings == 0 && results.judges.is_empty());
        let unanswered = Vec::from_iter(unanswered.map(|results| format!("“{}”", results.prompt)));
        sentences.extend((!unanswered.is_empty()).then(|| format!("Nobody answered {}.", listed(&unanswered))));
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
            "In all, {} gave {} of {} in {}, against a target of {}{}.",
            count(counts.raters, "rater"),
            count(counts.ratings, "rating"),
            count(counts.items, "item"),
            count(counts.dialogues, "dialogue"),
            match report.definition.overlap_share {
                Some(_) => report.definition.ratings_in_words(),
                None => format!("{} an item", report.settings.ratings_per_item),
            },
            if all.under_k + all.over_k == 0 || !report.selection.has_every_rater() {
                String::new()
            } else {
                format!(" ({} fell short of it and {} exceeded it)", number(all.under_k), number(all.over_k))
            }
        )];
        sentences.extend(self.recruitment().filter(|_| counts.ratings > report.imported));
        sentences.push(self.consent_and_blinding());
        sentences.extend(self.checks());
        if all.skips + all.retired > 0 {
            sentences.push(format!(
                "We treated {} and {} as missing.",
                count(all.skips, "skip"),
                count(all.retired, "retired item")
            ));
        }
        sentences.extend(self.excluded());
        sentences.extend(self.lead_alpha());
        sentences
    }

    pub fn consent_and_blinding(&self) -> String {
        let blinding = match self.report.definition.item_shape() {
            ItemShape::Pair => {
                " and were not told which system wrote a reply, and the order of the two replies was randomised and balanced \
                 within each item"
            }
            ItemShape::Single => " and were not told which system wrote a reply",
            ItemShape::Dialogue => "",
        };
        let imported = self.report.imported;
        let collected = self.report.counts.ratings - imported;
        if imported == 0 {
            format!("Raters gave consent{blinding}.")
        } else if collected == 0 {
            "All ratings were imported from files.".to_owned()
        } else {
            format!(
                "Of the ratings, {} were imported from files. For the other {}, raters gave consent{blinding}.",
                number(imported),
                number(collected)
            )
        }
    }

    /// The sentence on the lead question's alpha; `None` if that is undefined.
    fn lead_alpha(&self) -> Option<String> {
        let results = self.lead.results;
        results.agreement.get(&results.terms.agreement)?.value()?;
        let level = match results.terms.agreement {
            Measure::AlphaOrdinal => "ordinal α",
            Measure::AlphaMasi => "α with the MASI distance",
            _ => "nominal α",
        };
        let alpha = with_interval(&results.agreement, results.terms.agreement);
        let mut sentence = format!("On “{}”, Krippendorff’s {level} was {alpha}", results.prompt);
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
            "We analysed {} by {} ({}), an answer being to one question about one item in one order. Of those, {} held no readable verdict and counted as missing.",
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
            let ranks = || self.questions.iter().map(|question| question.results.kind.ranks());
            let rule = match self.report.definition.item_shape() {
                ItemShape::Pair => "the side that their mean score favoured",
                ItemShape::Single | ItemShape::Dialogue => {
                    "their lower median on a scale, and otherwise their majority"
                }
            };
            let on_choices = "their commonest option on a choice, or of several options those that most of them ticked";
            let rules = [ranks().any(|ranks| ranks).then_some(rule), ranks().any(|ranks| !ranks).then_some(on_choices)];
            let rules = Vec::from_iter(rules.into_iter().flatten()).join(", and ");
            sentences.push(format!("An ensemble of {} took {rules}.", count(settings.ensemble.len(), "judge")));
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
