//! Well-known moduli. `Fq` is a curve's base field and `Fr` its scalar field.

use num_bigint::BigUint;

const PALLAS: &str = "40000000000000000000000000000000224698fc094cf91b992d30ed00000001";
const VESTA: &str = "40000000000000000000000000000000224698fc0994a8dd8c46eb2100000001";

/// Each path with its modulus in hexadecimal.
#[rustfmt::skip]
pub const ALL: &[(&str, &str)] = &[
    ("bn254::Fq", "30644e72e131a029b85045b68181585d97816a916871ca8d3c208c16d87cfd47"),
    ("bn254::Fr", "30644e72e131a029b85045b68181585d2833e84879b9709143e1f593f0000001"),
    ("bls12_381::Fq", "1a0111ea397fe69a4b1ba7b6434bacd764774b84f38512bf6730d2a0f6b0f6241eabfffeb153ffffb9feffffffffaaab"),
    ("bls12_381::Fr", "73eda753299d7d483339d80809a1d80553bda402fffe5bfeffffffff00000001"),
    ("bls12_377::Fq", "1ae3a4617c510eac63b05c06ca1493b1a22d9f300f5138f1ef3622fba094800170b5d44300000008508c00000000001"),
    ("bls12_377::Fr", "12ab655e9a2ca55660b44d1e5c37b00159aa76fed00000010a11800000000001"),
    ("pallas::Fq", PALLAS),
    ("pallas::Fr", VESTA),
    ("vesta::Fq", VESTA),
    ("vesta::Fr", PALLAS),
    ("secp256k1::Fq", "fffffffffffffffffffffffffffffffffffffffffffffffffffffffefffffc2f"),
    ("secp256k1::Fr", "fffffffffffffffffffffffffffffffebaaedce6af48a03bbfd25e8cd0364141"),
    ("p256::Fq", "ffffffff00000001000000000000000000000000ffffffffffffffffffffffff"),
    ("p256::Fr", "ffffffff00000000ffffffffffffffffbce6faada7179e84f3b9cac2fc632551"),
    ("p384::Fq", "fffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffeffffffff0000000000000000ffffffff"),
    ("p384::Fr", "ffffffffffffffffffffffffffffffffffffffffffffffffc7634d81f4372ddf581a0db248b0a77aecec196accc52973"),
    ("p521::Fq", "1ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff"),
    ("p521::Fr", "1fffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffa51868783bf2f966b7fcc0148f709a5d03bb5c9b8899c47aebb6fb71e91386409"),
    ("curve25519::Fq", "7fffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffed"),
    ("curve25519::Fr", "1000000000000000000000000000000014def9dea2f79cd65812631a5cf5d3ed"),
    ("stark252::Fq", "800000000000011000000000000000000000000000000000000000000000001"),
    ("stark252::Fr", "800000000000010ffffffffffffffffb781126dcae7b2321e66a241adc64d2f"),
    ("goldilocks::Fq", "ffffffff00000001"),
    ("babybear::Fq", "78000001"),
    ("mersenne31::Fq", "7fffffff"),
];

/// The modulus that `path` names. `Fp` means `Fq`, and underscores in the family's name are optional.
pub fn find(path: &str) -> Option<BigUint> {
    let plain = |path: &str| path.replace('_', "").replace("::Fp", "::Fq");
    let wanted = plain(path);
    let (_, digits) = ALL.iter().find(|entry| plain(entry.0) == wanted)?;
    BigUint::parse_bytes(digits.as_bytes(), 16)
}
