//! What the iterators over whole maps and whole sets have in common.

/// Makes an iterator of a struct with the fields `range`, an iterator, and `len`, its length.
macro_rules! counted_iterator {
    ([$($generics:tt)*] $iterator:ty, $item:ty) => {
        impl<$($generics)*> Iterator for $iterator {
            type Item = $item;

            #[inline]
            fn next(&mut self) -> Option<$item> {
                self.len = self.len.checked_sub(1)?;
                self.range.next()
            }

            #[inline]
            fn size_hint(&self) -> (usize, Option<usize>) {
                (self.len, Some(self.len))
            }
        }

        impl<$($generics)*> DoubleEndedIterator for $iterator {
            #[inline]
            fn next_back(&mut self) -> Option<$item> {
                self.len = self.len.checked_sub(1)?;
                self.range.next_back()
            }
        }

        impl<$($generics)*> ExactSizeIterator for $iterator {}
        impl<$($generics)*> std::iter::FusedIterator for $iterator {}
    };
}

/// Makes an iterator of a struct whose one field is a collection, by popping that at either end.
macro_rules! popping_iterator {
    ([$($generics:tt)*] $iterator:ty, $item:ty) => {
        impl<$($generics)*> Iterator for $iterator {
            type Item = $item;

            fn next(&mut self) -> Option<$item> {
                self.0.pop_first()
            }

            fn size_hint(&self) -> (usize, Option<usize>) {
                (self.0.len(), Some(self.0.len()))
            }
        }

        impl<$($generics)*> DoubleEndedIterator for $iterator {
            fn next_back(&mut self) -> Option<$item> {
                self.0.pop_last()
            }
        }

        impl<$($generics)*> ExactSizeIterator for $iterator {}
        impl<$($generics)*> std::iter::FusedIterator for $iterator {}
    };
}

pub(crate) use {counted_iterator, popping_iterator};
