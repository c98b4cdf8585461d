//! The terms and the lengths that a bucket method can get wrong.

use ark_ec::AdditiveGroup;
use ark_ff::Field;

use super::*;

type Bn254 = ark_bn254::g1::Config;

/// Each of a few points, the identity and opposite ones among them, by each of a few edge scalars.
fn awkward_terms<C: SWCurveConfig>() -> (Vec<Affine<C>>, Vec<C::ScalarField>) {
    let (points, scalars) = random_terms::<C>(2);
    let [p, q] = [points[0], points[1]];
    let twice = (p + p).into_affine();
    let points = [p, p, Affine::identity(), twice, q, -q, -twice];

    let one = C::ScalarField::ONE;
    let half = one.double().inverse().expect("the order is odd");
    let ones = one.double().pow([200]) - one;
    let scalars = [
        C::ScalarField::ZERO,
        one,
        -one,
        half,
        -half,
        ones,
        scalars[0],
    ];
    let terms = |scalar| points.map(|point| (point, scalar));
    scalars.into_iter().flat_map(terms).unzip()
}

fn assert_agrees<C>(
    msm: &mut Msm<C>,
    device: &Device,
    points: &[Affine<C>],
    scalars: &[C::ScalarField],
) where
    C: SWCurveConfig<BaseField: OverField, ScalarField: OverField>,
{
    let sum = msm.run(&device.upload(scalars).unwrap()).unwrap();
    let expected = Projective::msm_unchecked(points, scalars);
    assert_eq!(sum, expected, "{} scalars", scalars.len());
}

fn check_group<C>(device: &Device, random_count: usize)
where
    C: SWCurveConfig<BaseField: OverField, ScalarField: OverField>,
{
    let (mut points, mut scalars) = awkward_terms::<C>();
    let (more_points, more_scalars) = random_terms::<C>(random_count);
    points.extend(more_points);
    scalars.extend(more_scalars);
    let mut msm = Msm::new(device, &points).unwrap();
    assert_agrees(&mut msm, device, &points, &scalars);
}

fn check_groups(device: &Device, random_count: usize) {
    check_group::<Bn254>(device, random_count);
    check_group::<ark_bn254::g2::Config>(device, random_count);
    check_group::<ark_bls12_381::g1::Config>(device, random_count);
}

fn check_lengths(device: &Device, lengths: &[usize]) {
    for &length in lengths {
        let (points, scalars) = random_terms::<Bn254>(length);
        let mut msm = Msm::new(device, &points).unwrap();
        assert_agrees(&mut msm, device, &points, &scalars);
    }
}

/// Widths that divide the scalar's 254 or 255 bits leave no spare bit on top.
fn check_shapes(device: &Device, widths: &[u32]) {
    let (points, scalars) = awkward_terms::<ark_bls12_381::g1::Config>();
    for &width in widths {
        let mut msm = Msm::with_shape(device, &points, width, 30).unwrap();
        assert_agrees(&mut msm, device, &points, &scalars);
    }
}

#[test]
fn awkward_terms_agree_in_each_group() {
    check_groups(&Device::emulator(), 3);
}

#[test]
fn any_length_agrees() {
    check_lengths(&Device::emulator(), &[0, 1, 33]);
}

#[test]
fn any_width_and_several_parts_agree() {
    check_shapes(&Device::emulator(), &[5]);
}

#[test]
fn there_may_be_fewer_scalars_than_points_but_not_more() {
    let device = Device::emulator();
    let (points, scalars) = random_terms::<Bn254>(4);
    let mut msm = Msm::new(&device, &points[..3]).unwrap();
    assert!(msm.run(&device.upload(&scalars).unwrap()).is_err());
    for scalars in [&scalars[..2], &[ark_bn254::Fr::ZERO; 3]] {
        assert_agrees(&mut msm, &device, &points, scalars);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_agrees() {
    let device = Device::cuda(0).unwrap();
    check_groups(&device, 1001);
    check_group::<ark_bls12_381::g2::Config>(&device, 101);
    check_lengths(&device, &[0, 1, 33, 4097]);
    check_shapes(&device, &[2, 5, 16, 17]);
}
