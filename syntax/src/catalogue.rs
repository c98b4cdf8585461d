//! Well-known moduli. A curve's base field is `Base`, `Fq` or `Fp`, and its scalar field is `Scalar`
//! or `Fr`. A field with no curve is `Fq`.

use num_bigint::BigUint;

/// Each distinct modulus in hexadecimal, under one of its paths.
#[rustfmt::skip]
pub const ALL: &[(&str, &str)] = &[
    ("bn254::Fq", "30644e72e131a029b85045b68181585d97816a916871ca8d3c208c16d87cfd47"),
    ("bn254::Fr", "30644e72e131a029b85045b68181585d2833e84879b9709143e1f593f0000001"),
    ("bls12_381::Fq", "1a0111ea397fe69a4b1ba7b6434bacd764774b84f38512bf6730d2a0f6b0f6241eabfffeb153ffffb9feffffffffaaab"),
    ("bls12_381::Fr", "73eda753299d7d483339d80809a1d80553bda402fffe5bfeffffffff00000001"),
    ("bls12_377::Fq", "1ae3a4617c510eac63b05c06ca1493b1a22d9f300f5138f1ef3622fba094800170b5d44300000008508c00000000001"),
    ("bls12_377::Fr", "12ab655e9a2ca55660b44d1e5c37b00159aa76fed00000010a11800000000001"),
    ("pallas::Fq", "40000000000000000000000000000000224698fc094cf91b992d30ed00000001"),
    ("pallas::Fr", "40000000000000000000000000000000224698fc0994a8dd8c46eb2100000001"),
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
    ("jubjub::Fr", "e7db4ea6533afa906673b0101343b00a6682093ccc81082d0970e5ed6f72cb7"),
    ("babyjubjub::Fr", "60c89ce5c263405370a08b6d0302b0bab3eedb83920ee0a677297dc392126f1"),
    ("bandersnatch::Fr", "1cfb69d4ca675f520cce760202687600ff8f87007419047174fd06b52876e7e1"),
    ("bw6_761::Fq", "122e824fb83ce0ad187c94004faff3eb926186a81d14688528275ef8087be41707ba638e584e91903cebaff25b423048689c8ed12f9fd9071dcd3dc73ebff2e98a116c25667a8f8160cf8aeeaf0a437e6913e6870000082f49d00000000008b"),
    ("goldilocks::Fq", "ffffffff00000001"),
    ("babybear::Fq", "78000001"),
    ("koalabear::Fq", "7f000001"),
    ("mersenne31::Fq", "7fffffff"),
];

/// The other paths, each with the one in [`ALL`] that has its modulus.
pub const SAME: &[(&str, &str)] = &[
    ("vesta::Fq", "pallas::Fr"),
    ("vesta::Fr", "pallas::Fq"),
    ("grumpkin::Fq", "bn254::Fr"),
    ("grumpkin::Fr", "bn254::Fq"),
    ("jubjub::Fq", "bls12_381::Fr"),
    ("babyjubjub::Fq", "bn254::Fr"),
    ("bandersnatch::Fq", "bls12_381::Fr"),
    ("bw6_761::Fr", "bls12_377::Fq"),
    ("bn256::Fq", "bn254::Fq"),
    ("bn256::Fr", "bn254::Fr"),
    ("secp256r1::Fq", "p256::Fq"),
    ("secp256r1::Fr", "p256::Fr"),
    ("ed25519::Fq", "curve25519::Fq"),
    ("ed25519::Fr", "curve25519::Fr"),
];

/// The modulus that `path` names. Underscores in the family's name are optional.
pub fn find(path: &str) -> Option<BigUint> {
    let path = path.replace('_', "");
    let wanted = match path.split_once("::")? {
        (family, "Base" | "Fq" | "Fp") => format!("{family}::Fq"),
        (family, "Scalar" | "Fr") => format!("{family}::Fr"),
        _ => return None,
    };
    let is_wanted = |entry: &&(&str, &str)| entry.0.replace('_', "") == wanted;
    match SAME.iter().find(is_wanted) {
        Some((_, other)) => find(other),
        None => BigUint::parse_bytes(ALL.iter().find(is_wanted)?.1.as_bytes(), 16),
    }
}

/// The path in [`ALL`] of `modulus`, if it is there.
pub fn path_of(modulus: &BigUint) -> Option<&'static str> {
    let digits = format!("{modulus:x}");
    ALL.iter()
        .find(|entry| entry.1 == digits)
        .map(|entry| entry.0)
}

/// What to write in place of `path`, which is not in the catalogue: its family's paths, or else
/// every family.
pub fn choices(path: &str) -> String {
    let family = |path: &'static str| path.split("::").next().unwrap_or(path);
    paths_of(path.split("::").next().unwrap_or(path)).unwrap_or_else(|| {
        let mut families = Vec::from_iter(ALL.iter().chain(SAME).map(|entry| family(entry.0)));
        families.sort_unstable();
        families.dedup();
        format!("the families {}", families.join(", "))
    })
}

/// The end of a message that the operand `name` is missing. It is empty unless `name` is a family,
/// as in `mod goldilocks`, where the user probably meant no operand at all.
pub fn hint(name: &str) -> String {
    paths_of(name).map_or_else(String::new, |paths| format!("; the catalogue has {paths}"))
}

fn paths_of(family: &str) -> Option<String> {
    let family = family.to_lowercase();
    find(&format!("{family}::Fq"))?;
    Some(match find(&format!("{family}::Fr")) {
        Some(_) => format!("`{family}::Base` and `{family}::Scalar`"),
        None => format!("`{family}::Fq`"),
    })
}
