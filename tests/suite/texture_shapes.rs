//! Border colours, 1D, 3D and cube textures, and mipmaps.

use shpix::prelude::*;

use crate::harness::*;

pixel_program! {
    fn framed(at: f32, src: Texture<f32>, #[uniform(default = 8.0)] color: f32) -> Vec3 {
        let src = src.border(color);
        vec3(src.offset(-1, 0), src.fetch(ivec2(coord().x + 2, 0)), src.sample(vec2(at, 0.5)))
    }

    fn curve(at: f32, src: Texture1D<f32>, #[host] filter: Filter, #[host] wrap: Option<Wrap>) -> f32 {
        let src = match wrap {
            Some(wrap) => src.wrap(wrap),
            None => src.border(32.0),
        };
        src.filter(filter).sample(at)
    }

    fn volume(at: Vec3, src: Texture3D<f32>, #[host] wrap: Wrap) -> Vec2 {
        vec2(src.wrap(wrap).sample(at), src.border(-1.0).fetch((at * 2.0).floor().as_ivec3()))
    }

    fn grade(at: Vec3, src: Texture3D<Vec3>) -> Vec3 {
        src.lookup(at)
    }

    fn sky(at: Vec3, src: TextureCube<f32>) -> f32 {
        src.sample(at)
    }

    fn distant(at: Vec3, src: Mipmap<f32>, #[host] filter: Filter) -> f32 {
        src.filter(filter).sample(vec2(at.x, at.y), at.z)
    }

    fn corner(level: u8, src: Mipmap<u8>) -> U8Vec4 {
        let size = src.size(level as i32);
        u8vec4(src.fetch(size - 1, level as i32), size.x as u8, size.y as u8, src.levels() as u8)
    }

    fn ramp() -> f32 {
        coord().x as f32 * 10.0
    }
}

/// What `program` makes of `src` at each of the positions `at`.
#[track_caller]
fn read(program: &Program, src: Image<'_>, at: &[f32], more: Bindings<'_>) -> Vec<f32> {
    let ports = program.interface().unwrap();
    let at = Picture::row(at, ports[0].ty.len);
    let out = Picture::<f32>::noise(at.width, 1, ports[ports.len() - 1].ty.len, 1);
    let bindings = [&[("at", (&at).into()), ("src", Given::Image(src))], more].concat();
    Everywhere::new(program).run(&bindings, &out).packed()
}

fn refusal(program: &Program, src: Image<'_>, more: Bindings<'_>) -> String {
    let ports = program.interface().unwrap();
    let at = Picture::<f32>::noise(1, 1, ports[0].ty.len, 1);
    let mut out = Picture::<f32>::noise(1, 1, ports[ports.len() - 1].ty.len, 1);
    let kernel = Device::cpu().load(program).unwrap();
    bind(&kernel, more).bind("at", &at).bind("src", src).run(&mut out).unwrap_err().to_string()
}

fn counting(width: usize, height: usize) -> Picture<f32> {
    Picture::from_fn(width, height, 1, |x, y, _| (y * width + x) as f32)
}

#[test]
fn a_border_colour_lies_outside() {
    let src = Picture::row(&[1f32, 2.0, 4.0, 6.0], 1);
    let result = read(&framed::program(), src.as_image(), &[0.0, 0.5, 1.0, f32::NAN], &[]);
    assert_eq!(result, [8.0, 4.0, 4.5, 1.0, 6.0, 3.0, 2.0, 8.0, 7.0, 4.0, 8.0, 8.0]);
}

#[test]
fn a_row_is_filtered_and_wrapped() {
    let src = Picture::row(&[0f32, 16.0, 16.0, 8.0], 1);
    let at =
        |filter, wrap| read(&curve::program(filter, wrap), src.as_image(), &[0.0, 0.5, 1.375], &[]);
    assert_eq!(at(Filter::Nearest, Some(Wrap::Clamp)), [0.0, 16.0, 8.0]);
    assert_eq!(at(Filter::Linear, Some(Wrap::Repeat)), [4.0, 16.0, 16.0]);
    assert_eq!(at(Filter::Linear, None), [16.0, 16.0, 32.0]);
    assert_eq!(at(Filter::Cubic, Some(Wrap::Mirror)), [-2.0, 17.5, 16.0]);
}

#[test]
fn a_volume_wraps_each_axis_within_its_slices() {
    let (src, at) = (counting(2, 4), [0.5, 0.5, 0.5, 0.25, 1.25, 0.25, 0.75, 0.25, -0.25]);
    let with = |wrap| read(&volume::program(wrap), src.as_image(), &at, &[]);
    assert_eq!(with(Wrap::Clamp), [3.5, 7.0, 2.0, -1.0, 1.0, -1.0]);
    assert_eq!(with(Wrap::Repeat), [3.5, 7.0, 0.0, -1.0, 5.0, -1.0]);
    let flat = [("src.depth", Given::Ints(&[4]))];
    assert_eq!(
        read(&volume::program(Wrap::Clamp), src.as_image(), &[0.75, 0.0, 0.625], &flat),
        [5.0, 3.0]
    );
}

