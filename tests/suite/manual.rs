//! Runs the manual's commands, page by page, and looks for the output that it shows.

use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::command;
use crate::support::{SPVSECT, Workspace, files_in, in_repository, run, vkrun_program};

/// These build, test or measure spvsect itself.
const OWN_TOOLS: [&str; 4] = ["cargo ", "tests/", "source ", "benches/"];

/// A command must exit with 0, unless it is one of these.
const OTHER_STATUSES: [(&str, i32); 15] = [
    // The staged application and the driver have no bug to reproduce.
    ("bisect --opt=-O -- ./game", 1),
    ("bisect -- ./game", 1),
    ("bisect dump --opt=-O --compare MESA_SPIRV_READ_PATH={} ./app", 1),
    ("bisect dump --manual", 1),
    ("bisect dump --opt=-O", 1),
    ("bisect shader.spv", 1),
    ("reduce shader.spv --device llvmpipe", 1),
    // The two sides differ, or the bug is still there.
    ("diff good.spv bad.spv --function chainProbe --source", 1),
    ("diff options/clusters.good.spv options/clusters.bad.spv --stat", 1),
    ("recheck shader.bisect", 1),
    ("recheck shader.bisect --spirv-opt build/tools/spirv-opt", 1),
    ("recheck hunt --spirv-opt build/tools/spirv-opt", 1),
    ("run hunt/input.spv --options hunt/run.yaml --against out.spv", 1),
    // This shader has undefined behaviour.
    ("run options/mask.comp --vet", 1),
    ("bisect options/mask.comp --compiler-flags=-g --opt=-O", 3),
];

/// The interface gets a terminal, and is told to quit.
const PROLOGUE: &str = r#"set -e
spvsect() {
  local status=0
  if "$SPVSECT" help "$1" >/dev/null 2>&1; then
    yes good | "$SPVSECT" "$@" || status=$?
  else
    { until grep -qs quit screen; do sleep 0.1; done; while printf q; do sleep 0.3; done; } 2>/dev/null |
      timeout 60 script -qefc "stty cols 200 rows 40; exec \"\$SPVSECT\" ${*@Q}" screen >/dev/null || status=$?
    rm screen
  fi
  echo "$status $*" >>"$STATUSES"
}
"#;

#[derive(Default)]
struct Page {
    script: String,
    /// Pieces of lines that the commands print.
    shown: Vec<String>,
}

fn read(path: &Path) -> Page {
    let (text, mut page) = (fs::read_to_string(path).unwrap(), Page::default());
    for block in text.split("```").skip(1).step_by(2) {
        let (language, body) = block.split_once('\n').unwrap();
        let is_own = |line: &&str| OWN_TOOLS.iter().any(|it| line.starts_with(it));
        let has_spvsect = body.lines().any(|line| !is_own(&line) && line.contains("spvsect "));
        for line in body.lines().filter(|line| has_spvsect && !is_own(line)) {
            match (language, line.strip_prefix("$ ")) {
                ("sh", _) => page.script += &format!("{line}\n"),
                ("console", Some(command)) => page.script += &format!("{command}\n"),
                ("console", None) => {
                    page.shown.extend(line.split("...").map(|it| it.trim().to_owned()))
                }
                _ => {}
            }
        }
    }
    page
}

/// A folder with the files and programs that the manual speaks of.
fn stage() -> Workspace {
    let work = Workspace::new();
    let copies = [
        ("options", "options"),
        ("tests/fixtures/debugging", "tests/fixtures/debugging"),
        ("options/clusters.comp.spv", "shader.spv"),
        ("options/blur.frag", "shader.frag"),
        ("options/clusters.bad.spv", "bad.spv"),
        ("options/clusters.good.spv", "good.spv"),
    ];
    fs::create_dir_all(work.path("tests/fixtures")).unwrap();
    for (from, to) in copies {
        run(&mut command!["cp", "-r", in_repository(from), work.path(to)]).ok();
    }
    let application = format!(
        r#"shader=options/particles.comp.spv
        for folder in "$VKD3D_SHADER_DUMP_PATH" "$IGC_DumpToCustomDir"; do [ -z "$folder" ] || cp $shader "$folder"; done
        exec '{}' $shader"#,
        vkrun_program().display()
    );
    work.script("game", &application);
    work.script("app", &application);
    work.script("script.sh", "spirv-dis \"$1\" | grep -q OpUDiv");
    work.script("build/tools/spirv-opt", "cd \"$OLDPWD\"; exec spirv-opt \"$@\"");
    work
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and a recent lavapipe"]
fn with_recent_tools_every_command_works_and_prints_what_is_shown() {
    let pages: Vec<PathBuf> =
        [files_in(&in_repository("docs"), "md"), vec![in_repository("README.md")]].concat();
    let commands = pages.par_iter().map(|path| {
        let (page, work) = (read(path), stage());
        let mut bash = command!["bash", work.write("page.sh", [PROLOGUE, &page.script].concat())];
        let ran = run(bash
            .envs([("SPVSECT", SPVSECT), ("SHELL", "/bin/bash")])
            .env("STATUSES", work.write("statuses", ""))
            .current_dir(work.path("")))
        .ok();
        for piece in &page.shown {
            assert!(
                ran.stdout.contains(piece),
                "{path:?} shows {piece:?}, which is not in\n{}",
                ran.stdout
            );
        }
        fs::read_to_string(work.path("statuses")).unwrap()
    });
    let commands: String = commands.collect();
    let is_unexpected = |line: &&str| {
        let (status, arguments) = line.split_once(' ').unwrap();
        let other = OTHER_STATUSES.iter().find(|(listed, _)| arguments == *listed);
        status.parse::<i32>().unwrap() != other.map_or(0, |(_, status)| *status)
    };
    let unexpected = Vec::from_iter(commands.lines().filter(is_unexpected));
    assert!(unexpected.is_empty(), "these ended with another status:\n{}", unexpected.join("\n"));
    assert!(commands.lines().count() > 50);
}

#[test]
fn every_link_leads_to_a_page_and_a_heading() {
    let link = regex_lite::Regex::new(r"\]\(([^)#:]*)(?:#([^)]*))?\)").unwrap();
    for path in [files_in(&in_repository("docs"), "md"), vec![in_repository("README.md")]].concat()
    {
        for found in link.captures_iter(&fs::read_to_string(&path).unwrap()) {
            let target =
                if found[1].is_empty() { path.clone() } else { path.with_file_name(&found[1]) };
            let text =
                fs::read_to_string(target).unwrap_or_else(|_| panic!("{path:?}: {}", &found[0]));
            let headings = text
                .lines()
                .filter(|it| it.starts_with('#'))
                .map(|it| it.trim_start_matches(['#', ' ']));
            let mut anchors = headings.map(|it| {
                it.to_lowercase()
                    .replace(['`', ':', ',', '\'', '.', '{', '}'], "")
                    .replace(' ', "-")
            });
            assert!(
                found.get(2).is_none_or(|wanted| anchors.any(|it| it == wanted.as_str())),
                "{path:?}: {}",
                &found[0]
            );
        }
    }
}
