"""Counts encrypted votes on a Dask cluster, and decrypts only their sum.

Paillier's scheme (Eurocrypt 1999) encrypts v as (1 + v n) r^n mod n^2, for a random r. A product of
ciphertexts then decrypts to the sum of their votes. Each task encrypts one box of ballots, as the
voters would have, and multiplies them together on its worker's GPU.

    python3 paillier_tally.py                        # a local cluster, which listens on loopback only
    python3 paillier_tally.py --scheduler ADDRESS    # your own, with carry_chain on each worker
"""

# Dask has few annotations.
# mypy: allow-untyped-calls

import argparse
import math
import secrets
from contextlib import nullcontext

import carry_chain as cc
from distributed import Client, LocalCluster


def random_prime(bits: int, device: str | None) -> int:
    """Fermat's test to a few bases is enough for candidates that are drawn at random."""
    while True:
        candidates = [secrets.randbits(bits) | 3 << bits - 2 | 1 for _ in range(bits)]
        for base in (2, 3, 5):
            powers = cc.powmod(base, candidates, candidates, device=device)
            candidates = [c for c, power in zip(candidates, powers) if power == base]
        if candidates:
            return candidates[0]


def tally_box(
    votes: list[int],
    encrypt: cc.Kernel,
    product: cc.Kernel,
    n: int,
    device: str | None,
) -> int:
    blinds = [1 + secrets.randbelow(n - 1) for _ in votes]
    ballots = encrypt(v=votes, g=n, r=blinds, n=n, m=n * n, device=device)
    total: int = product(c=ballots, m=n * n, device=device)
    return total


def local_cluster() -> LocalCluster:
    return LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    )


def tally(client: Client, boxes: list[list[int]], bits: int, device: str | None) -> int:
    p, q = random_prime(bits // 2, device), random_prime(bits // 2, device)
    n, limbs = p * q, -(-2 * bits // 32)
    # A kernel pickles as its spec, and each worker compiles it once.
    encrypt = cc.Kernel(f"(1 + v * g) * r.pow(n) mod m over {limbs} limbs, n: public")
    product = cc.Kernel(f"product(c) mod m over {limbs} limbs")
    tasks = [
        client.submit(tally_box, box, encrypt, product, n, device, pure=False)
        for box in boxes
    ]
    total: int = product(c=[task.result() for task in tasks], m=n * n, device=device)

    secret = math.lcm(p - 1, q - 1)
    return (pow(total, secret, n * n) - 1) // n * pow(secret, -1, n) % n


def main() -> None:
    parser = argparse.ArgumentParser(description="Counts encrypted votes on Dask.")
    parser.add_argument("--scheduler", help="the address of a cluster")
    parser.add_argument(
        "--device", help="as in cuda:all; by default, each worker's first GPU"
    )
    parser.add_argument("--bits", type=int, default=2048, help="of the key")
    parser.add_argument("--boxes", type=int, default=4)
    parser.add_argument("--ballots", type=int, default=10_000, help="in each box")
    options = parser.parse_args()

    ballots = range(options.ballots)
    boxes = [[secrets.randbits(1) for _ in ballots] for _ in range(options.boxes)]
    cluster = nullcontext(options.scheduler) if options.scheduler else local_cluster()
    with cluster as address, Client(address) as client:
        ayes = tally(client, boxes, options.bits, options.device)
    if ayes != sum(map(sum, boxes)):
        raise SystemExit("the tally disagrees with the votes")
    print(f"{ayes} of {options.boxes * options.ballots} voted aye, which is right")


if __name__ == "__main__":
    main()
