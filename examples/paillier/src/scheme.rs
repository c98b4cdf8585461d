//! Paillier's scheme with a 2048-bit key and the generator n + 1 ("Public-Key Cryptosystems Based on
//! Composite Degree Residuosity Classes", Eurocrypt 1999). Its section 7 has the decryption.
//!
//! The kernels are `constant_time`. `BigUint` is not, so the host's side of this is not either.

use carry_chain::{Device, Error, Shared, kernel};
use num_bigint::BigUint;

kernel! {
    fn encrypt(message, nonce, n, n2) = (1 + residue(message * n)) * nonce.pow(n)
        mod n2 over 128 limbs, message: 64, n: public 64, n2: public, constant_time;

    /// The message modulo the odd prime `p`. The power is 1 + k p, and the division finds k.
    fn decrypt_modulo(ciphertext, p, p2, h) = integer(residue(ciphertext).pow(p ^ 1)) / p * h % p
        mod p2 over 64 limbs, ciphertext: 128, p: 32, h: 32, constant_time;

    /// Garner's formula for the number that is `x` modulo `p` and `y` modulo `q`.
    fn join(x, y, p, q, over_q) = y + q * integer((x - residue(y)) * over_q)
        mod p over 64 limbs, q: 32, constant_time;
}

pub struct PublicKey {
    pub n: BigUint,
}

impl PublicKey {
    /// Each message is below n, and has a nonce of its own that is drawn at random from 1..n.
    pub fn encrypt(
        &self,
        device: &Device,
        messages: &[BigUint],
        nonces: &[BigUint],
    ) -> Result<Vec<BigUint>, Error> {
        let n = &self.n;
        encrypt(device, messages, nonces, Shared(n.clone()), Shared(n * n))
    }
}

pub struct PrivateKey {
    p: BigUint,
    q: BigUint,
}

impl PrivateKey {
    /// For two different primes of 1024 bits.
    pub fn new(p: BigUint, q: BigUint) -> Self {
        Self { p, q }
    }

    pub fn public(&self) -> PublicKey {
        let n = &self.p * &self.q;
        PublicKey { n }
    }

    /// Two powers of half the width take a quarter of the time of one modulo n^2.
    pub fn decrypt(&self, device: &Device, ciphertexts: &[BigUint]) -> Result<Vec<BigUint>, Error> {
        let Self { p, q } = self;
        let inverse = |x: &BigUint, prime| x.modinv(prime).expect("the primes differ");
        let modulo = |prime: &BigUint, inverse_of_other: &BigUint| {
            // With this generator, Paillier's h is -1 over the other prime.
            let [p, p2, h] = [prime.clone(), prime * prime, prime - inverse_of_other].map(Shared);
            decrypt_modulo(device, ciphertexts, p, p2, h)
        };
        let over_q = inverse(q, p);
        let x = modulo(p, &over_q)?;
        let y = modulo(q, &inverse(p, q))?;
        let [p, q, over_q] = [p.clone(), q.clone(), over_q].map(Shared);
        join(device, &x, &y, p, q, over_q)
    }
}