#[test]
fn an_identity_lut_changes_nothing() {
    let lut = Picture::from_fn(2, 4, 3, |x, y, channel| [x, y % 2, y / 2][channel] as f32);
    let colors = [0.0, 1.0, 0.25, 0.5, 0.125, 0.75];
    assert_eq!(read(&grade::program(), lut.as_image(), &colors, &[]), colors);
}

#[test]
fn a_cube_follows_opengl() {
    let at = [
        [2.0, 1.0, -1.0],
        [-2.0, 1.0, -1.0],
        [1.0, 2.0, -1.0],
        [1.0, -2.0, -1.0],
        [1.0, -1.0, 2.0],
        [1.0, -1.0, -2.0],
        [0.0, 0.0, 9.0],
        [1.0, 1.0, 1.0],
    ];
    let result = read(&sky::program(), counting(2, 12).as_image(), at.as_flattened(), &[]);
    assert_eq!(result, [1.0, 4.0, 9.0, 15.0, 19.0, 22.0, 17.5, 0.0]);
}

#[test]
fn a_mipmap_blends_its_levels() {
    let chain = MipChain::new(counting(4, 2).as_image()).unwrap();
    let at = [0.0, 0.5, 1.0, 1.25, 7.0, -1.0, f32::NAN].map(|level| [0.125, 0.25, level]);
    let with = |filter| read(&distant::program(filter), chain.as_image(), at.as_flattened(), &[]);
    assert_eq!(with(Filter::Linear), [0.0, 1.25, 2.5, 2.75, 3.5, 0.0, 0.0]);
    assert_eq!(with(Filter::Nearest), [0.0, 2.5, 2.5, 2.5, 3.5, 0.0, 0.0]);
}

#[test]
fn no_level_overlaps_another() {
    let kernel = Everywhere::new(&corner::program());
    for (width, height) in [(1, 1), (1, 9), (9, 1), (7, 5), (2, 33), (16, 16), (37, 3)] {
        let count = usize::max(width, height).ilog2() as usize + 1;
        let levels: Vec<Picture<u8>> = (0..count)
            .map(|level| {
                Picture::noise((width >> level).max(1), (height >> level).max(1), 1, level as u64)
            })
            .collect();
        let chain =
            MipChain::from_levels(&levels.iter().map(|level| level.as_image()).collect::<Vec<_>>())
                .unwrap();
        let numbers = Picture::from_fn(count, 1, 1, |x, _, _| x as u8);
        let bindings = [("level", (&numbers).into()), ("src", Given::Image(chain.as_image()))];
        let result = kernel.run(&bindings, &Picture::<u8>::noise(count, 1, 4, 1));
        let copy = Device::interpreter().load(&Program::keep::<Val<u8>>()).unwrap();
        for (number, level) in levels.iter().enumerate() {
            let last = level.pixel(level.width - 1, level.height - 1)[0];
            assert_eq!(
                result.pixel(number, 0),
                [last, level.width as u8, level.height as u8, count as u8]
            );
            let mut kept = Picture::<u8>::noise(level.width, level.height, 1, 99);
            copy.bind("value", chain.level(number).unwrap()).run(&mut kept).unwrap();
            assert_eq!(kept.packed(), level.packed());
        }
    }
}

#[test]
fn odd_sizes_shrink_by_area() {
    let chain = MipChain::new(Image::new(&[10u8, 20, 30, 40, 51], 5, 1, 1)).unwrap();
    let (copy, mut half) = (Device::cpu().load(&Program::keep::<Val<u8>>()).unwrap(), [0u8; 2]);
    copy.bind("value", chain.level(1).unwrap()).run(ImageMut::new(&mut half, 2, 1, 1)).unwrap();
    assert_eq!(half, [18, 42]);
}

#[test]
fn a_program_can_compute_a_row() {
    let lookup = curve::program(Filter::Linear, Some(Wrap::Clamp)).reorder_inputs(["src"]);
    let program = ramp::program().sized(|_| ivec2(4, 1)) >> lookup;
    assert_eq!(map_row::<f32, f32>(&program, &[0.5, 1.0]), [15.0, 30.0]);
}

#[test]
fn sizes_that_do_not_fit_are_errors() {
    let image = counting(2, 5);
    let of = |program: Program, more| refusal(&program, image.as_image(), more);
    assert_eq!(
        of(curve::program(Filter::Linear, None), &[]),
        "`src` is 2x5, but a `Texture1D` is 1 pixel high"
    );
    assert!(of(volume::program(Wrap::Clamp), &[]).contains("is square slices"));
    assert!(
        of(volume::program(Wrap::Clamp), &[("src.depth", Given::Ints(&[2]))])
            .contains("into 2 slices")
    );
    assert!(of(sky::program(), &[]).contains("six square faces"));
    assert!(of(distant::program(Filter::Linear), &[]).contains("needs a `MipChain`"));
    let chain = MipChain::new(counting(1, 1).as_image()).unwrap();
    assert!(
        refusal(&curve::program(Filter::Linear, None), chain.as_image(), &[])
            .contains("is no `Mipmap`")
    );
    let levels = |levels: &[Image<'_>]| MipChain::from_levels(levels).err().unwrap().to_string();
    assert_eq!(levels(&[image.as_image()]), "a mip chain of 2x5 has 3 levels, not 1");
    assert_eq!(levels(&[image.as_image(); 3]), "level 1 is 2x5, but must be 1x2");
}
