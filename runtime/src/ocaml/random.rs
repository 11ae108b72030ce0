//! The generator of OCaml 5's `Random`: L64X128, of the LXM family by Steele and Vigna.
//!
//! It adds the outputs of a linear congruential generator and of xoroshiro128, and mixes the sum.

use super::bigarray::View;
use super::external::Int64;

const MULTIPLIER: u64 = 0xd134_2543_de82_ef95;
const MIXER: u64 = 0xdaba_0b6e_b093_22e3;

externals! { rt;
    "lxm_next"(state: View) => {
        let (words, _) = rt.chunk::<32>(&state, 0)?.as_chunks_mut::<8>();
        let [addend, linear, low, high] = [0, 1, 2, 3].map(|index| u64::from_le_bytes(words[index]));
        let both = low ^ high;
        words[1] = linear.wrapping_mul(MULTIPLIER).wrapping_add(addend).to_le_bytes();
        words[2] = (low.rotate_left(24) ^ both ^ both << 16).to_le_bytes();
        words[3] = both.rotate_left(37).to_le_bytes();
        let fold = |n: u64| n ^ n >> 32;
        let mix = |n: u64| fold(n).wrapping_mul(MIXER);
        Int64(fold(mix(mix(linear.wrapping_add(low)))) as i64)
    };
}
