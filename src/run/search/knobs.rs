//! What can be changed in a set of inputs, and which changes are worth a try.

use super::recipe::{InputScalar, Recipe};
use crate::interpreter::OneWay;
use crate::workload::{BindingSettings, Descriptor, Inputs, Kind, Number, Part, Role, Scalar};

/// Only the first elements of an array are set one by one; a range serves for the rest.
const SET_ELEMENTS: u64 = 4;
const SCALARS_PER_RESOURCE: usize = 256;
/// How many scalars that hold a comparison's operand are tried.
const MATCHES: usize = 3;
/// Counts, strides and switches.
const SIZES: [u64; 10] = [0, 1, 2, 3, 4, 8, 16, 32, 64, 256];

pub struct Resource {
    pub role: Role,
    /// Whether it is a uniform buffer or the push constants, whose values steer the shader.
    pub is_parameter: bool,
    pub has_integers: bool,
    pub has_floats: bool,
}

struct Knob {
    place: InputScalar,
    scalar: Scalar,
    raw: u64,
    is_parameter: bool,
}

pub struct Knobs {
    pub resources: Vec<Resource>,
    /// Parameters first.
    scalars: Vec<Knob>,
}

impl Knobs {
    pub fn of(inputs: &Inputs) -> Self {
        let (mut resources, mut scalars) = (Vec::<Resource>::new(), Vec::new());
        for (resource, item) in inputs.work().resources.iter().zip(&inputs.items) {
            let Some(role) = BindingSettings::selected_with(item.role) else { continue };
            // A value's path would not fit the other resources that its entry selects.
            let is_alone = resources.iter().all(|it| it.role != role);
            let shares_location = inputs.items.iter().any(|it| {
                matches!(role, Role::Input(_))
                    && it.role != item.role
                    && BindingSettings::selected_with(it.role) == Some(role)
            });
            if !is_alone {
                continue;
            }
            let is_parameter = role == Role::PushConstants
                || resource.descriptor == Some(Descriptor::UniformBuffer);
            let (mut has_integers, mut has_floats, first) = (false, false, scalars.len());
            if let Some(image) = item.image {
                (has_integers, has_floats) =
                    (image.format.kind.is_integer(), !image.format.kind.is_integer());
            } else {
                item.walk(|leaf| {
                    has_integers |= leaf.scalar.is_integer();
                    has_floats |= !leaf.scalar.is_integer();
                    let is_early =
                        leaf.path.iter().all(|it| !matches!(it, Part::Index(SET_ELEMENTS..)));
                    if is_early && !shares_location && scalars.len() - first < SCALARS_PER_RESOURCE
                    {
                        let place = (role, leaf.path.iter().map(Part::position).collect());
                        scalars.push(Knob {
                            place,
                            scalar: leaf.scalar,
                            raw: leaf.load(&item.bytes),
                            is_parameter,
                        });
                    }
                });
            }
            resources.push(Resource { role, is_parameter, has_integers, has_floats });
        }
        scalars.sort_by_key(|knob| !knob.is_parameter);
        Self { resources, scalars }
    }

    /// Gives every integer parameter one value, as sizes and strides that must fit one another want.
    pub fn uniform(&self, base: &Recipe, value: i64) -> Recipe {
        let parameters = self.resources.iter().filter(|it| it.is_parameter && it.has_integers);
        base.with(|it| it.integers.extend(parameters.map(|it| (it.role, [value; 2]))))
    }

    /// Where an input holds one operand of a comparison that went only one way, gives it the other,
    /// or a neighbour of that. See Aschermann and others, "REDQUEEN", NDSS 2019.
    pub fn turning(&self, base: &Recipe, comparison: &OneWay) -> Vec<Recipe> {
        let operand = Scalar { kind: comparison.kind, bits: comparison.bits };
        let mut recipes = Vec::new();
        for (held, wanted) in
            [(comparison.left, comparison.right), (comparison.right, comparison.left)]
        {
            let holds = |knob: &&Knob| {
                if operand.is_integer() {
                    knob.scalar.is_integer()
                        && knob.scalar.sign_extended(knob.raw) == operand.sign_extended(held)
                } else {
                    !knob.scalar.is_integer()
                        && knob.scalar.to_float(knob.raw) == operand.to_float(held)
                }
            };
            for knob in self.scalars.iter().filter(holds).take(MATCHES) {
                let numbers = neighbours(operand, wanted)
                    .into_iter()
                    .filter(|&number| knob.scalar.encode(number).is_ok_and(|raw| raw != knob.raw));
                recipes.extend(numbers.map(|number| {
                    base.with(|it| it.values.extend([(knob.place.clone(), number)]))
                }));
            }
        }
        recipes
    }

