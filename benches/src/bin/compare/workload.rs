//! The rows of a `manifest.tsv`.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

pub struct Workload {
    pub name: String,
    /// The program as the peers call it, and its file.
    pub program: String,
    pub file: PathBuf,
    pub facts: PathBuf,
    /// The lines that an engine must print. Where the manifest has `-`, they are those of the first run.
    pub sizes: OnceCell<BTreeSet<String>>,
}

impl Workload {
    /// The workloads of a group. `home` holds the manifest and the programs.
    pub fn list(home: &Path, facts: &Path, group: &str) -> Result<Vec<Self>> {
        let path = home.join("manifest.tsv");
        let text = std::fs::read_to_string(&path)
            .with_context(|| format!("cannot read {}", path.display()))?;
        let mut workloads = Vec::new();
        for (line, number) in text.lines().zip(1..).skip(1) {
            let [name, own_group, program, folder, sizes] = Vec::from_iter(line.split('\t'))[..]
            else {
                bail!("{}:{number}: expected five columns", path.display());
            };
            workloads.extend((own_group == group).then(|| Self {
                name: name.to_owned(),
                program: program.to_owned(),
                file: home.join(format!("programs/{program}.dl")),
                facts: facts.join(folder),
                sizes: match sizes {
                    "-" => OnceCell::new(),
                    _ => {
                        BTreeSet::from_iter(sizes.split(' ').map(|it| it.replace('=', "\t"))).into()
                    }
                },
            }));
        }
        Ok(workloads)
    }
}
