//! Numbers and strings as bytes, for the stored form of tuple sets and for what a caller stores
//! beside them. A number is in LEB128: seven bits a byte, the lowest first.

/// The hash by which a chunk of bytes is found.
pub type Address = u128;

/// Appends to a string of bytes.
pub trait Writer {
    /// Appends a number, in one to ten bytes.
    fn number(&mut self, number: u64);

    /// Appends a number, such as a difference, that is short if it is near 0 on either side.
    #[inline]
    fn signed(&mut self, number: u64) {
        self.number(number << 1 ^ (number as i64 >> 63) as u64);
    }

    /// Appends a length or a position.
    #[inline]
    fn count(&mut self, count: usize) {
        self.number(count as u64);
    }

    /// Appends `bytes` after their length.
    fn string(&mut self, bytes: &[u8]);

    /// Appends an address, in sixteen bytes.
    fn address(&mut self, address: Address);
}

impl Writer for Vec<u8> {
    #[inline]
    fn number(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.push(number as u8);
    }

    fn string(&mut self, bytes: &[u8]) {
        self.count(bytes.len());
        self.extend_from_slice(bytes);
    }

    fn address(&mut self, address: Address) {
        self.extend_from_slice(&address.to_le_bytes());
    }
}

/// The bytes that are left to read. Each method reads what that of [`Writer`] wrote, and gives
/// `None` if the bytes are not of that form.
#[derive(Clone, Copy, Debug)]
pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    /// Reads one byte.
    #[inline]
    pub fn byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    /// Reads a number.
    #[inline]
    pub fn number(&mut self) -> Option<u64> {
        let (mut number, mut shift) = (0, 0);
        loop {
            let byte = self.byte()?;
            number |= u64::from(byte & 0x7f).checked_shl(shift)?;
            if byte < 0x80 {
                return Some(number);
            }
            shift += 7;
        }
    }

    /// Reads a number that may be negative.
    #[inline]
    pub fn signed(&mut self) -> Option<u64> {
        let number = self.number()?;
        Some(number >> 1 ^ (number & 1).wrapping_neg())
    }

    /// Reads a length or a position.
    #[inline]
    pub fn count(&mut self) -> Option<usize> {
        self.number()?.try_into().ok()
    }

    /// Reads bytes that follow their length.
    #[inline]
    pub fn string(&mut self) -> Option<&'a [u8]> {
        let length = self.count()?;
        self.0.split_off(..length)
    }

    /// Reads an address.
    pub fn address(&mut self) -> Option<Address> {
        self.array().map(Address::from_le_bytes)
    }

    #[inline]
    pub(crate) fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.0.split_off(..N)?.try_into().ok()
    }
}