    /// One random change, most often to a parameter.
    pub fn mutate(&self, recipe: &mut Recipe, constants: &[OneWay], rng: &mut fastrand::Rng) {
        let parameters = &self.scalars[..self.scalars.partition_point(|it| it.is_parameter)];
        let integers: Vec<_> = parameters.iter().filter(|it| it.scalar.is_integer()).collect();
        let knob = match rng.u8(..10) {
            0 => return recipe.buffer_words = rng.choice([1 << 12, 1 << 14, 1 << 16]),
            1 => return recipe.dispatch = rng.choice([1, 2, 3]),
            2 | 3 => None,
            4 | 5 => rng.choice(parameters),
            _ => rng.choice(integers).or(rng.choice(parameters)),
        };
        let Some(knob) = knob else { return self.change_range(recipe, constants, rng) };
        let compared = match constant(constants, knob.scalar.is_integer(), rng) {
            Some(number) if rng.bool() => Some(number),
            _ => None,
        };
        let number = match (compared, knob.scalar.kind) {
            (Some(number), _) => Some(number),
            (_, Kind::Signed) if rng.u8(..6) == 0 => Some(Number::Signed(-1)),
            (_, Kind::Signed | Kind::Unsigned) => rng.choice(SIZES).map(Number::Unsigned),
            _ => rng.choice([-1.5, -0.25, 0.0, 0.015625, 1.0, 2.5, 8.0, 64.0]).map(Number::Float),
        };
        if let Some(number) = number.filter(|&number| knob.scalar.encode(number).is_ok()) {
            recipe.values.insert(knob.place.clone(), number);
        }
    }

    fn change_range(&self, recipe: &mut Recipe, constants: &[OneWay], rng: &mut fastrand::Rng) {
        let Some(resource) = rng.choice(&self.resources) else { return };
        if resource.has_integers && (!resource.has_floats || rng.bool()) {
            let around = match constant(constants, true, rng) {
                Some(Number::Signed(value)) => [value.saturating_sub(1), value.saturating_add(1)],
                _ => [0, 0],
            };
            let range =
                rng.choice([[0, 1], [0, 7], [-4, 4], [0, 255], [0, u32::MAX.into()], around]);
            recipe.integers.extend(range.map(|range| (resource.role, range)));
        } else if resource.has_floats {
            let range = rng.choice([
                [-1.0, 1.0],
                [-1.0, 2.0],
                [0.0, 0.0625],
                [0.0, 8.0],
                [-16.0, 16.0],
                [0.0, 0.0],
                [1.0, 1.0],
            ]);
            recipe.floats.extend(range.map(|range| (resource.role, range)));
        }
    }
}

/// An operand of some comparison, or a neighbour of it.
fn constant(comparisons: &[OneWay], is_integer: bool, rng: &mut fastrand::Rng) -> Option<Number> {
    let fitting: Vec<_> =
        comparisons.iter().filter(|it| it.kind.is_integer() == is_integer).collect();
    let &OneWay { kind, bits, left, right, .. } = rng.choice(fitting)?;
    let raw = if rng.u8(..4) == 0 { left } else { right };
    rng.choice(neighbours(Scalar { kind, bits }, raw))
}

fn neighbours(scalar: Scalar, raw: u64) -> Vec<Number> {
    if scalar.is_integer() {
        return [0, 1, -1]
            .map(|step| Number::Signed(scalar.sign_extended(raw).wrapping_add(step)))
            .into();
    }
    let value = scalar.to_float(raw);
    let step = (value.abs() / 4.0).max(0.125);
    let values = [value, value + step, value - step].into_iter().filter(|it| it.is_finite());
    values.map(Number::Float).collect()
}
