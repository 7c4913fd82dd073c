//! Presents the result of a bisect.

use std::path::PathBuf;
use std::sync::Arc;

use super::judges;
use super::overlay::{Dialog, Finding, Question, Remark, Tone};
use super::screens::Screens;
use crate::bisect::{Conclusion, HuntSettings, OPTIONS_FILE, Report};
use crate::judge::JudgeError;

pub fn conclude(
    end: Result<Box<Report>, JudgeError>,
    settings: &HuntSettings,
    screens: &mut Screens,
    dialog: &mut Dialog,
) {
    if let Some(shader) = &mut screens.shader {
        let report = end.as_deref().ok();
        shader.trial.end(&mut shader.steps, &mut shader.panes, report);
        // The bug may show only with the inputs that the bisect came to.
        if let Some(report) = report
            && (!report.instructions.is_empty() || !report.undefined.is_empty())
            && let Some(run) = report.run.as_ref().filter(|run| **run != settings.run)
        {
            let progress = &mut shader.steps.progress;
            progress.change_inputs(Arc::new(progress.engine.with_settings(run.clone())));
            screens.project.set_inputs(run.clone());
        }
    }
    match end {
        Ok(report) => present(&report, settings, screens, dialog),
        Err(JudgeError::Cancelled) => dialog.say(Tone::Plain, "bisect cancelled; b resumes it"),
        Err(JudgeError::CannotRun(why)) => judges::ask(&why, dialog),
        Err(error) => dialog.show("The bisect stopped", vec![Tone::Bad.says(error)]),
    }
}

fn present(report: &Report, settings: &HuntSettings, screens: &mut Screens, dialog: &mut Dialog) {
    let remarks = summary(report, settings);
    let cure = if report.repro_bytes.is_none() { report.workarounds.first() } else { None };
    // The reproducer of two builds starts from the good one, which is not what is open.
    if (report.repro_bytes.is_none() && cure.is_none()) || screens.project.launch.good.is_some() {
        return dialog.show("Bisect", remarks);
    }
    let guilty = if screens.shader.is_none() { report.modules.first() } else { None };
    if let Some(folder) = &mut screens.folder {
        // The application may have created it only during the hunt.
        folder.append(Vec::from_iter(guilty.map(PathBuf::from)), &screens.project);
    }
    let finding = Finding {
        module: guilty.map_or(settings.input.clone(), |file| settings.input.join(file)),
        options: settings.output.join(cure.map_or(OPTIONS_FILE, |cure| &cure.file)),
        culprit: report.culprits.first().cloned().or_else(|| cure?.function.clone()),
        is_cure: cure.is_some(),
    };
    dialog.confirm(Question::OpenFinding(Arc::new(finding)), remarks);
}

fn summary(report: &Report, settings: &HuntSettings) -> Vec<Remark> {
    let tone = match report.outcome {
        Conclusion::Found => Tone::Good,
        Conclusion::Uncertain => Tone::Warning,
        Conclusion::NotReproduced => Tone::Plain,
    };
    let mut remarks = vec![tone.says(report.headline())];
    remarks.extend(report.doubts.iter().map(|doubt| Tone::Warning.says(doubt)));
    remarks
        .extend(report.facts().into_iter().map(|(label, value)| Tone::Plain.labels(label, value)));
    remarks.push(Tone::Plain.labels("Report", settings.output.join("report.md").display()));
    let groups = Vec::from_iter(report.groups.iter().flatten().map(ToString::to_string));
    let sections = [
        ("Failing shaders", &groups[..]),
        ("What goes wrong", report.detail.as_slice()),
        ("Evidence", &report.evidence),
        ("Notes", &report.notes),
    ];
    for (title, texts) in sections.into_iter().filter(|(_, texts)| !texts.is_empty()) {
        remarks.push(Tone::Plain.says(""));
        for (position, text) in texts.iter().enumerate() {
            let bullet = if texts.len() > 1 { "• " } else { "" };
            let label = if position == 0 { title } else { "" };
            remarks.push(Tone::Plain.labels(label, format!("{bullet}{text}")));
        }
    }
    remarks
}
