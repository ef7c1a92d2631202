//! Dumps: files, folders and standard input, in any of the shapes that kubectl and support tools write.

mod documents;
mod file;
mod heap;
mod yaml;

use std::{
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
};

use anyhow::{Context, anyhow, bail};
use file::Failure;
pub use heap::Heap;
use indicatif::ProgressBar;
use strum::IntoEnumIterator;
use walkdir::WalkDir;

use crate::{model::Kind, words::list};

pub const GOOD_DUMP: &str = "kubectl get nodes,pods,pvc,pv,volumeattachments,csinodes,pdb,ns,deploy,rs,sts,ds,jobs,cronjobs,events -A -o json > cluster.json";
const EXTENSIONS: [&str; 5] = ["json", "jsonl", "ndjson", "yaml", "yml"];

struct Input {
    path: PathBuf,
    /// It was named on the command line, so it has to be a dump. One found in a folder may be anything.
    named: bool,
}

/// `-` is standard input.
pub fn read(paths: &[PathBuf], heap: &mut Heap, progress: &ProgressBar) -> anyhow::Result<()> {
    let inputs: Vec<Input> = paths
        .iter()
        .map(|path| inputs(path))
        .collect::<anyhow::Result<Vec<_>>>()?
        .into_iter()
        .flatten()
        .collect();
    progress.set_length(
        inputs
            .iter()
            .filter_map(|input| input.path.metadata().ok())
            .map(|metadata| metadata.len())
            .sum(),
    );
    let mut skipped = Vec::new();
    for Input { path, named } in &inputs {
        let is_stdin = path.as_os_str() == "-";
        let name = if is_stdin {
            "standard input".into()
        } else {
            path.display().to_string()
        };
        let source: Box<dyn Read> = if is_stdin {
            Box::new(io::stdin())
        } else {
            Box::new(File::open(path).with_context(|| format!("cannot open {name}"))?)
        };
        match read_one(progress.wrap_read(source), &name, kind_named_by(path), heap) {
            Ok(()) => {}
            Err(failure) if *named || failure.was_a_dump => {
                bail!("{name}{failure}. To make a good dump: {GOOD_DUMP}")
            }
            Err(failure) if kind_named_by(path).is_some() => {
                skipped.push(format!("{name}{failure}"))
            }
            Err(_) => {}
        }
    }
    if heap.is_empty() {
        skipped.extend(heap.first_unreadable().map(Into::into));
        let tried = if skipped.is_empty() {
            String::new()
        } else {
            format!(" ({})", list(&skipped))
        };
        bail!(
            "{}: no object of a kind that kubesnag reads{tried}. To make a good dump: {GOOD_DUMP}",
            list(paths.iter().map(|path| path.display()))
        );
    }
    heap.omissions
        .extend((!skipped.is_empty()).then(|| format!("Files were skipped: {}.", list(&skipped))));
    Ok(())
}

/// `hint` is the kind of objects that do not say theirs.
pub fn read_one(
    source: impl Read,
    name: &str,
    hint: Option<Kind>,
    heap: &mut Heap,
) -> Result<(), Failure> {
    file::read(source, documents::Documents::new(name, hint, heap))
}

fn inputs(path: &Path) -> anyhow::Result<Vec<Input>> {
    if !path.is_dir() {
        return Ok(vec![Input {
            path: path.into(),
            named: true,
        }]);
    }
    let mut inputs = Vec::new();
    for entry in WalkDir::new(path).follow_links(true).sort_by_file_name() {
        let entry = match entry {
            Ok(entry) => entry,
            // Bundles link to logs that were not collected.
            Err(error)
                if error
                    .io_error()
                    .is_some_and(|error| error.kind() == io::ErrorKind::NotFound) =>
            {
                continue;
            }
            Err(error) if error.loop_ancestor().is_some() => bail!(
                "{}: it links back to a folder that contains it; remove the link",
                error.path().unwrap_or(path).display()
            ),
            Err(error) => {
                return Err(anyhow!(
                    "cannot read the folder {}: {error}",
                    path.display()
                ));
            }
        };
        let is_data = entry.path().extension().is_some_and(|extension| {
            EXTENSIONS
                .iter()
                .any(|known| extension.eq_ignore_ascii_case(known))
        });
        if entry.file_type().is_file() && is_data {
            inputs.push(Input {
                path: entry.into_path(),
                named: false,
            });
        }
    }
    Ok(inputs)
}

/// Support bundles name a file, or its folder, after the resource in it.
fn kind_named_by(path: &Path) -> Option<Kind> {
    let names = [path.file_stem(), path.parent().and_then(Path::file_name)];
    names.into_iter().rev().flatten().find_map(|name| {
        match name.to_str()?.replace('-', "").as_str() {
            "pvs" => Some(Kind::PersistentVolume),
            "pvcs" => Some(Kind::PersistentVolumeClaim),
            name => Kind::iter().find(|kind| kind.resource() == name),
        }
    })
}
