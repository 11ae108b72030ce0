//! Keeps a damaged file from ending the process, as the `parquet` crate trusts some of what it reads.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::errors::{ParquetError, Result};

thread_local! {
    static IS_DECODING: Cell<bool> = const { Cell::new(false) };
}

/// Runs a step of the decoder, and turns its panic into an error that prints nothing.
///
/// The first call wraps the process's panic hook, which still hears every other panic.
pub fn guarded<T>(decode: impl FnOnce() -> Result<T>) -> Result<T> {
    static WRAP_HOOK: Once = Once::new();
    WRAP_HOOK.call_once(|| {
        let hook = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !IS_DECODING.get() {
                hook(info);
            }
        }));
    });
    IS_DECODING.set(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(decode));
    IS_DECODING.set(false);
    outcome.unwrap_or_else(|_| Err(damaged()))
}

pub fn damaged() -> ParquetError {
    ParquetError::General("the file is damaged".to_owned())
}

/// Refuses a dictionary that claims more values than it has bytes. The decoder would allocate them
/// all first, and a failed allocation cannot be caught.
pub struct CheckedPages(pub Box<dyn PageReader>);

impl PageReader for CheckedPages {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        match self.0.get_next_page()? {
            Some(page @ Page::DictionaryPage { .. })
                if page.num_values() as usize > page.buffer().len() =>
            {
                Err(damaged())
            }
            page => Ok(page),
        }
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        self.0.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.0.skip_next_page()
    }
}

impl Iterator for CheckedPages {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}
