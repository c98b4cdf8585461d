use carry_chain::carry_chain;

fn main() {
    carry_chain!(s[2] over 4 limbs, s: [_; 2]);
    carry_chain!(s[k] over 4 limbs, s: [_; 2], k: u32);
    carry_chain!({ const T = [1, 2]; let mut x = a; for i in 0..3 { x += T[i]; } x } over 4 limbs);
    carry_chain!({ let mut t = s; t = [1, 2, 3]; t } over 4 limbs, s: [_; 2]);
    carry_chain!(s == t over 4 limbs, s: [_; 2], t: [_; 3]);
    carry_chain!({ fn f(x) = x * f(x - 1); f(a) } over 4 limbs);
    carry_chain!({ fn f(x) = x * b; f(a) } over 4 limbs);
    carry_chain!({ const T = [[0; 256]; 257]; a } over 4 limbs);
    carry_chain!({ let mut s = s; for i in 0..1_000_000 { s[i % 2] += 1; } s } over 4 limbs, s: [_; 2]);
}
