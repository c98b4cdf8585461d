// The Poseidon2 permutation of 16 members of BabyBear: 8 full and 13 partial rounds, with the matrices of Plonky3.
// The round constants come from the Grain LFSR, as https://eprint.iacr.org/2023/323 prescribes.
{
    const FIRST = [
        [0x69cbb6af, 0x46ad93f9, 0x60a00f4e, 0x6b1297cd, 0x23189afe, 0x732e7bef, 0x72c246de, 0x2c941900,
         0x0557eede, 0x1580496f, 0x3a3ea77b, 0x54f3f271, 0x0f49b029, 0x47872fe1, 0x221e2e36, 0x1ab7202e],
        [0x487779a6, 0x3851c9d8, 0x38dc17c0, 0x209f8849, 0x268dcee8, 0x350c48da, 0x5b9ad32e, 0x0523272b,
         0x3f89055b, 0x01e894b2, 0x13ddedde, 0x1b2ef334, 0x7507d8b4, 0x6ceeb94e, 0x52eb6ba2, 0x50642905],
        [0x05453f3f, 0x06349efc, 0x6922787c, 0x04bfff9c, 0x768c714a, 0x3e9ff21a, 0x15737c9c, 0x2229c807,
         0x0d47f88c, 0x097e0ecc, 0x27eadba0, 0x2d7d29e4, 0x3502aaa0, 0x0f475fd7, 0x29fbda49, 0x018afffd],
        [0x0315b618, 0x6d4497d1, 0x1b171d9e, 0x52861abd, 0x2e5d0501, 0x3ec8646c, 0x6e5f250a, 0x148ae8e6,
         0x17f5fa4a, 0x3e66d284, 0x0051aa3b, 0x483f7913, 0x2cfe5f15, 0x023427ca, 0x2cc78315, 0x1e36ea47],
    ];
    const PARTIAL = [
        0x5a8053c0, 0x693be639, 0x3858867d, 0x19334f6b, 0x128f0fd8, 0x4e2b1ccb, 0x61210ce0, 0x3c318939,
        0x0b5b2f22, 0x2edb11d5, 0x213effdf, 0x0cac4606, 0x241af16d,
    ];
    const LAST = [
        [0x7290a80d, 0x6f7e5329, 0x598ec8a8, 0x76a859a0, 0x6559e868, 0x657b83af, 0x13271d3f, 0x1f876063,
         0x0aeeae37, 0x706e9ca6, 0x46400cee, 0x72a05c26, 0x2c589c9e, 0x20bd37a7, 0x6a2d3d10, 0x20523767],
        [0x5b8fe9c4, 0x2aa501d6, 0x1e01ac3e, 0x1448bc54, 0x5ce5ad1c, 0x4918a14d, 0x2c46a83f, 0x4fcf6876,
         0x61d8d5c8, 0x6ddf4ff9, 0x11fda4d3, 0x02933a8f, 0x170eaf81, 0x5a9c314f, 0x49a12590, 0x35ec52a1],
        [0x58eb1611, 0x5e481e65, 0x367125c9, 0x0eba33ba, 0x1fc28ded, 0x066399ad, 0x0cbec0ea, 0x75fd1af0,
         0x50f5bf4e, 0x643d5f41, 0x6f4fe718, 0x5b3cbbde, 0x1e3afb3e, 0x296fb027, 0x45e1547b, 0x4a8db2ab],
        [0x59986d19, 0x30bcdfa3, 0x1db63932, 0x1d7c2824, 0x53b33681, 0x0673b747, 0x038a98a3, 0x2c5bce60,
         0x351979cd, 0x5008fb73, 0x547bca78, 0x711af481, 0x3f93bf64, 0x644d987b, 0x3c8bcd87, 0x608758b8],
    ];
    const H = 2.inv();
    const DIAGONAL = [
        -2, 1, 2, H, 3, 4, -H, -3, -4, H.pow(8), H.pow(2), H.pow(3), H.pow(27), -H.pow(8), -H.pow(4), -H.pow(27),
    ];

    // By the circulant matrix of [2, 3, 1, 1].
    fn mix4(a, b, c, d) = {
        let (ab, cd) = (a + b, c + d);
        let (abbcd, abcdd) = (ab + cd + b, ab + cd + d);
        [abbcd + ab, abbcd + 2 * c, abcdd + cd, abcdd + 2 * a]
    };
    fn mix(mut s) = {
        let mut m = [[0; 4]; 4];
        for i in 0..4 { m[i] = mix4(s[4 * i], s[4 * i + 1], s[4 * i + 2], s[4 * i + 3]); }
        for j in 0..4 {
            let t = m[0][j] + m[1][j] + m[2][j] + m[3][j];
            for i in 0..4 { s[4 * i + j] = m[i][j] + t; }
        }
        s
    };
    fn full(mut s, constants) = {
        for i in 0..16 { s[i] = (s[i] + constants[i]).pow(7); }
        mix(s)
    };
    fn partial(mut s, constant) = {
        s[0] = (s[0] + constant).pow(7);
        let mut t = s[0];
        for i in 1..16 { t += s[i]; }
        for i in 0..16 { s[i] = t + DIAGONAL[i] * s[i]; }
        s
    };
    let mut s = mix(s);
    for r in 0..4 { s = full(s, FIRST[r]); }
    for r in 0..13 { s = partial(s, PARTIAL[r]); }
    for r in 0..4 { s = full(s, LAST[r]); }
    s
} mod babybear::Fq over 1 limb, montgomery, s: [_; 16]
