//! Every reference value from public libraries whose statistic the report defines.

use std::collections::BTreeMap;

use serde_json::{Value, from_value, json};

use super::super::cohen::{AnswerPair, kappa};
use super::super::graph::components;
use super::super::inference::{benjamini_yekutieli, holm, t_quantile, wilson};
use super::super::logistic::{DesignRow, Fit, fit};
use super::super::means::rate_se;
use super::super::wins::contests;
use super::super::*;
use super::{elo, game, ranking, win_rates};

const REFERENCE: &str = include_str!("../../../tests/fixtures/reference.json");

/// Our results by the reference's key. An undefined one is its reason, as a string.
type Results = BTreeMap<String, Value>;

/// Checks every case of a kind, and returns how many expected values were compared.
fn compare(kind: &str, compute: impl Fn(&Value) -> Results) -> usize {
    let reference: Value = serde_json::from_str(REFERENCE).unwrap();
    let mut compared = 0;
    for case in reference["cases"].as_array().unwrap().iter().filter(|case| case["kind"] == kind) {
        for (key, ours) in compute(&case["input"]) {
            let Some(expected) = case["expected"].get(&key) else { continue };
            let theirs = expected.get("reason").unwrap_or(&expected["value"]);
            let tolerance = expected["tol"].as_f64().unwrap_or(0.0);
            assert!(close(&ours, theirs, tolerance), "{} {key}: {ours} is not {theirs}", case["name"]);
            compared += 1;
        }
    }
    compared
}

fn close(x: &Value, y: &Value, tolerance: f64) -> bool {
    match (x, y) {
        (Value::Array(x), Value::Array(y)) => {
            x.len() == y.len() && x.iter().zip(y).all(|(x, y)| close(x, y, tolerance))
        }
        (Value::Number(x), Value::Number(y)) => (x.as_f64().unwrap() - y.as_f64().unwrap()).abs() <= tolerance,
        _ => x == y,
    }
}

fn results<const N: usize>(values: [(&str, Value); N]) -> Results {
    values.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}

fn value(figure: Figure) -> Value {
    figure.reason().map_or(json!(figure.value()), |reason| json!(reason))
}

fn numbers(value: &Value) -> Vec<f64> {
    from_value(value.clone()).unwrap()
}

fn category(input: &Value, answer: &Value) -> Option<usize> {
    match input["categories"].as_array() {
        Some(categories) => categories.iter().position(|category| category == answer),
        None => answer.as_u64().map(|point| point as usize),
    }
}

fn cluster(input: &Value, row: usize) -> usize {
    input["cluster"][row].as_u64().map_or(row, |cluster| cluster as usize)
}

fn ratings(input: &Value) -> Ratings {
    let mut ratings = Vec::new();
    for (unit, row) in input["ratings"].as_array().unwrap().iter().enumerate() {
        for (rater, answer) in row.as_array().unwrap().iter().enumerate() {
            let cluster = cluster(input, unit);
            ratings.extend(category(input, answer).map(|category| CodedRating { cluster, unit, rater, category }));
        }
    }
    Ratings::new(input["categories"].as_array().map_or(11, Vec::len), ratings)
}

fn plain_and_symmetrised(input: &Value, compute: impl Fn(&Ratings) -> Results) -> Results {
    let ratings = ratings(input);
    let symmetrised = compute(&ratings.symmetrised()).into_iter().map(|(key, value)| (key + "_sym", value));
    symmetrised.chain(compute(&ratings)).collect()
}

#[test]
fn agreement_meets_the_reference() {
    let compute = |ratings: &Ratings| {
        results([
            ("percent_agreement", value(percent_agreement(ratings))),
            ("alpha_nominal", value(alpha(ratings, Level::Nominal))),
            ("alpha_ordinal", value(alpha(ratings, Level::Ordinal))),
            ("alpha_interval", value(alpha(ratings, Level::Interval))),
            ("fleiss_kappa", value(fleiss_kappa(ratings))),
            ("gwet_ac1", value(gwet(ratings, Weights::Identity))),
            ("gwet_ac2_quadratic", value(gwet(ratings, Weights::Quadratic))),
        ])
    };
    assert_eq!(compare("agreement", |input| plain_and_symmetrised(input, compute)), 173);
}

