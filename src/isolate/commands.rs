//! The command lines in a report, with which its reader sees the bug again.

use super::JudgeChoice;
use super::report::Report;
use super::reproducer::Reproducer;
use super::writing::{OPTIONS, REPRO, Writer};
use crate::host::shell::{shell_line, shell_path, shell_word};
use crate::judge::{Paths, Symptom};
use crate::run::Device;
use crate::session::{FunctionTable, Step};

impl Writer<'_> {
    fn module_path(&self) -> String {
        shell_path(
            &self
                .guilty
                .map_or(self.settings.input.clone(), |it| self.settings.input.join(&it.file)),
        )
    }

    /// The flags without which another command would not see the same modules.
    fn tool_flags(&self) -> String {
        let tools = &self.tools.settings;
        let paths = [("--spirv-opt", &tools.spirv_opt), ("--spirv-val", &tools.spirv_val)]
            .map(|(flag, path)| Some(format!(" {flag} {}", shell_path(path.as_ref()?))));
        let lists =
            [("--val", &tools.val_flags), ("--compiler-flags", &self.settings.compiler_flags)].map(
                |(flag, words)| {
                    (!words.is_empty())
                        .then(|| format!(" {flag}={}", shell_word(&shell_line(words))))
                },
            );
        paths.into_iter().chain(lists).flatten().collect()
    }

    pub fn open_command(
        &self,
        report: &Report,
        reproducer: &Reproducer,
        preparing: usize,
    ) -> String {
        let table = FunctionTable::of(&reproducer.module);
        let function = report
            .culprit_ids
            .first()
            .filter(|&&id| table.get(id).is_some())
            .map(|&id| format!(" --function {}", shell_word(table.selector_for(id).as_str())));
        let (options, step) =
            (shell_path(&self.settings.output.join(OPTIONS)), preparing + reproducer.passes.len());
        format!(
            "spvsect {} --options {options} --step {step}{}{}",
            self.module_path(),
            function.unwrap_or_default(),
            self.tool_flags()
        )
    }

    /// To be run in the report's folder. Where possible they need only the tool with the bug.
    pub fn commands(&self, report: &Report, reproducer: &Reproducer) -> Vec<String> {
        let passes: Option<Vec<_>> = reproducer.passes.iter().map(Step::as_opt_pass).collect();
        let environment =
            self.tools.settings.target_env.iter().map(|name| format!("--target-env={name}"));
        let (mut commands, output) = match passes {
            Some(passes) if passes.is_empty() => (Vec::new(), REPRO),
            Some(passes) => {
                let flags: Vec<String> = environment.chain(self.tools.opt_flags(&passes)).collect();
                (vec![format!("spirv-opt {} {REPRO} -o out.spv", shell_line(&flags))], "out.spv")
            }
            None => (
                vec![format!("spvsect replay {OPTIONS} {} -o out.spv", self.module_path())],
                "out.spv",
            ),
        };

        commands.extend(self.judging(report, output));
        commands
    }

    /// The commands that show the bug in `output`, which is the reproducer after the pipeline.
    fn judging(&self, report: &Report, output: &str) -> Vec<String> {
        let fill = |line, candidate: &str| {
            Paths { candidate: candidate.into(), reference: REPRO.into() }.fill(line)
        };
        let mut commands = Vec::new();
        match &self.settings.judge {
            _ if report.symptom == Some(Symptom::InvalidOutput) => {
                commands.push(format!("spirv-val {} out.spv", shell_line(&report.validator_flags)))
            }
            _ if report.in_pipeline => {}
            JudgeChoice::Test(_) | JudgeChoice::Compare(..) | JudgeChoice::Manual
                if self.guilty.is_some() =>
            {
                commands.push(format!(
                    "# then run the application with {output} as the override for {}",
                    shell_word(report.modules.first().map_or("", String::as_str))
                ));
            }
            JudgeChoice::Test(line) => commands.push(fill(line, output)),
            JudgeChoice::Compare(line, _) => commands.extend(
                [(REPRO, "before"), (output, "after")]
                    .map(|(module, name)| format!("({}) > {name}.txt", fill(line, module)))
                    .into_iter()
                    .chain(["diff before.txt after.txt".to_owned()]),
            ),
            JudgeChoice::Manual => {}
            JudgeChoice::Runner { device, reference_device } => {
                let seed = self.run.seed.map(|seed| format!(" --seed {seed}")).unwrap_or_default();
                let on = |device: &Option<Device>| {
                    device
                        .as_ref()
                        .map(|it| format!(" --device {}", shell_word(&it.to_string())))
                        .unwrap_or_default()
                };
                match reference_device {
                    None if output == REPRO => {
                        commands.push(format!("spvsect run {REPRO}{seed}{}", on(device)))
                    }
                    None => commands.push(format!(
                        "spvsect run {REPRO} --against {output}{seed}{}",
                        on(device)
                    )),
                    Some(_) => commands.extend([(REPRO, reference_device), (output, device)].map(
                        |(module, device)| format!("spvsect run {module}{seed}{}", on(device)),
                    )),
                }
            }
        }
        commands
    }
}
