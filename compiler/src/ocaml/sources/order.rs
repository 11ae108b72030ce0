//! Puts the files of a folder in dependency order, by the names of modules that `ocamldep` finds in them.

use ahash::AHashMap;

use crate::Error;
use crate::ocaml::tools::{self, File};
use crate::ocaml::with_stack;

/// Each file after those that it needs, and otherwise in the given order.
pub(super) fn sort(files: Vec<File>) -> Result<Vec<File>, Error> {
    let mut sorter = Sorter {
        files: &files,
        needs: needs(&files)?,
        ranks: vec![None; files.len()],
        placed: 0,
        path: Vec::new(),
    };
    (0..files.len()).try_for_each(|index| sorter.place(index))?;
    let mut ranked: Vec<_> = sorter.ranks.into_iter().zip(files).collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    Ok(ranked.into_iter().map(|(_, file)| file).collect())
}

/// For each file, the indexes of those that must precede it.
fn needs(files: &[File]) -> Result<Vec<Vec<usize>>, Error> {
    let folder = tools::folder_with(files)?;
    let mut command = tools::command("ocamldep", folder.path());
    command.arg("-modules").env("OCAML_ERROR_STYLE", "short");
    let listing = tools::run(command.args(files.iter().map(File::argument)))?.stdout;
    let indexes: AHashMap<String, usize> = (files.iter().map(|file| capitalize(&file.name)))
        .zip(0..)
        .collect();
    let find = |module: &str, extension: &str| indexes.get(&format!("{module}.{extension}"));
    let mut needs = vec![Vec::new(); files.len()];
    for line in String::from_utf8_lossy(&listing).lines() {
        let (name, modules) = line.rsplit_once(':').unwrap_or_default();
        let name = capitalize(&name.trim_start_matches("./").replace("\\ ", " "));
        let (own, extension) = name.rsplit_once('.').unwrap_or_default();
        let Some(&index) = find(own, extension) else {
            continue;
        };
        // An implementation runs after those that it uses. An interface needs only their types.
        let other = if extension == "ml" { "mli" } else { "ml" };
        let used = modules.split_whitespace().filter(|module| *module != own);
        let used = used.filter_map(|module| find(module, extension).or(find(module, other)));
        let interface = find(own, "mli").filter(|_| extension == "ml");
        needs[index] = interface.into_iter().chain(used).copied().collect();
    }
    Ok(needs)
}

fn capitalize(name: &str) -> String {
    let mut name = name.to_owned();
    if let Some(first) = name.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    name
}

/// A depth-first search, which ranks a file as it leaves it.
struct Sorter<'a> {
    files: &'a [File],
    needs: Vec<Vec<usize>>,
    ranks: Vec<Option<usize>>,
    placed: usize,
    /// The files that wait for the current one.
    path: Vec<usize>,
}

impl Sorter<'_> {
    fn place(&mut self, index: usize) -> Result<(), Error> {
        if self.ranks[index].is_some() {
            return Ok(());
        }
        if let Some(start) = self.path.iter().position(|&waiting| waiting == index) {
            let cycle = self.path[start..].iter().chain([&index]);
            let names: Vec<&str> = cycle.map(|&index| &*self.files[index].name).collect();
            let cause = format!(
                "these files name each other: {}; if only inner modules share those names, list the files in order",
                names.join(" -> ")
            );
            return Err(Error::new(None, cause));
        }
        self.path.push(index);
        for needed in std::mem::take(&mut self.needs[index]) {
            with_stack(|| self.place(needed))?;
        }
        self.path.pop();
        self.ranks[index] = Some(self.placed);
        self.placed += 1;
        Ok(())
    }
}