#[test]
fn cohens_kappa_meets_the_reference() {
    let compute = |ratings: &Ratings| {
        let cells = (ratings.units().filter(|unit| unit.is_pairable())).map(|unit| {
            let first = unit.ratings[0].get().category;
            let second = unit.ratings[1].get().category;
            (unit.cluster(), AnswerPair { first, second, weight: 1.0 })
        });
        let [plain, quadratic] =
            [Weights::Identity, Weights::Quadratic].map(|weights| kappa(cells.clone(), ratings.categories(), weights));
        let listed: Vec<_> = rater_pairs(ratings).iter().map(|pair| (pair.kappa, pair.kappa_quadratic)).collect();
        assert_eq!(listed, Vec::from_iter((cells.count() >= 10).then_some((plain, quadratic))));
        results([("kappa", value(plain)), ("kappa_quadratic", value(quadratic))])
    };
    assert_eq!(compare("cohen", |input| plain_and_symmetrised(input, compute)), 22);
}

#[test]
fn iccs_meet_the_reference() {
    let compute = |input: &Value| {
        let of = |form| value(icc(&ratings(input), form));
        results([
            ("icc_2_1", of(IccForm::Agreement)),
            ("icc_3_1", of(IccForm::Consistency)),
            ("icc_2_k", of(IccForm::AgreementOfMean)),
        ])
    };
    assert_eq!(compare("icc", compute), 18);
}

#[test]
fn judge_figures_meet_the_reference() {
    let compute = |input: &Value| {
        let ratings = &ratings(input);
        let answers = input["judge"].as_array().unwrap().iter().map(|answer| category(input, answer));
        let verdicts: Vec<_> = answers.clone().map(|answer| answer.map(CodedVerdict::Category)).collect();
        let mirrored = answers.map(|answer| answer.map(|c| CodedVerdict::Category(ratings.categories() - 1 - c)));
        let mut both = verdicts.clone();
        both.truncate(ratings.units().last().unwrap().ratings[0].get().unit + 1);
        both.extend(mirrored);
        // The reference pools human pairs over all items; we do so over those with a verdict.
        let everywhere = vec![Some(CodedVerdict::Category(0)); verdicts.len()];
        let scoring = if input["scoring"] == "accuracy" { Scoring::Accuracy } else { Scoring::NegativeRmse };
        let judge = compare_judge(ratings, &verdicts);
        let test = alt_test(ratings, &verdicts, scoring, input["epsilon"].as_f64().unwrap());
        results([
            ("hh_matched", value(judge.hh_matched)),
            ("jh_matched", value(judge.jh_matched)),
            ("jh_kappa", value(judge.jh_kappa)),
            ("jh_kappa_sym", value(compare_judge(&ratings.symmetrised(), &both).jh_kappa)),
            ("jh_pooled", value(judge.jh_pooled)),
            ("jh_pooled_no_ties", value(compare_without_ties(ratings, &verdicts).jh_pooled_no_ties)),
            ("hh_pooled", value(compare_judge(ratings, &everywhere).hh_pooled)),
            ("hh_pooled_no_ties", value(compare_without_ties(ratings, &everywhere).hh_pooled_no_ties)),
            ("alt_raters", test.raters.iter().map(|each| each.rater).collect()),
            ("alt_p_values", test.raters.iter().map(|each| each.p_value).collect()),
            ("alt_advantage", value(test.advantage)),
            ("alt_winning_rate", value(test.winning_rate)),
        ])
    };
    assert_eq!(compare("judge", compute), 54);
}

/// Weights become repeats: all are multiples of a quarter, and no figure here depends on their scale.
fn comparisons(input: &Value) -> Vec<Comparison> {
    let [a, b, y] = ["a", "b", "y"].map(|key| numbers(&input[key]));
    let repeated = (0..y.len()).flat_map(|item| {
        let outcome = [PairOutcome::B, PairOutcome::Tie, PairOutcome::A][(2.0 * y[item]) as usize];
        let cluster = cluster(input, item);
        let a = a[item] as usize;
        let b = b[item] as usize;
        let repeats = input["weight"][item].as_f64().map_or(1, |weight| (4.0 * weight) as usize);
        std::iter::repeat_n(Comparison { cluster, ..game(item, a, b, outcome) }, repeats)
    });
    let mut comparisons: Vec<Comparison> = repeated.collect();
    comparisons.sort_by_key(|each| each.cluster);
    comparisons
}

fn fit_rows<const N: usize>(input: &Value, systems: usize, cluster: fn(&Comparison) -> usize) -> Fit {
    let row = |each: &Comparison| DesignRow::<N> {
        cluster: cluster(each),
        a: each.a,
        b: each.b,
        covariates: std::array::from_fn(|i| input["covariates"][each.item][i].as_f64().unwrap()),
        points: each.score,
        games: 1.0,
    };
    fit(systems, &comparisons(input).iter().map(row).collect::<Vec<_>>()).unwrap()
}

