//! Owners whose pods keep coming and going.

use std::collections::BTreeMap;

use super::{Context, Detection, Trouble, churn_story::story, context::About, key};
use crate::{
    model::*,
    settings::ChurnSettings,
    state::{History, Tally, total, within},
};

const SLOW_LOOP_PODS: u32 = 10;

#[derive(Clone, Copy, PartialEq)]
pub enum Pattern {
    Storm,
    SlowLoop,
    HighTurnover,
}

pub struct Churn<'a> {
    pub pattern: Pattern,
    pub since: Time,
    pub tallies: &'a [Tally],
}

pub fn detect(context: &Context, found: &mut Detection) {
    for (owner, history) in &context.cluster.histories {
        let reported = || (context.reported)(&key(Signal::PodChurn, owner.clone()));
        let Some(churn) = storm(context, history, reported)
            .or_else(|| slow_loop(context, history))
            .or_else(|| high_turnover(context, history, reported))
        else {
            continue;
        };
        let cause = churn.cause(history, context);
        let failed_tasks: u32 = churn
            .tallies
            .iter()
            .filter(|tally| tally.failed_task)
            .map(|tally| tally.pods)
            .sum();
        let about = About {
            object: owner.clone(),
            uid: Uid::default(),
            shape: Some(&history.shape),
            node: None,
        };
        found.troubles.push(Trouble {
            due: true,
            critical: churn.pattern == Pattern::Storm && failed_tasks * 2 <= total(churn.tallies),
            ..context.trouble(
                Signal::PodChurn,
                about,
                cause,
                churn.since,
                story(context, owner, history, &churn, cause),
            )
        });
    }
}

fn storm<'a>(
    context: &Context,
    history: &'a History,
    reported: impl Fn() -> bool,
) -> Option<Churn<'a>> {
    let settings = &context.settings.churn;
    let running = history
        .storm
        .filter(|storm| context.now.since(storm.last_loud) < settings.storm_quiet);
    let end = if history.is_storming(context.now, settings) {
        context.now
    } else {
        running.filter(|_| reported())?.last_loud
    };
    let tallies = within(
        &history.wasted,
        end,
        settings.storm_window * ChurnSettings::STORM_WINDOWS,
    );
    Some(Churn {
        pattern: Pattern::Storm,
        since: running.map_or(tallies.first()?.at, |storm| storm.began),
        tallies,
    })
}

fn slow_loop<'a>(context: &Context, history: &'a History) -> Option<Churn<'a>> {
    let settings = &context.settings.churn;
    // A storm that is over must not come back as a slow loop.
    let since_storm = history
        .storm
        .map(|storm| context.now.since(storm.last_loud + settings.storm_window));
    let tallies = within(
        &history.replaced,
        context.now,
        since_storm
            .unwrap_or(Seconds::MAX)
            .min(settings.slow_loop_window),
    );
    let (first, last) = (tallies.first()?.at, tallies.last()?.at);
    let spread = last.since(first) >= settings.slow_loop_window / 2;
    // Two bursts, half an hour apart, are not a loop.
    let unbroken = tallies
        .windows(2)
        .all(|pair| pair[1].at.since(pair[0].at) < settings.slow_loop_window / 2);
    let goes_on = context.now.since(last) <= 2 * settings.short_life();
    (total(tallies) >= SLOW_LOOP_PODS && spread && unbroken && goes_on).then_some(Churn {
        pattern: Pattern::SlowLoop,
        since: first,
        tallies,
    })
}

/// One pod a second on average, with no idle window. Half that keeps a finding up, so that it does not flap at the line.
fn high_turnover<'a>(
    context: &Context,
    history: &'a History,
    reported: impl Fn() -> bool,
) -> Option<Churn<'a>> {
    let window = context.settings.churn.storm_window;
    let span = window * ChurnSettings::TURNOVER_WINDOWS;
    let tallies = within(&history.turned_over, context.now, span);
    let pods = i64::from(total(tallies));
    let steady = || {
        (0..ChurnSettings::TURNOVER_WINDOWS).all(|index| {
            i64::from(total(within(tallies, context.now - index * window, window))) * 3 >= window
        })
    };
    let holds = (pods * 100 >= span * 98 && steady()) || (pods * 2 >= span && reported());
    holds.then_some(Churn {
        pattern: Pattern::HighTurnover,
        since: tallies.first()?.at,
        tallies,
    })
}

impl Churn<'_> {
    /// Most frequent first.
    pub fn causes(&self) -> Vec<(Cause, u32)> {
        let mut pods: BTreeMap<Cause, u32> = BTreeMap::new();
        for tally in self.tallies {
            *pods.entry(tally.cause).or_default() += tally.pods;
        }
        let mut causes: Vec<(Cause, u32)> = pods.into_iter().collect();
        causes.sort_by_key(|(_, pods)| std::cmp::Reverse(*pods));
        causes
    }

    /// Flapping is recognised only after a few switches, and then explains the deletions before them too.
    fn cause(&self, history: &History, context: &Context) -> Cause {
        match self.causes().first() {
            Some((Cause::DeletedYoung, _))
                if history.is_flapping(context.now, &context.settings.churn) =>
            {
                Cause::TemplateFlapping
            }
            most => most.map_or(Cause::Unknown, |(cause, _)| *cause),
        }
    }
}