fn errors(fit: &Fit) -> Vec<f64> {
    (0..fit.parameters.len()).map(|i| fit.covariance[i][i].sqrt()).collect()
}

#[test]
fn bradley_terry_meets_the_reference() {
    let compute = |input: &Value| {
        let systems = input["systems"].as_u64().unwrap() as usize;
        let comparisons = comparisons(input);
        let ranking = ranking(systems, &comparisons);
        let elos = ranking.systems.iter().map(|standing| elo(&standing.plain));
        let log_odds = |elo: f64| elo * std::f64::consts::LN_10 / 400.0;
        let scores: Value = elos.clone().map(|elo| elo.value().map(|elo| log_odds(elo - 1500.0))).collect();
        let mut results = results([
            ("components", json!(components(systems, &contests(comparisons.into_iter()).collect::<Vec<_>>()))),
            ("groups", json!(ranking.groups)),
            ("scores", ranking.split.map_or(scores.clone(), |reason| json!(reason))),
            ("scores_within_group", scores),
        ]);
        if ranking.split.is_none() {
            results.insert("se_hc0".into(), json!(errors(&fit_rows::<0>(input, systems, |each| each.item))));
            // Recovered from the published interval, so that its factor and quantile are tested too.
            let g = fit_rows::<0>(input, systems, |each| each.cluster).clusters;
            let factor = 2.0 * t_quantile(g - 1) * (g as f64 / (g - 1) as f64).sqrt();
            let se = elos.map(|elo| elo.ci95().map(|[low, high]| log_odds(high - low) / factor));
            results.insert("se_cr0".into(), se.collect());
        }
        if input.get("covariates").is_some() {
            let fit = fit_rows::<2>(input, systems, |each| each.cluster);
            results.insert("controlled_scores".into(), json!(fit.parameters[..systems]));
            results.insert("coefficients".into(), json!(fit.parameters[systems..]));
            results.insert("controlled_se_cr0".into(), json!(errors(&fit)[..systems]));
            results.insert("coefficients_se_cr0".into(), json!(errors(&fit)[systems..]));
        }
        results
    };
    assert_eq!(compare("bradley_terry", compute), 67);
}

#[test]
fn clustered_intervals_meet_the_reference() {
    let compute = |input: &Value| {
        let ratings = ratings(input);
        let comparisons = ratings.units().flat_map(|unit| unit.ratings).map(|rating| {
            let outcome = [PairOutcome::A, PairOutcome::Tie, PairOutcome::B][rating.get().category];
            Comparison { cluster: rating.get().cluster, ..game(rating.get().unit, 0, 1, outcome) }
        });
        let win_rate = win_rates(2, &comparisons.collect::<Vec<_>>())[0];
        let means: Vec<_> = (ratings.units())
            .map(|unit| (unit.cluster(), (unit.counts[0] + unit.counts[1] / 2.0) / unit.size()))
            .collect();
        let alpha = alpha(&ratings, Level::Nominal);
        let [low, high] = alpha.ci95().unwrap();
        results([
            ("win_rate", value(win_rate)),
            ("win_rate_se", json!(rate_se(&means, win_rate.value().unwrap(), win_rate.clusters().unwrap()))),
            ("win_rate_wilson_ci95", json!(win_rate.ci95())),
            ("alpha_nominal", value(alpha)),
            ("alpha_nominal_se_jackknife", json!((high - low) / 2.0 / t_quantile(alpha.clusters().unwrap() - 1))),
        ])
    };
    assert_eq!(compare("clustered", compute), 5);
}

#[test]
fn wilsons_interval_meets_the_reference() {
    let compute = |input: &Value| {
        let [successes, trials] = ["successes", "trials"].map(|key| input[key].as_f64().unwrap());
        results([("wilson_ci95", json!(wilson(successes / trials, trials, t_quantile(usize::MAX))))])
    };
    assert_eq!(compare("proportion", compute), 4);
}

#[test]
fn corrections_meet_the_reference() {
    let compute = |input: &Value| {
        let p = numbers(&input["p"]);
        results([("holm", json!(holm(&p))), ("benjamini_yekutieli", json!(benjamini_yekutieli(&p)))])
    };
    assert_eq!(compare("p_adjust", compute), 2);
}

#[test]
fn rank_correlations_meet_the_reference() {
    let compute = |input: &Value| {
        let scores = numbers(&input["x"]).into_iter().zip(numbers(&input["y"])).map(Into::into);
        let correlation = rank_correlation(&scores.collect::<Vec<_>>());
        results([("kendall_tau_b", value(correlation.kendall_tau_b)), ("spearman", value(correlation.spearman))])
    };
    assert_eq!(compare("correlation", compute), 2);
}
